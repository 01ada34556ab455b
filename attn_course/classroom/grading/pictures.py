"""Pictures pasted into written answers, drawn again so that only their pixels reach a page."""

import base64
import io
import json
import re
import warnings
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from attn_course.files.storage import contents, digest
from attn_course.runner.student_file import Cell
from attn_course.translation import translate

MAX_PICTURES = 10  # in one notebook
MAX_MB = 10
MAX_MEGAPIXELS = 16
MAX_SIDE = 1600  # a larger picture is scaled down
MAX_PNG_BYTES = 500_000  # a larger one becomes a JPEG
MARK = re.compile(r"\[image ([0-9a-f]{12})\]")  # stands for a picture in an answer's text
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")
_ADDRESS = r"(?:attachment:|data:image/)"
_PASTED = re.compile(
    rf"""!\[[^\]\n]{{0,200}}\]\(<?({_ADDRESS}(?:[^()<>"\n]|\(\w*\))*+)[^)\n]{{0,200}}\)"""
    rf"""|<img\b[^<>]{{0,200}}?src=["']?({_ADDRESS}[^"'<>]*+)[^<>]{{0,200}}>"""
    r"""|(data:image/[\w+.-]{1,20};base64,[\w+/=]*)"""
)
_TAG = re.compile(r'<img alt="([0-9a-f]{12})" src="(data:image/(?:png|jpeg);base64,[\w+/=]+)"')


class Pictures:
    """Collects the pictures in one notebook's text."""

    def __init__(self, lang: str) -> None:
        self.found: dict[str, str] = {}  # a data: URI for each mark's id
        self.left_out = translate(lang, "pictures.left_out")  # stands for any other picture
        self.limits = translate(
            lang, "pictures.limits", count=MAX_PICTURES, mb=MAX_MB, pixels=MAX_MEGAPIXELS
        )
        self._marks: dict[str, str] = {}  # by the picture's data as it came

    def with_marks(self, cell: Cell, handed_out: Container[str]) -> str:
        """Return a cell's text with a mark for each picture, except in lines `handed_out`."""
        attachments = dict(cell.attachments)

        def mark(match: re.Match[str]) -> str:
            address = (match[1] or match[2] or match[3]).strip()
            if address.startswith("data:"):
                return self._mark(address.partition(",")[2])
            name = address.removeprefix("attachment:")
            return self._mark(attachments.get(name) or attachments.get(unquote(name), ""))

        lines = cell.source.split("\n")
        lines = [n if n.strip() in handed_out else _PASTED.sub(mark, n) for n in lines]
        # A picture may also be attached in a way that the text does not show.
        addresses = (m[1] or m[2] or "" for m in _PASTED.finditer(cell.source))
        linked = {unquote(address.strip().removeprefix("attachment:")) for address in addresses}
        lines += [
            self._mark(data) for name, data in cell.attachments if unquote(name) not in linked
        ]
        return "\n".join(lines)

    def _mark(self, data: str) -> str:
        if data not in self._marks:
            uri = _redrawn(data) if len(self._marks) < MAX_PICTURES else None
            if uri:
                name = digest([data])[:12]
                self.found[name], self._marks[data] = uri, f"[image {name}]"
            else:
                self._marks[data] = self.left_out
        return self._marks[data]


def with_pictures(text: str, pictures: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Yield an answer as pieces of text, each with the id and URI of any picture that follows.

    A picture is shown once, at its first mark.
    """
    unshown, start = dict(pictures), 0
    for mark in MARK.finditer(text):
        if mark[1] in unshown:
            yield text[start : mark.start()], mark[1], unshown.pop(mark[1])
            start = mark.end()
    yield text[start:], "", ""


def as_tag(name: str, uri: str) -> str:
    """Return the HTML that shows a picture in an autograded notebook."""
    return f'<img alt="{name}" src="{uri}" style="max-width: 100%; display: block">'


def stored_pictures(folder: Path) -> dict[str, str]:
    """Return the pictures in a student's autograded notebooks, by their marks' ids."""
    found: dict[str, str] = {}
    for path in contents(folder):
        if path.suffix == ".ipynb":
            for cell in json.loads(path.read_bytes())["cells"]:
                if cell["cell_type"] == "markdown":
                    found.update(_TAG.findall("".join(cell["source"])))
    return found


def _redrawn(data: str) -> str | None:
    """Return a picture as a new PNG or JPEG in a data: URI, or None if it is unfit."""
    from PIL import Image, ImageOps  # few submissions need it

    if len(data) > MAX_MB * 2**20 * 4 // 3:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            original = Image.open(io.BytesIO(base64.b64decode(data)), formats=_FORMATS)
            original.draft("RGB", (MAX_SIDE // 2, MAX_SIDE // 2))  # a photo is read at a fraction
            if original.width * original.height > MAX_MEGAPIXELS * 10**6:
                return None
            original.thumbnail((MAX_SIDE, MAX_SIDE))
            upright = ImageOps.exif_transpose(original).convert("RGBA")
    except Exception:  # Pillow's decoders raise many kinds on a damaged file
        return None
    picture = Image.new("RGB", upright.size, "white")  # black ink must show on a dark page too
    picture.paste(upright, mask=upright)
    for kind in ("png", "jpeg"):
        picture.save(saved := io.BytesIO(), kind)
        if saved.tell() <= MAX_PNG_BYTES:
            break
    return f"data:image/{kind};base64,{base64.b64encode(saved.getvalue()).decode()}"
