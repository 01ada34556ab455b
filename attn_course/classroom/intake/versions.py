"""Which of a student's files to grade, and whether a person should check that choice."""

import ast
import re
from dataclasses import dataclass, field, replace
from datetime import datetime

from attn_course.catalog import ASSIGNMENTS
from attn_course.classroom.assignment import AssignmentNotebook
from attn_course.classroom.course import Course
from attn_course.errors import InputError
from attn_course.files import archives
from attn_course.lms.base import Upload
from attn_course.lms.names import NOTEBOOK
from attn_course.runner.program import Program, make_program, parse
from attn_course.runner.student_file import MAX_CODE, StudentFile, parse_student_file

MAX_UPLOADS = 100  # notebooks and scripts from one student
WORTH_READING = re.compile(r".*\.(ipynb|py|json)\b.*|[^.]*", re.I | re.S)


class OtherAssignment(InputError):
    """A file holds the work for another assignment."""


@dataclass(frozen=True)
class Version:
    """An upload that holds this assignment, with the code of each answer that is written."""

    upload: Upload
    work: StudentFile
    answers: dict[str, str]

    @property
    def age(self) -> tuple[int, int]:
        """A key that is larger for a later upload, and equal where nobody can tell."""
        copy = re.findall(r"(?:\(|-|v)(\d{1,3})\)?\.", self.upload.file)
        return self.upload.order, int(copy[-1]) if copy else 0

    @property
    def rank(self) -> tuple[object, ...]:
        """A key by which the largest is graded: the most complete of the last real attempt."""
        attempt, is_notebook = self.upload.time or datetime.min, not self.work.is_script
        return bool(self.answers), attempt, len(self.answers), is_notebook, self.age


@dataclass
class Versions:
    """One student's uploads, sorted into versions of the work, problems and modules."""

    usable: list[Version] = field(default_factory=list)
    problems: list[tuple[Upload, InputError]] = field(default_factory=list)
    modules: dict[str, bytes] = field(default_factory=dict)

    @property
    def best(self) -> Version:
        """The version to grade."""
        return max(self.usable, key=lambda version: version.rank)

    def doubts(self, course: Course) -> list[str]:
        """Return the reasons why another file might be the one that the student meant."""
        best, doubts = self.best, []
        for upload, reason in self.problems:
            if NOTEBOOK.fullmatch(upload.file) and upload.order > best.upload.order:
                doubts = [course.t("notes.newer_unusable", reason=reason)]
        for other in self.usable:
            differs = any(best.answers.get(name) != code for name, code in other.answers.items())
            has_more = len(other.answers) > len(best.answers)
            # A later upload replaces an earlier one, and a complete file one that is half done.
            is_replaced = other.age < best.age or (
                other.age == best.age and len(other.answers) < len(best.answers)
            )
            if has_more or (differs and not is_replaced):
                files = {
                    "graded": best.upload.entry.parts[-1],
                    "other": other.upload.entry.parts[-1],
                }
                return [*doubts, course.t("notes.other_version", **files)]
        return doubts


def read_versions(course: Course, notebook: AssignmentNotebook, uploads: list[Upload]) -> Versions:
    """Read one student's uploads, and what is in their zips."""
    found, readable = Versions(), []
    for upload in sorted(uploads, key=lambda upload: upload.order):
        try:
            if upload.file.lower().endswith(".zip"):
                inner = archives.inside(upload.entry, course.lang)
                readable += [replace(upload, entry=e, file=e.parts[-1]) for e in inner]
            else:
                readable.append(upload)
        except InputError as error:
            found.problems.append((upload, error))
    readable = [upload for upload in readable if WORTH_READING.fullmatch(upload.file)]
    if len(readable) > MAX_UPLOADS:
        too_many = InputError(course.t("intake.too_many_uploads", limit=MAX_UPLOADS))
        return Versions(problems=[(readable[0], too_many)])
    for upload in readable:
        try:
            data = upload.entry.read(course.lang)
            if re.fullmatch(r"\w{1,50}\.py", upload.file) and len(data) <= MAX_CODE:
                found.modules[upload.file] = data
            work = parse_student_file(data, upload.file, course.lang)
            program = check_assignment(course, notebook, work, upload.file)
            found.usable.append(Version(upload, work, _answers(notebook, program)))
        except InputError as error:
            found.problems.append((upload, error))
    return found


def check_assignment(
    course: Course, notebook: AssignmentNotebook, work: StudentFile, file: str
) -> Program:
    """Return a file's code, or raise InputError if it is no work for this assignment.

    Another assignment's given helpers may be this one's answers, so its notebook is refused.
    """
    program = make_program(work.cells, course.lang)
    ours = {name for name in notebook.answer_names if program.defines(name)}
    if ours != notebook.answer_names or not ours:
        ids = {cell.grade_id or cell.id for cell in work.cells}
        is_ours = ids & {cell.grade_id for cell in notebook.cells if cell.role == "answer"}
        for name, other in reversed(ASSIGNMENTS.items()):
            is_other = name != notebook.assignment and all(map(program.defines, other.functions))
            if is_other and not is_ours:
                raise OtherAssignment(course.t("intake.other_assignment", file=file, name=name))
        known = {cell.source for edition in notebook.editions for cell in edition if cell.source}
        if not ours and sum(cell.source in known for cell in work.cells) < 2:
            raise InputError(course.t("intake.no_answers", file=file))
    return program


def _answers(notebook: AssignmentNotebook, program: Program) -> dict[str, str]:
    """Return each written answer's code in a form that ignores comments and layout."""
    answers = dict.fromkeys(program.unreadable.keys() & notebook.answer_names, "")
    for statement in program.statements:
        if not statement.is_stub:
            for name in statement.binds & notebook.answer_names:
                try:
                    answers[name] = ast.dump(parse(statement.source))
                except (SyntaxError, RecursionError):
                    answers[name] = statement.source
    return answers
