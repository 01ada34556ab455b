"""The style sheets, scripts and icons in attn_app/static."""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "static"


@cache
def read_static(name: str) -> str:
    """Return the text of one static file."""
    return (FOLDER / name).read_text("utf-8")
