"""Reading a date and time as people and their systems write it, without guessing."""

import re
import warnings
from datetime import date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from attn_course.classroom.course import is_zone

DATE_ORDERS = ("ymd", "dmy", "mdy")
_WORDS = parser.parserinfo()
_MONTH = "|".join(name for names in _WORDS.MONTHS for name in names)
# Three numbers, or Excel's 10-Apr-26, in which the day and the year could change places.
_SHORT_DATE = re.compile(
    rf"(?<![\d:])(\d{{1,4}})(?:([/.-]) ?(\d\d?)\2 ?|[-/ ]({_MONTH})[-/ ])(\d{{1,4}})(?![\d:])", re.I
)
_JAPANESE_WEEKDAYS = "月火水木金土日"


def parse_time(text: str, order: str = "ymd", zone: str = "", needs_clock: bool = True) -> datetime:
    """Return the time that a text gives, with a zone only if it names one, or raise ValueError.

    `order` is that of a date in numbers, unless its year comes first in full or its month is
    spelt out. `zone` is the course's, whose own abbreviations are understood.

    >>> parse_time("Fri 10/04/2026 14:55", "dmy"), parse_time("2026年4月10日(金) 午後2時55分")
    (datetime.datetime(2026, 4, 10, 14, 55), datetime.datetime(2026, 4, 10, 14, 55))
    """
    text = _from_japanese(text)
    if found := _SHORT_DATE.search(text):
        text = f"{text[: found.start()]}{_date(found, order)}{text[found.end() :]}"
    text = re.sub(r"(?:UTC|GMT) ?(?=[+-])", "", text)  # dateutil would flip the sign
    zones = _zone_names(zone)
    if (named := re.search(r"\b[A-Z][A-Za-z]+(/[\w+-]+)+", text)) and is_zone(named[0]):
        text, zones = text.replace(named[0], "ZONE"), {"ZONE": ZoneInfo(named[0])}
    # A part that is missing would be filled from the default, so try two.
    defaults = [datetime(n, n, n, n if needs_clock else 0) for n in (1, 2)]
    try:
        with warnings.catch_warnings(action="error"):  # an unknown zone's name is only a warning
            first, second = (parser.parse(text, default=d, tzinfos=zones) for d in defaults)
    except (OverflowError, Warning) as error:
        raise ValueError(text) from error
    weekdays = {_WORDS.weekday(word) for word in re.findall("[A-Za-z]{3,}", text)} - {None}
    if first != second or weekdays - {first.weekday()} or not 1970 <= first.year < 2200:
        raise ValueError(text)
    time: datetime = first
    return time


def is_dotted(text: str) -> bool:
    """Say whether a date is written as 10.04.2026, which everywhere has the day first."""
    return bool(re.search(r"(?<![\d.])\d\d?\. ?\d\d?\. ?\d{4}", text))


def _date(found: re.Match[str], order: str) -> date:
    first, middle, last = found[1], found[3] or str(_WORDS.month(found[4])), found[5]
    if len(first) == 4:
        order = "ymd"
    elif found[4] and (order == "mdy" or len(last) == 4):
        order = "dmy"
    parts = dict(zip(order, (first, middle, last), strict=True))
    if len(parts["y"]) not in (2, 4):
        raise ValueError(found[0])
    year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
    return date(year, int(parts["m"]), int(parts["d"]))


def _from_japanese(text: str) -> str:
    def weekday(found: re.Match[str]) -> str:
        return f" {_WORDS.WEEKDAYS[_JAPANESE_WEEKDAYS.index(found[1] or found[2])][0]} "

    def clock(found: re.Match[str]) -> str:
        hour = int(found[2]) % 12 + (12 if found[1] == "午後" else 0)
        return f" {hour}:{found[3]}"

    text = re.sub(r"(\d+)年\s*(\d+)月\s*(\d+)日", r"\1-\2-\3 ", text)
    days = f"([{_JAPANESE_WEEKDAYS}])"
    text = re.sub(rf"\({days}(?:曜日?)?\)|{days}曜日", weekday, text)
    text = re.sub(r"(\d+)時\s*(\d+)分\s*(?:(\d+)秒)?", lambda t: f"{t[1]}:{t[2]}:{t[3] or 0}", text)
    return re.sub(r"(午前|午後)\s*(\d+):([\d:]+)", clock, text)


def _zone_names(zone: str) -> dict[str, tzinfo]:
    names: dict[str, tzinfo] = {"JST": timezone(timedelta(hours=9))}
    for month in (1, 7) if zone else ():
        sample = datetime(date.today().year, month, 1, tzinfo=ZoneInfo(zone))
        names[sample.tzname() or ""] = timezone(sample.utcoffset() or timedelta())
    return names
