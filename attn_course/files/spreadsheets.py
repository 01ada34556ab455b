"""A CSV file as an LMS or Excel saved it, which can be written back the same way."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from attn_course.errors import InputError
from attn_course.files.text import detect_encoding
from attn_course.translation import translate

MAX_TABLE_MB = 20
_DELIMITERS = ",;\t|"
# Headings of columns that translate who a row is about.
IDENTITY = re.compile(
    r"\b(id|identifier|student|user|login|first|last|family|given|full)?[ _]?(name|id)\b"
    r"|^(student|identifier|user|login|surname|matrikel.*)$|e-?mail"
    r"|氏名|名前|学生|学籍|ユーザ|メール|^[姓名]$|^id",
    re.I,
)


@dataclass
class Spreadsheet:
    """A CSV file's cells, and all that is needed to write it back unchanged."""

    name: str
    raw: list[list[str]]  # each cell as it stands in the file, quotes and all
    endings: list[str]
    delimiter: str
    encoding: str
    preamble: str  # a byte-order mark, and Excel's "sep=" line
    top: int = 0  # the header's row; titles may stand above it

    @property
    def header(self) -> list[str]:
        """The columns' headings."""
        return [self.cell(self.top, column) for column in range(len(self.raw[self.top]))]

    @property
    def rows(self) -> list[int]:
        """The rows under the header that are neither empty nor the header again."""
        below = range(self.top + 1, len(self.raw))
        filled = (row for row in below if any(cell.strip('" ') for cell in self.raw[row]))
        return [row for row in filled if self.raw[row] != self.raw[self.top]]

    def cell(self, row: int, column: int) -> str:
        """Return a cell's text, without quotes or surrounding space."""
        text = self.raw[row][column].strip() if column < len(self.raw[row]) else ""
        if len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1].replace('""', '"')
        return unicodedata.normalize("NFKC", text).strip()

    def put(self, row: int, column: int, text: str) -> None:
        """Set a cell's text, quoted as its neighbours need."""
        cells = self.raw[row]
        cells += [""] * (column + 1 - len(cells))
        if cells[column].startswith('"') or re.search(f'[{self.delimiter}"\r\n]', text):
            text = '"' + text.replace('"', '""') + '"'
        cells[column] = text

    def as_bytes(self) -> bytes:
        """Return the file as it was read, but for the cells that were set."""
        lines = (
            self.delimiter.join(row) + end for row, end in zip(self.raw, self.endings, strict=True)
        )
        return (self.preamble + "".join(lines)).encode(self.encoding, "replace")


def read_spreadsheet(path: Path, lang: str) -> Spreadsheet:
    """Read a CSV file, finding its encoding, delimiter and header row."""

    def refuse(why: str, **values: object) -> InputError:
        return InputError(translate(lang, why, file=path.name, **values))

    try:
        with path.open("rb") as file:
            data = file.read(MAX_TABLE_MB * 2**20 + 1)
    except OSError as error:
        raise refuse("files.unreadable", reason=error.strerror) from None
    if len(data) > MAX_TABLE_MB * 2**20:
        raise refuse("tables.too_large", limit=MAX_TABLE_MB)
    encoding = detect_encoding(data) or "utf-8"
    text = data.decode(encoding, "replace")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")) or "\0" in text.rstrip("\0"):
        raise refuse("tables.not_csv")
    start = re.match(r'\ufeff*(?:"?sep=(.)"?[,;]*(?:\r\n|\r|\n))?', text)
    assert start  # it matches the empty string too
    body = text[start.end() :]
    delimiter = start[1] or max(_DELIMITERS, key=lambda d: _fit(_split(body[:20_000], d)[0]))
    table = Spreadsheet(path.name, *_split(body, delimiter), delimiter, encoding, start[0])
    if not body.strip():
        raise refuse("tables.empty")

    widths = [sum(bool(cell.strip('" ')) for cell in row) for row in table.raw[:20]]
    wide = [row for row, width in enumerate(widths) if width and 2 * width > max(widths)]
    named = (r for r in wide if any(IDENTITY.search(cell.strip('" ')) for cell in table.raw[r]))
    table.top = next(named, wide[0] if wide else 0)
    return table


def _split(text: str, delimiter: str) -> tuple[list[list[str]], list[str]]:
    mark = re.escape(delimiter)
    cell = re.compile(rf'( *"(?:[^"]|"")*+" *|[^{mark}\r\n]*)({mark}|\r*\n|\r|\Z)')
    rows: list[list[str]] = [[]]
    endings = []
    for found in cell.finditer(text):
        rows[-1].append(found[1])
        if found[2] != delimiter:
            endings.append(found[2])
            if found.end() == len(text):
                break
            rows.append([])
    return rows, endings


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """Score a delimiter: the right one gives the most rows of one width."""
    widths = [len(row) for row in rows[:30] if len(row) > 1]
    return max(((widths.count(width), width) for width in widths), default=(0, 0))


def escape_formula(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    >>> escape_formula("=1+1"), escape_formula("Ada")
    ("'=1+1", 'Ada')
    """
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) else cell
