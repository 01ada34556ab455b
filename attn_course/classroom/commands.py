"""`attn-course init`, `release`, `grade` and `export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path
from zoneinfo import ZoneInfo

from filelock import FileLock, Timeout

from attn_course.catalog import ASSIGNMENTS
from attn_course.classroom.assignment import CourseAssignment, load_assignment
from attn_course.classroom.course import Course
from attn_course.classroom.grading.batch import grade_changed
from attn_course.classroom.intake.roster import Roster, stored_roster
from attn_course.classroom.intake.steps import Inputs, describe_table, take_in
from attn_course.classroom.intake.timestamp_files import read_time
from attn_course.classroom.nbgrader_adapter.gradebook import DatabaseError, Gradebook
from attn_course.classroom.records import Records
from attn_course.classroom.releasing.steps import bring_up_to_date, release
from attn_course.classroom.reports import export, html_pages
from attn_course.classroom.reports.class_table import class_rows, grading_warnings
from attn_course.classroom.reports.scores import REVIEW, STATUSES, ScoreRow, as_csv, row_of
from attn_course.errors import GraderFault, InputError
from attn_course.files.spreadsheets import read_spreadsheet
from attn_course.files.storage import save
from attn_course.runner import sandbox
from attn_course.runner.worker_client import try_worker


def init(folder: Path, lang: str) -> None:
    """Make a course, and release every built-in assignment in it."""
    try_worker()  # first, since a half-made course would stand in the way of a second try
    course = Course.create(folder, lang)
    for name in ASSIGNMENTS:
        make_release(course, name, explain=False)
    print(course.t("run.created", folder=folder))


def make_release(course: Course, requested_name: str, explain: bool = True) -> None:
    """Release one assignment, copying it in first if it is built in and missing."""
    with _locked(course):
        course.adopt(requested_name)
        decisions = release(course, name := course.assignment(requested_name))
    if explain:
        print(*map(_printable, decisions), sep="\n")
    print(course.t("run.released", folder=_short(course.release(name))))


def grade(
    course: Course,
    requested_name: str,
    inputs: Inputs | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> tuple[CourseAssignment, list[ScoreRow]]:
    """Take in a download, grade what has changed, and write the reports."""
    name, inputs = course.assignment(requested_name), inputs or Inputs()
    with _locked(course):
        for decision in bring_up_to_date(course, name):
            print(_printable(decision))
        assignment, records = load_assignment(course, name), Records(course, name)
        log = take_in(course, assignment, records, inputs)
        for decision in log.decisions:
            print(_printable(decision), flush=True)
        if not sandbox.available():
            print(sandbox.warning(course.lang), file=sys.stderr)

        with Gradebook(course, assignment) as gradebook:
            hidden = (inputs.source.resolve(),) if inputs.source else ()
            count = grade_changed(course, assignment, records, gradebook, hidden, jobs, force)
            times = {
                r.id: read_time(course.folder("submitted", r.id, name)) for r in records.values()
            }
            results, due = gradebook.scores(times), gradebook.due
        if due:
            zone = ZoneInfo(course.timezone) if course.timezone else None
            local = due.replace(tzinfo=UTC).astimezone(zone)
            print(course.t("run.due", time=f"{local:%Y-%m-%d %H:%M %Z}"))
        submissions = [row_of(course, assignment, r, results.get(r.id)) for r in records.values()]
        rows, warnings = class_rows(course, submissions, stored_roster(course, name))
        warnings = (
            log.warnings + grading_warnings(course, assignment, submissions, bool(due)) + warnings
        )
        for row in submissions:
            page = course.folder("feedback", row.record.id, name) / f"{assignment.topic}.html"
            save(page, html_pages.feedback_page(course, assignment, row))
        _report(course, assignment, rows, warnings)
    unchanged = sum(not record.problem for record in records.values()) - count
    print(course.t("run.done", count=count, unchanged=unchanged))
    return assignment, rows


def export_scores(
    course: Course,
    requested_name: str,
    into: Path,
    output: Path | None = None,
    column: str | None = None,
    out_of: float | None = None,
    encoding: str | None = None,
) -> None:
    """Write a copy of the LMS's gradebook file with the scores filled in."""
    name, roster = (
        course.assignment(requested_name),
        Roster(read_spreadsheet(into, course.lang, encoding)),
    )
    target = output or course.root / "grades" / f"{name}-upload{into.suffix}"
    if target.exists() and target.samefile(into):
        raise InputError(course.t("export.same_file", file=into))
    assignment, rows = grade(course, name)  # takes in new marks, and anything else that has changed
    said = [
        describe_table(course, roster),
        *export.fill(course, assignment, rows, roster, column, out_of),
    ]
    save(target, roster.table.as_bytes())
    said += [
        course.t("export.wrote", file=_short(target)),
        course.t(f"lms.{roster.lms.name}.upload"),
    ]
    print("", *map(_printable, filter(None, said)), sep="\n")


def _report(
    course: Course, assignment: CourseAssignment, rows: list[ScoreRow], warnings: list[str]
) -> None:
    table, report = (course.root / "grades" / f"{assignment.name}.{end}" for end in ("csv", "html"))
    save(table, as_csv(assignment, rows))
    save(report, html_pages.report_page(course, assignment, rows, warnings))

    for warning in warnings:
        print(course.t("run.warning", text=_printable(warning)), file=sys.stderr)
    for status in STATUSES:
        if count := sum(row.status == status for row in rows):
            print(f"{count:5}  {course.t(f'status.{status}')}")
    for row in [row for row in rows if row.status == REVIEW][:20]:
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
    except GraderFault as fault:
        raise InputError(fault.describe(course.lang)) from None
    except DatabaseError as error:
        raise InputError(course.t("run.database", reason=error.orig)) from None


def _printable(text: str) -> str:
    """Replace control characters, so that a file name cannot steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
