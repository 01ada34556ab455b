"""An assignment as the grader sees it: the released notebook, with its tests put back."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from attn_course.catalog import ASSIGNMENTS
from attn_course.classroom.course import Course
from attn_course.errors import InputError
from attn_course.files.storage import contents
from attn_course.files.text import decode
from attn_course.runner.program import Statement, make_program
from attn_course.runner.student_file import Cell
from attn_course.translation import LANGUAGES

Notebook = dict[str, Any]


@dataclass(frozen=True)
class Part:
    """One cell."""

    role: str  # text, given, picture, answer, test, written or task
    source: str
    grade_id: str | None
    id: str | None
    points: float | None
    is_code: bool

    @cached_property
    def statements(self) -> list[Statement]:
        return make_program([Cell("code", self.source)], "en", self.grade_id or "given").statements

    @cached_property
    def binds(self) -> frozenset[str]:
        return frozenset(name for statement in self.statements for name in statement.binds)


@dataclass(frozen=True)
class Paper:
    assignment: str
    path: Path  # of the source notebook
    parts: list[Part]  # with the solutions and hidden tests
    release: Notebook
    editions: list[list[Part]]  # as handed out; the course's own comes first

    @property
    def files(self) -> tuple[Path, ...]:
        """Data and modules that are handed out beside the notebook."""
        return tuple(path for path in contents(self.path.parent) if path.suffix != ".ipynb")

    @cached_property
    def wanted(self) -> frozenset[str]:
        """The names that the answers define."""
        own = [s for part in self.parts if part.role == "answer" for s in part.statements]
        return frozenset(name for s in own if not is_import(s) for name in s.binds)


def is_import(statement: Statement) -> bool:
    return statement.source.startswith(("import ", "from "))


def source_path(course: Course, assignment: str) -> Path:
    found = [path for path in contents(course.source(assignment)) if path.suffix == ".ipynb"]
    if len(found) != 1:
        names = ", ".join(path.name for path in found)
        raise InputError(course.t("course.one_notebook", name=assignment, names=names))
    return found[0]


def load_paper(course: Course, assignment: str, released: bool = True) -> Paper:
    """Before the release, the source stands in for it."""
    path = source_path(course, assignment)
    try:
        source = _read(path)
        release = _read(course.release(assignment) / path.name) if released else source
        parts, editions = parts_of(source), [parts_of(release)]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(course.t("course.bad_source", file=path, reason=error)) from None
    if assignment in ASSIGNMENTS:
        editions += [_edition(assignment, lang) for lang in LANGUAGES]
    return Paper(assignment, path, parts, release, editions)


@lru_cache(maxsize=32)
def _edition(assignment: str, lang: str) -> list[Part]:
    return parts_of(_read(ASSIGNMENTS[assignment].student_notebook(lang)))


def _read(path: Path) -> Notebook:
    notebook: Notebook = json.loads(decode(path.read_bytes())[0].lstrip("\ufeff"))
    return notebook


def parts_of(notebook: Notebook) -> list[Part]:
    parts = []
    for cell in notebook["cells"]:
        marks, is_code = cell["metadata"].get("nbgrader", {}), cell["cell_type"] == "code"
        grade_id = marks.get("grade_id") or None
        if marks.get("solution"):
            role = "answer" if is_code else "written"
        elif marks.get("task") or marks.get("grade"):
            role = "test" if is_code and marks.get("grade") else "task"
        elif is_code:
            role = "picture" if (grade_id or "").startswith("picture-") else "given"
        else:
            role = "text"
        points = float(marks["points"]) if marks.get("grade") or marks.get("task") else None
        parts.append(Part(role, "".join(cell["source"]), grade_id, cell.get("id"), points, is_code))
    return parts
