"""The files in a zip or a folder. They are read on request, and never written by their names."""

import hashlib
import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from attn_course.errors import InputError
from attn_course.files.storage import digest
from attn_course.files.text import decode, detect_encoding
from attn_course.translation import translate

MAX_FILE_MB = 50
MAX_FILES = 20_000
MAX_ZIP_GB = 2
MAX_UNPACKED_GB = 4
_LITTER = re.compile(
    r"\.(?!\.$).*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|~\$.*|.*~|#.*#|Icon\r"
    r"|.*-checkpoint\.(ipynb|py)|.*\.(bak|swp|tmp|pyc)|.*Zone\.Identifier|site-packages",
    re.I | re.S,
)


@dataclass(frozen=True)
class ArchiveFile:
    """One file of a zip or a folder, with its path as `parts`."""

    parts: tuple[str, ...]
    size: int
    _read: Callable[[], bytes]

    @property
    def key(self) -> object:
        """What stays the same when the file's path is shortened."""
        return self._read

    def read(self, lang: str) -> bytes:
        """Return the file's bytes, or raise InputError if it is too large or damaged."""
        name = self.parts[-1]
        if self.size > MAX_FILE_MB * 2**20:
            raise InputError(translate(lang, "files.too_large", file=name, limit=MAX_FILE_MB))
        try:
            return self._read()
        except Exception as error:  # each compression method fails in a way of its own
            raise InputError(translate(lang, "files.unreadable", file=name, reason=error)) from None


@dataclass(frozen=True)
class Stamp:
    """A hash of a download, and the time at which it was saved."""

    digest: str
    modified: float


@contextmanager
def open_source(path: Path, lang: str) -> Iterator[list[ArchiveFile]]:
    """Open a zip, a folder or a single notebook, and list its files without the litter."""
    if path.is_dir():
        yield _within_limits(_walk(path), path.name, lang)
    elif not path.is_file():
        raise InputError(translate(lang, "intake.no_source", file=path))
    elif path.suffix.lower() in (".ipynb", ".py"):
        yield [ArchiveFile((_tidy(path.name),), path.stat().st_size, path.read_bytes)]
    elif path.stat().st_size > MAX_ZIP_GB * 2**30:
        raise InputError(translate(lang, "intake.too_large", file=path.name, limit=MAX_ZIP_GB))
    else:
        with path.open("rb") as file:
            yield _unzip(file, path.name, lang)


def stamp_of(path: Path) -> Stamp:
    """Return what tells a download from earlier and later ones."""
    if path.is_file():
        with path.open("rb") as file:
            return Stamp(hashlib.file_digest(file, "sha256").hexdigest()[:16], path.stat().st_mtime)
    times = [
        own.lstat().st_mtime for own in (path, *sorted(path.glob("*")), *sorted(path.glob("*/*")))
    ]
    return Stamp(digest(times)[:16], max(times))


def inside(entry: ArchiveFile, lang: str) -> list[ArchiveFile]:
    """List the files of a zip that a student handed in."""
    return _unzip(io.BytesIO(entry.read(lang)), entry.parts[-1], lang)


def _unzip(file: io.BufferedIOBase, name: str, lang: str) -> list[ArchiveFile]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        raise InputError(translate(lang, "intake.not_a_zip", file=name)) from None
    # A name without the UTF-8 flag is in the encoding of whichever system made the zip.
    raw = {
        i: i.orig_filename.encode("cp437") for i in archive.infolist() if not i.flag_bits & 0x800
    }
    words = {word for name in raw.values() for word in name.split(b"/") if not word.isascii()}
    encoding = detect_encoding(b"\n".join(sorted(words)), ("utf-8", "cp932", "cp437")) or "cp437"

    def read(info: zipfile.ZipInfo) -> bytes:
        with archive.open(info) as member:
            return member.read(info.file_size)  # no more than it declared

    def entries() -> Iterator[ArchiveFile]:
        for info in archive.infolist():
            path = raw[info].decode(encoding, "replace") if info in raw else info.orig_filename
            parts = tuple(part for part in re.split(r"[/\\]", _tidy(path)) if part.strip("."))
            if parts and not path.endswith(("/", "\\")):
                yield ArchiveFile(parts, info.file_size, partial(read, info))

    return _within_limits(entries(), name, lang)


def _walk(top: Path) -> Iterator[ArchiveFile]:
    def read(path: Path) -> bytes:
        if path.is_symlink() or not path.is_file():  # a link could lead to the solutions
            raise OSError("not an ordinary file")
        return path.read_bytes()

    def fail(error: OSError) -> None:
        raise error

    for folder, folders, files in os.walk(top, onerror=fail):
        folders[:] = sorted(name for name in folders if not _LITTER.fullmatch(name))
        links = [name for name in folders if Path(folder, name).is_symlink()]
        for path in (Path(folder, name) for name in sorted(files + links)):
            names = (decode(os.fsencode(part)) for part in path.relative_to(top).parts)
            yield ArchiveFile(tuple(map(_tidy, names)), path.lstat().st_size, partial(read, path))


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores が as か and a mark


def _within_limits(entries: Iterator[ArchiveFile], name: str, lang: str) -> list[ArchiveFile]:
    kept, total = [], 0
    for count, entry in enumerate(entries, start=1):
        total += entry.size
        if count > MAX_FILES:
            raise InputError(translate(lang, "intake.too_many", file=name, limit=MAX_FILES))
        if total > MAX_UNPACKED_GB * 2**30:
            raise InputError(translate(lang, "intake.too_large", file=name, limit=MAX_UNPACKED_GB))
        if not any(map(_LITTER.fullmatch, entry.parts)):
            kept.append(entry)
    return kept
