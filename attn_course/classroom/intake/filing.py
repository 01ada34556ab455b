"""File each student's work where nbgrader expects it: submitted/STUDENT/ASSIGNMENT/."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from tqdm import tqdm

from attn_course.catalog import ASSIGNMENTS
from attn_course.classroom.assignment import AssignmentNotebook
from attn_course.classroom.course import Course, first_few
from attn_course.classroom.intake.timestamps import in_utc, read_time, write_time
from attn_course.classroom.records import Record, Records
from attn_course.classroom.senders import Upload, by_sender
from attn_course.errors import InputError
from attn_course.files import archives
from attn_course.files.storage import contents, digest, save
from attn_course.runner.program import make_program
from attn_course.runner.student_file import MAX_CODE, StudentFile, parse_student_file

MAX_STUDENTS = 5_000
MAX_UPLOADS = 100  # notebooks and scripts from one student
_WORTH_READING = re.compile(r".*\.(ipynb|py|json)\b.*|[^.]*", re.I | re.S)


class OtherAssignment(InputError):
    """A file holds the work for another assignment."""

    pass


@dataclass(frozen=True)
class Candidate:
    """An upload that holds answers to this assignment."""

    upload: Upload
    work: StudentFile
    answered: int

    @property
    def rank(self) -> tuple[object, ...]:
        """A key by which the version to grade is the largest."""
        copy = re.findall(r"(?:\(|-|v)(\d{1,3})\)?\.", self.upload.file)
        time, order = self.upload.time or datetime.min, self.upload.order
        is_notebook, number = not self.work.is_script, int(copy[-1]) if copy else 0
        return self.answered > 0, time, is_notebook, order, self.answered, number


def file_submissions(
    course: Course, notebook: AssignmentNotebook, source: Path, records: Records
) -> list[str]:
    """Copy each student's work from a download into the course, and return warnings."""
    with archives.open_source(source, course.lang) as entries:
        if (
            source.is_dir()
            and any(entry.parts == (notebook.path.name,) for entry in entries)
            and sum(".ipynb" in e.parts[-1] for e in entries) == 1
        ):
            # One student's own folder.
            entries = [replace(e, parts=(source.resolve().name, *e.parts)) for e in entries]
        groups = by_sender(entries, notebook.assignment, notebook.path.name, source.is_file())
        strays = [
            sender
            for sender, uploads in groups.items()
            if not sender.lms and all(_is_stray(upload) for upload in uploads)
        ]
        ignored = [upload.file for sender in strays for upload in groups.pop(sender)]
        if not groups:
            raise InputError(course.t("intake.nothing", file=source))
        if len(groups) > MAX_STUDENTS:
            raise InputError(course.t("intake.too_many_students", limit=MAX_STUDENTS))
        _check_week(course, notebook, list(groups.values())[:5], source)
        outdated = []
        for sender, uploads in tqdm(groups.items(), course.t("run.reading"), delay=2):
            record = records.of(sender.student)
            if sender.lms:
                record.name, record.lms, record.lms_id = sender.name, sender.lms, sender.lms_id
                record.late = any(upload.late for upload in uploads)
            records.save(record)  # first, so that a folder is never found without its owner
            if not _file(course, notebook, uploads, record, bool(sender.lms)):
                outdated.append(record.student)
            records.save(record)
    lists = {"ignored": ignored, "outdated": outdated}
    return [
        course.t(f"run.{kind}", names=first_few(names)) for kind, names in lists.items() if names
    ]


def _check_week(
    course: Course, notebook: AssignmentNotebook, sample: list[list[Upload]], source: Path
) -> None:
    """The wrong download should be refused whole, and not student by student."""
    problems: list[tuple[Upload, InputError]] = []
    if len(sample) > 2 and not any(
        list(_candidates(course, notebook, u, problems, {})) for u in sample
    ):
        others = [error for _, error in problems if isinstance(error, OtherAssignment)]
        if 2 * len(others) > len(sample):
            raise InputError(course.t("intake.wrong_week", file=source.name, reason=others[0]))


def _is_stray(upload: Upload) -> bool:
    """The instructor's own files, lying beside the students'."""
    pattern = r"(?i).*\.(csv|tsv|xlsx?|md|log)|(readme|index|notes?)(\.\w+)?"
    return len(upload.entry.parts) == 1 and bool(re.fullmatch(pattern, upload.file))


def _file(
    course: Course,
    notebook: AssignmentNotebook,
    uploads: list[Upload],
    record: Record,
    from_lms: bool,
) -> bool:
    """False if the course has a later version already."""
    folder = course.folder("submitted", record.id, notebook.assignment)
    problems: list[tuple[Upload, InputError]] = []
    modules: dict[str, bytes] = {}
    candidates = list(_candidates(course, notebook, uploads, problems, modules))
    if not candidates:
        seen = digest((upload.file, upload.entry.size) for upload in uploads)
        if record.problem or seen not in record.refused:  # else it has been mended since
            names = ", ".join(upload.file for upload in uploads[:5])
            reasons = [str(reason) for _, reason in problems]
            record.problem = " ".join(reasons[:3]) or course.t("files.kind", file=names)
            record.refused = sorted({*record.refused, seen})
        return bool(record.problem)

    best = max(candidates, key=lambda candidate: candidate.rank)
    time = in_utc(best.upload.time, course) if best.upload.time else None
    if time and (earlier := read_time(folder)) and time < earlier and not record.problem:
        return False
    data = best.upload.entry.read(course.lang)
    version = digest([best.upload.entry.parts[-1], data])
    if from_lms and version in record.taken and version != record.current and not record.problem:
        return False  # an old download must not undo a resubmission or a mended file
    record.current = version
    if from_lms:
        record.taken = sorted({*record.taken, version})
    files = {notebook.path.name: _as_notebook(best.work) if best.work.is_script else data}
    code = "\n".join(cell.source for cell in best.work.cells if cell.kind == "code")
    for name, module in modules.items():
        if re.search(rf"(?:import|from)\s+{name.removesuffix('.py')}\b", code):
            files[name] = module
    old = folder / notebook.path.name
    changed = old.exists() and old.read_bytes() != files[notebook.path.name]
    if changed and not time and read_time(folder):
        record.old_time = True
    for path in contents(folder):
        if path.suffix == ".py" and path.name not in files:
            path.unlink()
    for name, content in files.items():
        save(folder / name, content)
    if time:
        write_time(folder, time)
        record.old_time = False

    record.problem, record.notes = "", []
    if best.work.is_script:
        record.notes.append(course.t("notes.script", file=best.upload.file))
    elif best.upload.file != notebook.path.name and (
        record.lms or len(best.upload.entry.parts) > 1
    ):
        record.notes.append(course.t("notes.renamed", file=best.upload.file))
    if len(candidates) > 1:
        chosen = best.upload.entry.parts[-1]
        record.notes.append(course.t("notes.attempts", count=len(candidates), file=chosen))
    newer = [why for upload, why in problems if _is_later(upload, best.upload)]
    record.doubt = course.t("notes.newer_unusable", reason=newer[-1]) if newer else ""
    others = (upload for upload in uploads if not _WORTH_READING.fullmatch(upload.file))
    record.attachments = [
        u.file for u in others if not re.search(r"\.zip$|(-\d\d){5}\.txt$", u.file)
    ][:5]
    return True


def _is_later(upload: Upload, than: Upload) -> bool:
    is_notebook = ".ipynb" in upload.file.lower()
    never = datetime.min
    return is_notebook and (upload.time or never, upload.order) > (than.time or never, than.order)


def _candidates(
    course: Course,
    notebook: AssignmentNotebook,
    uploads: list[Upload],
    problems: list[tuple[Upload, InputError]],
    modules: dict[str, bytes],
) -> Iterator[Candidate]:
    """The uploads that answer this assignment. The rest go into `problems` and `modules`."""
    readable = []
    for upload in sorted(uploads, key=lambda upload: upload.time or datetime.min):
        try:
            if upload.file.lower().endswith(".zip"):
                inner = archives.inside(upload.entry, course.lang)
                readable += [replace(upload, entry=e, file=e.parts[-1]) for e in inner]
            else:
                readable.append(upload)
        except InputError as error:
            problems.append((upload, error))
    readable = [upload for upload in readable if _WORTH_READING.fullmatch(upload.file)]
    if len(readable) > MAX_UPLOADS:
        problems.append(
            (readable[0], InputError(course.t("intake.too_many_uploads", limit=MAX_UPLOADS)))
        )
        return
    for upload in readable:
        try:
            data = upload.entry.read(course.lang)
            if re.fullmatch(r"\w{1,50}\.py", upload.file) and len(data) <= MAX_CODE:
                modules[upload.file] = data
            work = parse_student_file(data, upload.file, course.lang)
            yield Candidate(upload, work, count_answers(course, notebook, work, upload.file))
        except InputError as error:
            problems.append((upload, error))


def count_answers(
    course: Course, notebook: AssignmentNotebook, work: StudentFile, file: str
) -> int:
    """Count the answers in a file, and refuse work for another assignment.

    That assignment's given helpers may be this one's answers.
    """
    program = make_program(work.cells, course.lang)
    ours = {name for name in notebook.answer_names if program.defines(name)}
    if ours != notebook.answer_names or not ours:
        for name, other in reversed(ASSIGNMENTS.items()):
            ids = {cell.grade_id or cell.id for cell in work.cells}
            is_ours = ids & {cell.grade_id for cell in notebook.cells if cell.role == "answer"}
            if (
                name != notebook.assignment
                and not is_ours
                and all(map(program.defines, other.functions))
            ):
                raise OtherAssignment(course.t("intake.other_assignment", file=file, name=name))
        known = {cell.source for edition in notebook.editions for cell in edition if cell.source}
        if not ours and sum(cell.source in known for cell in work.cells) < 2:
            raise InputError(course.t("intake.no_answers", file=file))
    written = {name for s in program.statements if not s.is_stub for name in s.binds}
    return len(notebook.answer_names & (written | program.unreadable.keys()))


def _as_notebook(script: StudentFile) -> bytes:
    cell: dict[str, object] = {
        "cell_type": "code",
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }
    cells = [cell | {"source": script.cells[0].source}]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()
