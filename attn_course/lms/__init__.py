"""Learning-management systems: one file and one class for each, with all of its rules."""

from attn_course.errors import InputError
from attn_course.files.spreadsheets import Spreadsheet
from attn_course.lms.base import LMS, Download, Likeness
from attn_course.lms.blackboard import Blackboard
from attn_course.lms.canvas import Canvas
from attn_course.lms.folder import Folder
from attn_course.lms.google_classroom import GoogleClassroom
from attn_course.lms.manaba import Manaba
from attn_course.lms.moodle import Moodle
from attn_course.translation import translate

FOLDER = Folder()
# Names that only one system makes come first: a student's own file name may look like the rest.
_DISTINCT: list[LMS] = [Moodle(), Blackboard(), Manaba()]
_VAGUE: list[LMS] = [Canvas(), GoogleClassroom()]
SYSTEMS: dict[str, LMS] = {system.name: system for system in (*_DISTINCT, *_VAGUE, FOLDER)}
ASSIGNMENT_HEADING = "|".join(filter(None, (s.assignment_heading for s in SYSTEMS.values())))


def system_of_download(download: Download, lang: str, requested: str | None = None) -> LMS:
    """Return the one system that made a download, or raise InputError if that is unclear."""
    if requested:
        if not any(SYSTEMS[requested].uploads(download)):
            title = translate(lang, f"lms.{requested}.title")
            raise InputError(translate(lang, "lms.no_match", file=download.name, lms=title))
        return SYSTEMS[requested]
    found = [system for system in _DISTINCT if system.recognise(download) is Likeness.YES]
    for system in _VAGUE:
        if not found and (likeness := system.recognise(download)) is not Likeness.NO:
            found = [system] if likeness is Likeness.YES else [system, FOLDER]
    if len(found) > 1:
        counts = {s.name: len({upload.submitter for upload in s.uploads(download)}) for s in found}
        choices = [translate(lang, "lms.choice", name=n, count=c) for n, c in counts.items()]
        raise InputError(
            translate(lang, "lms.unclear", file=download.name, choices="".join(choices))
        )
    return found[0] if found else FOLDER


def system_of_table(table: Spreadsheet) -> LMS:
    """Return the system that made a roster or a gradebook file."""
    return next((s for s in SYSTEMS.values() if s.id_column(table) is not None), FOLDER)
