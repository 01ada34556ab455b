"""A page's words: prose in text/LANG/PAGE.md, and short labels in PAGE.toml.

The values that fill a message are numbers or the project's own words, never a visitor's.
"""

from functools import cache
from pathlib import Path

from attn_course.translation import Translator, course_messages, read_messages

FOLDER = Path(__file__).parents[1] / "text"


@cache
def page_messages(lang: str, page: str) -> dict[str, str]:
    """Return the messages in one page's own files."""
    return read_messages(sorted((FOLDER / lang).glob(f"{page}.*")))


@cache
def translator(lang: str, page: str = "common") -> Translator:
    """Return a translator for a page's own messages, the shared ones and the catalogue's."""
    shared = course_messages(lang, "catalog") | page_messages(lang, "common")
    return Translator(lang, shared | page_messages(lang, page))
