"""Hand-in times, in the timestamp.txt files that nbgrader reads."""

from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from attn_course.classroom.course import Course
from attn_course.classroom.records import Record, Records
from attn_course.classroom.time_parsing import parse_time
from attn_course.errors import InputError
from attn_course.files.storage import save


def in_utc(time: datetime, course: Course) -> datetime:
    """Convert a time to nbgrader's form: in UTC, without a zone."""
    if time.tzinfo is None and course.timezone:
        time = time.replace(tzinfo=ZoneInfo(course.timezone))
    return time.astimezone(UTC).replace(tzinfo=None)


def read_time(folder: Path) -> datetime | None:
    """Return the hand-in time in a submission's folder, if it has one."""
    path = folder / "timestamp.txt"
    if not path.is_file() or not (text := path.read_text("utf-8-sig").strip()):
        return None
    try:
        time = parse_time(text, needs_clock=False)
    except ValueError:
        raise InputError(f"{path}: {text[:50]!r} ≠ 2026-04-01 13:00:00 UTC") from None
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def store_time(course: Course, assignment: str, record: Record, time: datetime) -> None:
    """Store a hand-in time. The record keeps it as it was given, which may be without a zone."""
    utc = in_utc(time, course).isoformat(" ")
    save(course.folder("submitted", record.id, assignment) / "timestamp.txt", f"{utc} UTC")
    record.given_time, record.stored_time = time.isoformat(), utc
    record.old_time, record.seconds_since_first = False, 0


def follow_timezone(course: Course, assignment: str, records: Records) -> None:
    """Store hand-in times afresh if the course's zone has changed, unless they were edited."""
    for record in (record for record in records.values() if record.given_time):
        utc = in_utc(datetime.fromisoformat(record.given_time), course).isoformat(" ")
        folder = course.folder("submitted", record.id, assignment)
        if utc != record.stored_time and str(read_time(folder)) == record.stored_time:
            save(folder / "timestamp.txt", f"{utc} UTC")
            record.stored_time = utc
            records.save(record)
