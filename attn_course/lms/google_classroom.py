"""Google Classroom: the assignment's folder as Drive zips it, and the CSV file of grades."""

import re
from collections import Counter
from collections.abc import Iterator

from attn_course.files.spreadsheets import Spreadsheet
from attn_course.lms.base import LMS, Download, Likeness, Submitter, Upload
from attn_course.lms.names import NOTEBOOK, is_title, normalise, stem, without_title

_DRIVE_ZIP = re.compile(r".*-\d{8}T\d{6}Z(-\d+)?-\d{3}")


class GoogleClassroom(LMS):
    """Classroom names its copies `Student - Title`. A student's own upload keeps its own name."""

    name = "classroom"

    def uploads(self, download: Download) -> Iterator[Upload]:
        """Yield each loose file under the student's name in it.

        Drive numbers equal names, and `Ada - softmax(1)` may be another Ada's.
        """
        pieces = {entry: stem(entry.parts[0]).split(" - ") for entry in download.loose}
        pairs = [found for found in pieces.values() if len(found) > 1]
        side = _name_side(pairs, download.titles)
        names = {entry: found[side] for entry, found in pieces.items() if len(found) > 1}
        copies = Counter(tuple(pieces[e]) for e in names if NOTEBOOK.fullmatch(e.parts[0]))
        for entry, found in pieces.items():
            file = entry.parts[0]
            if entry in names:
                name = names[entry].strip()
                doubt = "namesake" if copies[tuple(found)] > len(download.titles) - 1 else ""
                yield Upload(Submitter(name, name, self.name), entry, file, doubt=doubt)
            elif NOTEBOOK.fullmatch(file) and without_title(found[0], download.titles) == found[0]:
                submitter = Submitter(file.rpartition(".")[0], "", self.name)
                yield Upload(submitter, entry, file, doubt="nameless")

    def recognise(self, download: Download) -> Likeness:
        """Know the download by Drive's name for the zip, or by names on most of its files."""
        named = [upload for upload in self.uploads(download) if upload.submitter.name]
        if _DRIVE_ZIP.match(download.name) and named:
            return Likeness.YES
        many = len({upload.submitter for upload in named}) > 1
        return Likeness.YES if many and download.is_mostly(named) else Likeness.NO

    def id_column(self, table: Spreadsheet) -> int | None:
        """Return the e-mail column of Classroom's grades file, though no file name holds it."""
        return 2 if table.header[:3] == ["Last Name", "First Name", "Email Address"] else None

    def is_student(self, table: Spreadsheet, row: int) -> bool:
        """Leave out the rows of dates, points and averages, which have no address."""
        return "@" in table.cell(row, 2)


def _name_side(pairs: list[list[str]], titles: tuple[str, ...]) -> int:
    """Return 0 if the student's name comes before " - " in this download, and -1 if after."""

    def likeness(side: int) -> tuple[int, int]:
        texts = [pair[side] for pair in pairs]
        titled = sum(is_title(t, titles) or without_title(t, titles) != t for t in texts)
        return -titled, len(set(map(normalise, texts)))

    return max((0, -1), key=likeness)
