"""`attn-course init`, `release`, `grade` and `export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from filelock import FileLock, Timeout

from attn_course.catalog import ASSIGNMENTS
from attn_course.classroom.assignment import AssignmentNotebook, load_notebook
from attn_course.classroom.course import Course, first_few
from attn_course.classroom.grading.batch import grade_changed
from attn_course.classroom.intake import roster
from attn_course.classroom.intake.filing import file_submissions
from attn_course.classroom.intake.timestamps import read_time, times_in, write_time
from attn_course.classroom.nbgrader_adapter import DatabaseError, Gradebook
from attn_course.classroom.records import Record, Records
from attn_course.classroom.release import is_current, release
from attn_course.classroom.reports import export, html_pages
from attn_course.classroom.reports import scores as scores_table
from attn_course.classroom.reports.scores import ScoreRow
from attn_course.errors import InputError
from attn_course.files.spreadsheets import Spreadsheet, read_spreadsheet
from attn_course.files.storage import save
from attn_course.runner import sandbox


def init(folder: Path, lang: str) -> None:
    """Make a course, and release every built-in assignment in it."""
    course = Course.create(folder, lang)
    for name in ASSIGNMENTS:
        make_release(course, name)
    print(course.t("run.created", folder=folder))


def make_release(course: Course, requested_name: str) -> None:
    """Release one assignment, copying it in first if it is built in and missing."""
    with _locked(course):
        course.adopt(requested_name)
        release(course, name := course.assignment(requested_name))
    print(course.t("run.released", folder=_short(course.release(name))))


def grade(
    course: Course,
    requested_name: str,
    source: Path | None = None,
    *,
    class_list: Path | None = None,
    timestamps: Path | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> tuple[AssignmentNotebook, list[ScoreRow]]:
    """Take in a download, grade what has changed, and write the reports."""
    name = course.assignment(requested_name)
    # Read first, so that a bad file is refused before anything is changed.
    listed = read_spreadsheet(class_list, course.lang) if class_list else None
    timed = read_spreadsheet(timestamps, course.lang) if timestamps else None
    times = times_in(timed, course) if timed else {}
    with _locked(course):
        if not is_current(course, name):
            print(course.t("run.source_changed", name=name))
            release(course, name)
        notebook, records, warnings = load_notebook(course, name), Records(course, name), []
        if source and source.resolve() != course.root / "submitted":
            if course.root.is_relative_to(source.resolve()):
                raise InputError(course.t("intake.is_course", file=source))
            warnings += file_submissions(course, notebook, source, records)
        if not records:
            raise InputError(course.t("run.no_work", name=name))
        if listed:
            save(course.records(name) / "roster.csv", listed.as_bytes())
        if timed:
            warnings += _store_times(course, name, records, timed, times)
        if not sandbox.available():
            print(course.t("run.unconfined"), file=sys.stderr)

        with Gradebook(course, notebook) as gradebook:
            hidden = (source.resolve(),) if source else ()
            count = grade_changed(course, notebook, records, gradebook, hidden, jobs, force)
            rows = _rows(course, notebook, records, gradebook, warnings)
        _report(course, notebook, rows, warnings)
    print(
        course.t(
            "run.done", count=count, unchanged=sum(not r.problem for r in records.values()) - count
        )
    )
    return notebook, rows


def export_scores(
    course: Course,
    requested_name: str,
    into: Path,
    output: Path | None,
    column: str | None,
    out_of: float | None,
) -> None:
    """Write a copy of the LMS's gradebook file with the scores filled in."""
    table = read_spreadsheet(into, course.lang)
    target = (
        output
        or course.root / "grades" / f"{course.assignment(requested_name)}-upload{into.suffix}"
    )
    if target.exists() and target.samefile(into):
        raise InputError(course.t("export.same_file", file=into))
    notebook, rows = grade(
        course, requested_name
    )  # takes in new marks, and anything else that has changed
    said = export.fill(course, notebook, rows, table, column, out_of)
    save(target, table.as_bytes())
    print("", *said, course.t("export.wrote", file=_short(target)), sep="\n")


def _class_list(course: Course, assignment: str) -> Spreadsheet | None:
    path = course.records(assignment) / "roster.csv"
    return read_spreadsheet(path, course.lang) if path.is_file() else None


def _store_times(
    course: Course,
    assignment: str,
    records: Records,
    table: Spreadsheet,
    times: dict[int, datetime],
) -> list[str]:
    owners = roster.match(table, records.values())
    unknown = {n: who for n, who in roster.people(table).items() if n in times.keys() - owners}
    if listed := _class_list(course, assignment):  # it links logins and e-mails to names
        students = roster.match(listed, records.values())
        named = roster.match(listed, [Record(str(n), who) for n, who in unknown.items()])
        owners |= {int(named[row].id): students[row] for row in named.keys() & students.keys()}
    for line in times.keys() & owners.keys():
        write_time(course.folder("submitted", owners[line].id, assignment), times[line])
        owners[line].old_time = False
        records.save(owners[line])
    left = [who for line, who in unknown.items() if line not in owners]
    return [course.t("run.unknown_times", names=first_few(left))] if left else []


def _rows(
    course: Course,
    notebook: AssignmentNotebook,
    records: Records,
    gradebook: Gradebook,
    warnings: list[str],
) -> list[ScoreRow]:
    folders = {
        r.id: course.folder("submitted", r.id, notebook.assignment) for r in records.values()
    }
    scores = gradebook.scores({key: read_time(folder) for key, folder in folders.items()})
    rows = [scores_table.row_of(course, notebook, r, scores.get(r.id)) for r in records.values()]
    untimed = [row.record.student for row in rows if row.result and not row.result.time]
    if gradebook.due:
        zone = ZoneInfo(course.timezone) if course.timezone else None
        print(
            course.t(
                "run.due",
                time=f"{gradebook.due.replace(tzinfo=UTC).astimezone(zone):%Y-%m-%d %H:%M %Z}",
            )
        )
    if gradebook.due and (old := [r.student for r in records.values() if r.old_time]):
        warnings.append(course.t("run.old_times", names=first_few(old)))
    graded = [row.record for row in rows if row.result]
    asked = [cell.grade_id or "" for cell in notebook.cells if cell.role == "answer"]
    if len(graded) > 2 and (
        unseen := [n for n in asked if not any(n in r.answers for r in graded)]
    ):
        warnings.append(course.t("run.unseen", names=first_few(unseen)))
    if gradebook.due and untimed:
        warnings.append(course.t("run.no_times", count=len(untimed), names=first_few(untimed)))
    if table := _class_list(course, notebook.assignment):
        matched = roster.match(table, records.values())
        absent = [name for line, name in roster.people(table).items() if line not in matched]
        rows += [
            ScoreRow(Record("", name), scores_table.MISSING, [course.t("notes.missing")])
            for name in absent
        ]
        if extra := records.keys() - {record.student for record in matched.values()}:
            warnings.append(course.t("run.not_listed", names=first_few(sorted(extra))))
    return sorted(rows, key=lambda row: row.record.student.casefold())


def _report(
    course: Course, notebook: AssignmentNotebook, rows: list[ScoreRow], warnings: list[str]
) -> None:
    for row in (row for row in rows if row.record.id):
        folder = course.folder("feedback", row.record.id, notebook.assignment)
        save(folder / f"{notebook.path.stem}.html", html_pages.feedback_page(course, notebook, row))
    table, report = (
        course.root / "grades" / f"{notebook.assignment}.{end}" for end in ("csv", "html")
    )
    save(table, scores_table.as_csv(notebook, rows))
    save(report, html_pages.report_page(course, notebook, rows, warnings))

    for warning in warnings:
        print(course.t("run.warning", text=_printable(warning)), file=sys.stderr)
    for status in scores_table.STATUSES:
        if count := sum(row.status == status for row in rows):
            print(f"{count:5}  {course.t(f'status.{status}')}")
    for row in [row for row in rows if row.status == scores_table.REVIEW][:20]:
        print(_printable(f"       {row.record.student}: {row.notes[0]}"))
    if waiting := sum(row.unmarked > 0 for row in rows):
        print(course.t("run.to_mark", count=waiting))
    feedback = _short(course.root / "feedback")
    print(course.t("run.files", table=_short(table), report=_short(report), feedback=feedback))


@contextmanager
def _locked(course: Course) -> Iterator[None]:
    """Hold the course's lock, which the system frees if its holder is killed."""
    try:
        with FileLock(course.root / ".lock", timeout=0):
            yield
    except Timeout:
        raise InputError(course.t("run.busy")) from None
    except DatabaseError as error:
        raise InputError(course.t("run.database", reason=error.orig)) from None


def _printable(text: str) -> str:
    """Replace control characters, so that a file name cannot steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
