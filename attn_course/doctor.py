"""`attn-course doctor`: say whether this machine can grade, by grading two submissions."""

import contextlib
import dataclasses
import io
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import datetime
from importlib import metadata
from pathlib import Path
from types import ModuleType
from zoneinfo import ZoneInfo

from attn_core import __version__
from attn_course.catalog import ASSIGNMENTS, ROOT
from attn_course.classroom.course import SETTINGS, Course
from attn_course.errors import GraderFault, InputError
from attn_course.judge.exercises import automatic_points
from attn_course.runner import sandbox
from attn_course.runner.worker_client import WorkerLimits
from attn_course.translation import translate

LIBRARIES = ("numpy", "nbgrader", "nbconvert", "sqlalchemy")
LOW_SPACE_MB = 500
_TRIAL = ASSIGNMENTS["01_softmax"]


def diagnose(lang: str | None, default_lang: str, load_commands: Callable[[], ModuleType]) -> int:
    """Print what grading depends on. Return 0 if a right and a blank answer get their scores."""
    course = None
    if any((folder / SETTINGS).is_file() for folder in (Path.cwd(), *Path.cwd().parents)):
        try:
            course = Course.find(Path.cwd(), default_lang)
        except InputError as error:
            print(error)
            return 1
    lang = lang or (course.lang if course else default_lang)
    try:
        for line in _facts(course, lang):
            print(line, flush=True)
        is_healthy = _grade_trial(course, lang, load_commands())
    except (GraderFault, InputError, OSError) as error:
        print(error.describe(lang) if isinstance(error, GraderFault) else error)
        is_healthy = False
    print(translate(lang, "doctor.works" if is_healthy else "doctor.fails"))
    return 0 if is_healthy else 1


def _facts(course: Course | None, lang: str) -> Iterator[str]:
    def say(key: str, **values: object) -> str:
        return translate(lang, f"doctor.{key}", **values)

    versions = [f"Attention Lab {__version__}", f"Python {platform.python_version()}"]
    for name in LIBRARIES:
        try:
            versions.append(f"{name} {metadata.version(name)}")
        except metadata.PackageNotFoundError:
            versions.append(say("not_installed", name=name))
    yield say("versions", versions=", ".join(versions), system=platform.platform())
    yield say("course", folder=course.root) if course else say("no_course")
    yield say("sandbox") if sandbox.available() else sandbox.warning(lang)
    if sys.platform == "linux":
        yield say("memory", gb=WorkerLimits.memory // 2**30)
    else:
        yield say("no_memory_limit")
    for folder in (tempfile.gettempdir(), course.root if course else Path.cwd()):
        free = shutil.disk_usage(folder).free // 2**20
        yield say("low_space" if free < LOW_SPACE_MB else "space", folder=folder, mb=free)
    zone = course.timezone if course else ""
    now = datetime.now().astimezone(ZoneInfo(zone) if zone else None)
    yield say(
        "course_zone" if zone else "system_zone", zone=zone, now=f"{now:%Y-%m-%d %H:%M %Z (%z)}"
    )


def _grade_trial(real: Course | None, lang: str, commands: ModuleType) -> bool:
    """Grade a right and a blank answer in a temporary course, and check their scores."""
    works = {
        "right": ROOT / "solutions" / lang / _TRIAL.name / _TRIAL.notebook,
        "blank": _TRIAL.student_notebook(lang),
    }
    with (
        tempfile.TemporaryDirectory(prefix="attn-doctor-") as folder,
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        course = Course.create(Path(folder, "course"), lang)
        if real:
            course = dataclasses.replace(course, seconds=real.seconds, timezone=real.timezone)
        (inbox := Path(folder, "inbox")).mkdir()
        for student, path in works.items():
            shutil.copyfile(path, inbox / f"{student}.ipynb")
        _, rows = commands.grade(course, _TRIAL.name, commands.Inputs(inbox), jobs=1)

    expected, scores = {"right": automatic_points(_TRIAL), "blank": 0}, {}
    for row in sorted(rows, key=lambda row: row.record.student, reverse=True):
        student = row.record.student
        scores[student] = row.result.score if row.result else None
        found = f"{row.result.score:g}" if row.result else row.notes[0]
        print(translate(lang, f"doctor.{student}", expected=expected[student], found=found))
    return scores == expected
