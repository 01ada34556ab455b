"""Hand-in times: from a CSV, into the timestamp.txt files that nbgrader reads."""

import re
import warnings
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from dateutil import parser

from attn_course.classroom.course import Course
from attn_course.classroom.intake.roster import people
from attn_course.errors import InputError
from attn_course.files.spreadsheets import Spreadsheet
from attn_course.files.storage import save

_HEADING = re.compile(r"(?i)time|submi|date|handed|日時|時刻|提出")
_CLOCK = re.compile(r"\d:\d\d|\d時")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-])(\d\d?)\2\d{2,4}\b")
_ZONES = {"JST": 9 * 3600}


def in_utc(time: datetime, course: Course) -> datetime:
    """Convert a time to nbgrader's form: in UTC, without a zone."""
    if time.tzinfo is None and course.timezone:
        time = time.replace(tzinfo=ZoneInfo(course.timezone))
    return time.astimezone(UTC).replace(tzinfo=None)


def read_time(folder: Path) -> datetime | None:
    """Return the hand-in time in a submission's folder, if it has one."""
    path = folder / "timestamp.txt"
    if not path.is_file() or not (text := path.read_text("utf-8").strip()):
        return None
    try:
        time: datetime = parser.parse(text)
    except (ValueError, OverflowError):
        raise InputError(f"{path}: {text[:50]!r} ≠ 2026-04-01 13:00:00 UTC") from None
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def write_time(folder: Path, time: datetime) -> None:
    """Store a hand-in time in a submission's folder."""
    save(folder / "timestamp.txt", f"{time.isoformat(' ')} UTC")


def times_in(table: Spreadsheet, course: Course) -> dict[int, datetime]:
    """Return each row's hand-in time, and refuse one that could be read in two ways."""
    rows, columns = list(people(table)), range(len(table.header))
    timed = [c for c in columns if any(_CLOCK.search(table.cell(row, c)) for row in rows)]
    named = [c for c in timed if _HEADING.search(table.header[c])]
    named = [c for c in named if re.search("(?i)submi|提出", table.header[c])] or named or timed
    if not named:
        raise InputError(course.t("tables.no_times", file=table.name))
    cells = {row: text for row in rows if (text := table.cell(row, named[0])).strip("-")}

    short = [found for text in cells.values() if (found := _DAY_AND_MONTH.match(text))]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in short)
    settled = day_first != any(int(found[3]) > 12 for found in short)
    times = {}
    for row, text in cells.items():
        found = _DAY_AND_MONTH.match(text)
        place = {"file": table.name, "line": row + 1, "value": text[:60]}
        if found and not settled and int(found[1]) != int(found[3]):
            raise InputError(course.t("tables.ambiguous_time", **place))
        try:
            times[row] = in_utc(_parse(text, bool(found) and day_first), course)
        except (ValueError, OverflowError, Warning):
            raise InputError(course.t("tables.bad_time", **place)) from None
    return times


def _parse(text: str, day_first: bool) -> datetime:
    text = re.sub(r"(\d+)年\s*(\d+)月\s*(\d+)日\s*(?:\(.*?\)|.曜日)?", r"\1-\2-\3 ", text)
    text = re.sub(r"(\d+)時\s*(\d+)分", r"\1:\2", text)
    text = re.sub(r"(?:UTC|GMT)(?=[+-])", "", text)  # dateutil would flip the sign
    with warnings.catch_warnings(action="error"):  # an unknown zone's name is only a warning
        # A part that is missing would be filled from the default, so try two.
        first, second = (
            parser.parse(text, default=datetime(n, n, n, n), dayfirst=day_first, tzinfos=_ZONES)
            for n in (1, 2)
        )
    if first != second:
        raise ValueError(text)
    time: datetime = first
    return time
