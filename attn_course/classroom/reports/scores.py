"""One row for every student: status, score and notes."""

import csv
import io
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING

from attn_course.classroom.assignment import Paper
from attn_course.classroom.course import Course
from attn_course.classroom.records import Record
from attn_course.files.spreadsheets import escape_formula

if TYPE_CHECKING:
    from attn_course.classroom.nbgrader_adapter import Standing

GRADED, REPAIRED, REVIEW, MISSING = STATUSES = ("graded", "repaired", "needs review", "missing")
COLUMNS = ["student", "status", "score", "max_score", "unmarked", "late_penalty", "submitted_utc"]
COLUMNS += ["name", "lms_id", "folder", "notes"]


@dataclass(frozen=True)
class Row:
    record: Record
    status: str
    notes: list[str] = field(default_factory=list)
    standing: "Standing | None" = None  # None if there is no score
    unmarked: float = 0  # points of answers that wait for a person


def number(value: float) -> str:
    """
    >>> number(10.0), number(7.5), number(1 / 3)
    ('10', '7.5', '0.33')
    """
    return f"{value:.2f}".rstrip("0").rstrip(".")


def max_score(paper: Paper) -> float:
    return sum(part.points or 0 for part in paper.parts)


def row_of(course: Course, paper: Paper, record: Record, standing: "Standing | None") -> Row:
    late = [course.t("notes.canvas_late")] * record.late
    late += [course.t("notes.old_time")] * record.old_time
    if record.problem or record.failure or not standing:
        notes = [record.problem or record.failure, *late]
        if standing:
            notes.append(course.t("notes.earlier", score=number(standing.score)))
        return Row(record, REVIEW, notes)
    marks = standing.marks
    stale = [name for name, mark in marks.items() if mark.flagged and mark.by_hand is not None]
    doubts = [record.doubt] * bool(record.doubt)
    doubts += [course.t("notes.stale", names=", ".join(stale))] * bool(stale)
    blank = [
        p.grade_id for p in paper.parts if p.role == "written" and p.grade_id not in record.answers
    ]
    if record.attachments and any(n in marks and marks[n].by_hand is None for n in blank):
        doubts.append(course.t("notes.attachment", names=", ".join(record.attachments)))
    if standing.seconds_late:
        delay = timedelta(seconds=round(standing.seconds_late))
        late.append(course.t("notes.late", delay=delay, penalty=number(standing.penalty)))
    repairs = record.notes + record.repairs
    status = REVIEW if doubts else REPAIRED if repairs else GRADED
    unmarked = sum(
        p.points or 0 for p in paper.parts if p.grade_id in marks and marks[p.grade_id].is_open
    )
    return Row(record, status, doubts + late + repairs, standing, unmarked)


def as_csv(paper: Paper, rows: list[Row]) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(COLUMNS)
    for row in rows:
        record, standing = row.record, row.standing
        score, unmarked, penalty, time = "", "", "", ""
        if standing:
            score, unmarked, penalty = map(number, (standing.score, row.unmarked, standing.penalty))
            time = str(standing.time or "")
        cells = [
            record.student,
            row.status,
            score,
            number(max_score(paper)),
            unmarked,
            penalty,
            time,
        ]
        cells += [record.name, record.lms_id, record.id, "; ".join(row.notes)]
        writer.writerow(map(escape_formula, cells))
    # Excel needs a byte-order mark to read anything but ASCII, and other tools dislike it.
    return out.getvalue().encode("utf-8" if out.getvalue().isascii() else "utf-8-sig", "replace")
