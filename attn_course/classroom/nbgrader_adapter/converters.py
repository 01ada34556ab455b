"""nbgrader's converters and configuration, as a course needs them."""

import contextlib
import glob
import io
import json
import logging
import re
import shutil
import tempfile
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import nbformat
from nbclient.exceptions import CellExecutionError
from nbgrader import utils
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import IncludeHeaderFooter, InstantiateTests
from sqlalchemy import URL
from traitlets.config.loader import PyFileConfigLoader

from attn_course.classroom.course import Course
from attn_course.classroom.time_parsing import parse_time
from attn_course.errors import InputError
from attn_course.files.text import decode

_LITERAL_ROOTS: set[str] = set()  # courses whose paths hold a glob's special signs


def load_config(course: Course) -> Any:
    """Run the course's nbgrader_config.py, and return its settings."""
    try:
        return PyFileConfigLoader("nbgrader_config.py", str(course.root)).load_config()
    except InputError:
        raise
    except Exception as error:  # it is the instructor's own code
        file = course.root / "nbgrader_config.py"
        raise InputError(course.t("course.settings", file=file, reason=repr(error))) from None


def correct_due_dates(course: Course) -> None:
    """Make nbgrader read a due date's zone rightly, in its commands and in formgrader.

    By itself it takes +0900 for 900 seconds, and ignores +09:00 and JST.
    """

    def parse_utc(time: datetime | str | None) -> datetime | None:
        if isinstance(time, str):
            try:
                time = parse_time(time, zone=course.timezone, needs_clock=False)
            except ValueError:
                raise InputError(course.t("course.bad_due_date", value=time)) from None
        return time.astimezone(UTC).replace(tzinfo=None) if time and time.tzinfo else time

    utils.parse_utc = parse_utc


def allow_any_path(config: Any, root: Path) -> None:
    """Keep nbgrader from reading a course's path as a glob pattern, or as part of a URL."""
    url = URL.create("sqlite", database=str(root / "gradebook.db"))
    if re.search("[%?]", str(root)):
        config.CourseDirectory.db_url = url.render_as_string()
    if glob.escape(str(root)) != str(root):
        _LITERAL_ROOTS.add(str(root))
        for name in ("apps.api", "converters.base", "utils"):
            vars(import_module(f"nbgrader.{name}"))["glob"] = SimpleNamespace(glob=_glob)


def _glob(pattern: str) -> list[str]:
    root = max(filter(pattern.startswith, _LITERAL_ROOTS), key=len, default="")
    return glob.glob(glob.escape(root) + pattern.removeprefix(root))  # noqa: PTH207


def source_files(folder: Path, config: Any) -> list[str]:
    """List the files that nbgrader copies from a source folder, besides the notebooks."""
    ignored = [*CourseDirectory(config=config).ignore, "*.ipynb"]
    found = utils.find_all_files(str(folder), ignored)
    return sorted(Path(file).relative_to(folder).as_posix() for file in found)


def editable_files(assignment: str, config: Any) -> list[str]:
    """List the handed-out files of which nbgrader's configuration keeps a student's copy."""
    listed = config.Autograde.get("exclude_overwriting", {})
    return list(listed.get(assignment, [])) if isinstance(listed, dict) else []


def cell_timeout(config: Any) -> float:
    """Return the seconds that nbgrader's configuration allows a cell, or 0 if it does not say."""
    seconds = config.Execute.get("timeout", config.ExecutePreprocessor.get("timeout", 0))
    return 3600 if seconds is None or seconds < 0 else seconds


def full_cells(course: Course, path: Path, config: Any) -> tuple[list[dict[str, Any]], list[str]]:
    """Return a source's cells with header, footer and AUTOTEST's code, and the tests expanded."""
    quiet = {"config": config, "log": logging.Logger("quiet", logging.CRITICAL)}
    try:
        nb = nbformat.v4.to_notebook(json.loads(decode(path.read_bytes())))  # type: ignore[no-untyped-call]
        with contextlib.chdir(course.root):
            IncludeHeaderFooter(**quiet).preprocess(nb, {})
            before = [cell.source for cell in nb.cells]
            _expand_autotests(nb, path.parent, InstantiateTests(**quiet))
    except Exception as error:  # nbgrader raises plain ones too
        reason = (
            f"{error.ename}: {error.evalue}"
            if isinstance(error, CellExecutionError)
            else repr(error)
        )
        raise InputError(course.t("release.nbgrader", name=path.name, reason=reason)) from None
    expanded = [
        cell.metadata.nbgrader.grade_id
        for cell, source in zip(nb.cells, before, strict=True)
        if cell.source != source and utils.is_grade(cell)
    ]
    kept = ("cell_type", "source", "metadata", "id")
    return [{key: cell[key] for key in kept if key in cell} for cell in nb.cells], expanded


def _expand_autotests(nb: Any, folder: Path, step: Any) -> None:
    """Expand AUTOTEST lines, in a copy of the folder, since the model answers may write files."""
    if any(
        cell.cell_type == "code" and step.autotest_delimiter in cell.source for cell in nb.cells
    ):
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(folder, copy, dirs_exist_ok=True)
            try:
                step.preprocess(nb, {"metadata": {"path": copy}})
            finally:
                if step.kc:  # after an error nbgrader leaves its kernel running
                    step.kc.shutdown()


def generate_assignment(config: Any) -> str | None:
    """Run nbgrader's generate_assignment, and return the reason if it fails."""
    output, log = io.StringIO(), logging.Logger("release", logging.ERROR)
    log.addHandler(logging.StreamHandler(output))
    try:
        GenerateAssignment(CourseDirectory(config=config), config=config, log=log).start()
    except NbGraderException:  # the cause is only in its log
        lines = output.getvalue().splitlines()
        errors = [line.partition(": ")[2] for line in lines if "Error: " in line]
        return errors[-1] if errors else "\n".join(lines[-5:])
    return None
