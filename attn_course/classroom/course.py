"""A course folder: its settings, and where things are in it."""

import os
import secrets
import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from attn_course.catalog import ASSIGNMENTS, ROOT
from attn_course.errors import InputError
from attn_course.files.text import decode
from attn_course.translation import LANGUAGES, translate

FORMAT = 1
SETTINGS = "course.toml"
MAX_SECONDS = 600
_TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Course:
    """A course folder, with the settings of its course.toml."""

    root: Path
    lang: str
    seed: int
    seconds: float = 5
    timezone: str = ""
    dashboard: str = ""

    @classmethod
    def find(cls, start: Path, lang: str) -> Self:
        """Open the course that a folder is in."""
        for folder in (start, *start.parents):
            if (folder / SETTINGS).is_file():
                return cls.open(folder)
        raise InputError(translate(lang, "course.not_here", folder=start))

    @classmethod
    def open(cls, root: Path) -> Self:
        """Read and check a course's settings."""
        path = root / SETTINGS
        try:
            given = tomllib.loads(decode(path.read_bytes()))
            lang = given["lang"]
            if lang not in LANGUAGES:
                raise ValueError(f"lang = {lang!r}")
            if given["format"] > FORMAT:
                raise InputError(
                    translate(lang, "course.newer", found=given["format"], known=FORMAT)
                )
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
            raise InputError(translate("en", "course.settings", file=path, reason=error)) from None

    @classmethod
    def create(cls, root: Path, lang: str) -> Self:
        """Make a new course with a secret seed and every built-in assignment."""
        ours = (SETTINGS, "nbgrader_config.py", "solutions", "exercises", "gradebook.db")
        if taken := [root / name for name in ours if os.path.lexists(root / name)]:
            raise InputError(translate(lang, "course.exists", file=taken[0]))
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

    def assignment(self, requested_name: str) -> str:
        """Return the name of the assignment that was asked for, by name or by path."""
        names = sorted({path.parent.name for path in self.root.glob("solutions/[!.]*/*.ipynb")})
        if (name := Path(requested_name).name) not in names:
            raise InputError(
                self.t("course.no_assignment", name=requested_name, names=", ".join(names))
            )
        return name

    def source(self, assignment: str) -> Path:
        """Return the folder of an assignment's source notebook."""
        return self.root / "solutions" / assignment

    def release(self, assignment: str) -> Path:
        """Return the folder that students get."""
        return self.root / "exercises" / assignment

    def folder(self, step: str, student: str, assignment: str) -> Path:
        """Return a student's folder in submitted, autograded or feedback."""
        return self.root / step / student / assignment

    def records(self, assignment: str) -> Path:
        """Return the folder of an assignment's records."""
        return self.root / "records" / assignment

    def t(self, key: str, /, **values: object) -> str:
        """Return a message in the course's language."""
        return translate(self.lang, key, **values)


def first_few(names: list[str], count: int = 10) -> str:
    """Join the first names of a list, with an ellipsis if there are more."""
    return ", ".join([*names[:count], "…"] if len(names) > count else names)
