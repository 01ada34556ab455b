"""`attn-course init`, `release`, `grade` and `export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from filelock import FileLock, Timeout
from sqlalchemy.exc import DatabaseError

from attn_course.catalog import ASSIGNMENTS
from attn_course.classroom.assignment import Paper, load_paper
from attn_course.classroom.course import Course, some
from attn_course.classroom.grading.batch import grade_changed
from attn_course.classroom.intake import roster
from attn_course.classroom.intake.filing import take_in
from attn_course.classroom.intake.timestamps import read_time, times_in, write_time
from attn_course.classroom.nbgrader_adapter import Book
from attn_course.classroom.records import Record, Records
from attn_course.classroom.release import is_current, release
from attn_course.classroom.reports import export
from attn_course.classroom.reports import html_pages as pages
from attn_course.classroom.reports import scores as results
from attn_course.classroom.reports.scores import Row
from attn_course.errors import InputError
from attn_course.files.spreadsheets import Table, read_table
from attn_course.files.storage import save
from attn_course.runner import sandbox


def init(folder: Path, lang: str) -> None:
    course = Course.create(folder, lang)
    for name in ASSIGNMENTS:
        make_release(course, name)
    print(course.t("run.created", folder=folder))


def make_release(course: Course, wish: str) -> None:
    with _alone(course):
        course.adopt(wish)
        release(course, name := course.assignment(wish))
    print(course.t("run.released", folder=_short(course.release(name))))


def grade(
    course: Course,
    wish: str,
    source: Path | None = None,
    *,
    class_list: Path | None = None,
    timestamps: Path | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> tuple[Paper, list[Row]]:
    name = course.assignment(wish)
    # Read first, so that a bad file is refused before anything is changed.
    listed = read_table(class_list, course.lang) if class_list else None
    timed = read_table(timestamps, course.lang) if timestamps else None
    times = times_in(timed, course) if timed else {}
    with _alone(course):
        if not is_current(course, name):
            print(course.t("run.source_changed", name=name))
            release(course, name)
        paper, records, warnings = load_paper(course, name), Records(course, name), []
        if source and source.resolve() != course.root / "submitted":
            if course.root.is_relative_to(source.resolve()):
                raise InputError(course.t("intake.is_course", file=source))
            warnings += take_in(course, paper, source, records)
        if not records:
            raise InputError(course.t("run.no_work", name=name))
        if listed:
            save(course.records(name) / "roster.csv", listed.as_bytes())
        if timed:
            warnings += _stamp(course, name, records, timed, times)
        if not sandbox.available():
            print(course.t("run.unconfined"), file=sys.stderr)

        with Book(course, paper) as book:
            hidden = (source.resolve(),) if source else ()
            count = grade_changed(course, paper, records, book, hidden, jobs, force)
            rows = _rows(course, paper, records, book, warnings)
        _report(course, paper, rows, warnings)
    print(
        course.t(
            "run.done", count=count, unchanged=sum(not r.problem for r in records.values()) - count
        )
    )
    return paper, rows


def export_scores(
    course: Course,
    wish: str,
    into: Path,
    output: Path | None,
    column: str | None,
    out_of: float | None,
) -> None:
    table = read_table(into, course.lang)
    target = output or course.root / "grades" / f"{course.assignment(wish)}-upload{into.suffix}"
    if target.exists() and target.samefile(into):
        raise InputError(course.t("export.same_file", file=into))
    paper, rows = grade(course, wish)  # takes in new marks, and anything else that has changed
    said = export.fill(course, paper, rows, table, column, out_of)
    save(target, table.as_bytes())
    print("", *said, course.t("export.wrote", file=_short(target)), sep="\n")


def _class_list(course: Course, assignment: str) -> Table | None:
    path = course.records(assignment) / "roster.csv"
    return read_table(path, course.lang) if path.is_file() else None


def _stamp(
    course: Course, assignment: str, records: Records, table: Table, times: dict[int, datetime]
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
    return [course.t("run.unknown_times", names=some(left))] if left else []


def _rows(
    course: Course, paper: Paper, records: Records, book: Book, warnings: list[str]
) -> list[Row]:
    folders = {r.id: course.folder("submitted", r.id, paper.assignment) for r in records.values()}
    standings = book.standings({key: read_time(folder) for key, folder in folders.items()})
    rows = [results.row_of(course, paper, r, standings.get(r.id)) for r in records.values()]
    untimed = [row.record.student for row in rows if row.standing and not row.standing.time]
    if book.due:
        zone = ZoneInfo(course.timezone) if course.timezone else None
        print(
            course.t(
                "run.due", time=f"{book.due.replace(tzinfo=UTC).astimezone(zone):%Y-%m-%d %H:%M %Z}"
            )
        )
    if book.due and (old := [r.student for r in records.values() if r.old_time]):
        warnings.append(course.t("run.old_times", names=some(old)))
    graded = [row.record for row in rows if row.standing]
    asked = [part.grade_id or "" for part in paper.parts if part.role == "answer"]
    if len(graded) > 2 and (
        unseen := [n for n in asked if not any(n in r.answers for r in graded)]
    ):
        warnings.append(course.t("run.unseen", names=some(unseen)))
    if book.due and untimed:
        warnings.append(course.t("run.no_times", count=len(untimed), names=some(untimed)))
    if table := _class_list(course, paper.assignment):
        matched = roster.match(table, records.values())
        absent = [name for line, name in roster.people(table).items() if line not in matched]
        rows += [
            Row(Record("", name), results.MISSING, [course.t("notes.missing")]) for name in absent
        ]
        if extra := records.keys() - {record.student for record in matched.values()}:
            warnings.append(course.t("run.not_listed", names=some(sorted(extra))))
    return sorted(rows, key=lambda row: row.record.student.casefold())


def _report(course: Course, paper: Paper, rows: list[Row], warnings: list[str]) -> None:
    for row in (row for row in rows if row.record.id):
        folder = course.folder("feedback", row.record.id, paper.assignment)
        save(folder / f"{paper.path.stem}.html", pages.feedback_page(course, paper, row))
    table, report = (
        course.root / "grades" / f"{paper.assignment}.{end}" for end in ("csv", "html")
    )
    save(table, results.as_csv(paper, rows))
    save(report, pages.report_page(course, paper, rows, warnings))

    for warning in warnings:
        print(course.t("run.warning", text=_printable(warning)), file=sys.stderr)
    for status in results.STATUSES:
        if count := sum(row.status == status for row in rows):
            print(f"{count:5}  {course.t(f'status.{status}')}")
    for row in [row for row in rows if row.status == results.REVIEW][:20]:
        print(_printable(f"       {row.record.student}: {row.notes[0]}"))
    if waiting := sum(row.unmarked > 0 for row in rows):
        print(course.t("run.to_mark", count=waiting))
    feedback = _short(course.root / "feedback")
    print(course.t("run.files", table=_short(table), report=_short(report), feedback=feedback))


@contextmanager
def _alone(course: Course) -> Iterator[None]:
    """The system frees the lock when its holder dies, so a kill leaves none behind."""
    try:
        with FileLock(course.root / ".lock", timeout=0):
            yield
    except Timeout:
        raise InputError(course.t("run.busy")) from None
    except DatabaseError as error:
        raise InputError(course.t("run.database", reason=error.orig)) from None


def _printable(text: str) -> str:
    """A student's file name must not steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
