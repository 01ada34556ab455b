"""Which row of a class list is which student."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from attn_course.classroom.records import Record
from attn_course.files.spreadsheets import IDENTITY, Spreadsheet

_PARTICIPANT = re.compile(r"\D+?\s*(\d+)")
_NOT_PEOPLE = re.compile(r"(?i)points possible|student, test|test student|配点|")
_HALF_NAME = re.compile(r"(?i)(first|last|given|family|sur)[ _]?name|[姓名]")


def key_column(table: Spreadsheet, lms: str) -> int | None:
    """The column that holds the ids which this LMS puts in its file names."""
    header = [heading.casefold() for heading in table.header]
    if lms == "canvas" and "id" in header and any(h.startswith("sis") for h in header):
        return header.index("id")
    if lms == "blackboard":
        return next(
            (c for c, h in enumerate(header) if re.fullmatch("username|ユーザー?名", h)), None
        )
    if lms == "moodle" and table.rows:
        cells = [re.fullmatch(r"(\D{3,}?) ?\d+", table.cell(row, 0)) for row in table.rows]
        words = {found[1] for found in cells if found}
        is_worksheet = len(header) > 4 or any(
            word.startswith(("Particip", "参加")) for word in words
        )
        if 2 * sum(map(bool, cells)) > len(cells) and len(words) == 1 and is_worksheet:
            return 0
    return None


def people(table: Spreadsheet) -> dict[int, str]:
    """The rows that are students, each with a name to show."""
    columns = _identity_columns(table)
    has_header = any(IDENTITY.search(heading) for heading in table.header)
    shown = key_column(table, "blackboard")
    if shown is None:
        shown = 1 if key_column(table, "moodle") == 0 and len(table.header) > 1 else columns[0]
    halves = [column for column in columns if _HALF_NAME.fullmatch(table.header[column])]
    found = {}
    for row in table.rows if has_header or len(table.header) > 2 else [table.top, *table.rows]:
        name = " ".join(
            table.cell(row, c) for c in (halves if shown in halves else [shown])
        ).strip()
        name = name or next(filter(None, (table.cell(row, column) for column in columns)), "")
        if not _NOT_PEOPLE.fullmatch(name):
            found[row] = name
    return found


def match(table: Spreadsheet, records: Iterable[Record]) -> dict[int, Record]:
    """Return the record of each row. A student who fits two rows, or shares one, is left out."""
    rows, columns = people(table), _identity_columns(table)
    halves = [column for column in columns if _HALF_NAME.fullmatch(table.header[column])]
    by_text: dict[str, set[int]] = defaultdict(set)
    by_id: dict[tuple[str, str], set[int]] = defaultdict(set)
    keys = {lms: key_column(table, lms) for lms in ("canvas", "moodle", "blackboard")}
    for row in rows:
        texts = [table.cell(row, column) for column in columns if column not in halves]
        texts += [text.partition("@")[0] for text in texts]
        texts.append(" ".join(table.cell(row, column) for column in halves))
        for form in (form for text in texts for form in _forms(text)):
            by_text[form].add(row)
        for lms, column in keys.items():
            if column is not None:
                cell = table.cell(row, column)
                number = _PARTICIPANT.fullmatch(cell) if lms == "moodle" else None
                by_id[lms, _plain(number[1] if number else cell)].add(row)

    claims: dict[int, list[Record]] = defaultdict(list)
    for record in records:
        if keys.get(record.lms) is not None:
            found = by_id[record.lms, _plain(record.lms_id)]
        else:
            tries = (record.student, record.lms_id, record.name)
            found = next(filter(None, (by_text.get(_plain(text)) for text in tries if text)), set())
        if len(found) == 1:
            claims[min(found)].append(record)
    return {row: claimed[0] for row, claimed in claims.items() if len(claimed) == 1}


def _identity_columns(table: Spreadsheet) -> list[int]:
    named = [column for column, heading in enumerate(table.header) if IDENTITY.search(heading)]
    return sorted({*named, *([0, 1] if key_column(table, "moodle") == 0 else [])}) or [0]


def _plain(text: str) -> str:
    """Without what Excel and typing change: case, width, spacing and leading zeros."""
    text = re.sub(r"^(\d+)[.,]0+$", r"\1", unicodedata.normalize("NFKC", text).casefold())
    text = re.sub(r"[\s,_.'’-]", "", text)
    return text.lstrip("0") or text if text.isdigit() else text


def _forms(text: str) -> set[str]:
    """A name may have the family name first or last."""
    words = text.split(",") if "," in text else text.split()
    turned = ["".join(words[cut:] + words[:cut]) for cut in range(min(len(words), 6))]
    return {_plain(form) for form in turned} - {""}
