"""A course folder: its settings, and where things are in it."""

import hashlib
import os
import secrets
import shutil
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from attn_course.catalog import ASSIGNMENTS, ROOT
from attn_course.encodings import decode
from attn_course.errors import Refusal
from attn_course.language import LANGUAGES, say

FORMAT = 1
SETTINGS = "course.toml"
MAX_SECONDS = 600
_TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Course:
    root: Path
    lang: str
    seed: int
    seconds: float = 5
    timezone: str = ""
    dashboard: str = ""

    @classmethod
    def find(cls, start: Path, lang: str) -> Self:
        for folder in (start, *start.parents):
            if (folder / SETTINGS).is_file():
                return cls.open(folder)
        raise Refusal(say(lang, "course.not_here", folder=start))

    @classmethod
    def open(cls, root: Path) -> Self:
        path = root / SETTINGS
        try:
            given = tomllib.loads(decode(path.read_bytes())[0].lstrip("\ufeff"))
            lang = given["lang"]
            if lang not in LANGUAGES:
                raise ValueError(f"lang = {lang!r}")
            if given["format"] > FORMAT:
                raise Refusal(say(lang, "course.newer", found=given["format"], known=FORMAT))
            seconds = given.get("seconds", cls.seconds)
            if not 0 < seconds <= MAX_SECONDS:
                raise ValueError(f"0 < seconds <= {MAX_SECONDS}")
            if timezone := given.get("timezone", ""):
                ZoneInfo(timezone)
            dashboard = str(given.get("dashboard", "")).rstrip("/")
            if dashboard and not dashboard.startswith(("http://", "https://")):
                raise ValueError('dashboard = "https://…"')
            return cls(root.resolve(), lang, int(given["seed"], 16), seconds, timezone, dashboard)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise Refusal(say("en", "course.settings", file=path, reason=error)) from None

    @classmethod
    def create(cls, root: Path, lang: str) -> Self:
        ours = (SETTINGS, "nbgrader_config.py", "solutions", "exercises", "gradebook.db")
        if taken := [root / name for name in ours if os.path.lexists(root / name)]:
            raise Refusal(say(lang, "course.exists", file=taken[0]))
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings = (_TEMPLATES / SETTINGS).read_text("utf-8")
        settings = settings.format(format=FORMAT, lang=lang, seed=secrets.token_hex(16))
        (root / SETTINGS).touch(mode=0o600)
        (root / SETTINGS).write_text(settings, "utf-8")
        shutil.copyfile(_TEMPLATES / "nbgrader_config.txt", root / "nbgrader_config.py")
        course = cls.open(root)
        for name in ASSIGNMENTS:
            course.adopt(name)
        return course

    def adopt(self, assignment: str) -> None:
        """Copy in one of the project's assignments, unless the course has its own."""
        if assignment in ASSIGNMENTS and not self.source(assignment).exists():
            shutil.copytree(ROOT / "solutions" / self.lang / assignment, self.source(assignment))

    def assignment(self, wish: str) -> str:
        names = sorted({path.parent.name for path in self.root.glob("solutions/[!.]*/*.ipynb")})
        if (name := Path(wish).name) not in names:
            raise Refusal(self.say("course.no_assignment", name=wish, names=", ".join(names)))
        return name

    def source(self, assignment: str) -> Path:
        return self.root / "solutions" / assignment

    def release(self, assignment: str) -> Path:
        return self.root / "exercises" / assignment

    def folder(self, step: str, student: str, assignment: str) -> Path:
        """`step` is nbgrader's: submitted, autograded or feedback."""
        return self.root / step / student / assignment

    def records(self, assignment: str) -> Path:
        return self.root / "records" / assignment

    def say(self, key: str, /, **values: object) -> str:
        return say(self.lang, key, **values)


def save(path: Path, content: bytes | str) -> None:
    """All or nothing, so that a kill never leaves half a file."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(data)
    draft.replace(path)


def some(names: list[str]) -> str:
    return ", ".join(names[:10]) + ", …" * (len(names) > 10)


def contents(folder: Path) -> list[Path]:
    """What is directly in a folder, less what editors and Python leave behind."""
    return sorted(path for path in folder.glob("[!.]*") if path.name != "__pycache__")


def digest(parts: Iterable[object]) -> str:
    """Of texts, bytes, and the names and contents of files and folders."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            inner = [*contents(part)] if part.is_dir() else [part.read_bytes()]
            part = part.name + digest(inner)
        data = part if isinstance(part, bytes) else str(part).encode(errors="replace")
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()
