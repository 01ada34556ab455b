"""What `release` decided about an assignment: how each notebook is graded, and with which files."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from attn_course.classroom.course import Course
from attn_course.files.storage import digest, save


@dataclass(frozen=True)
class NotebookPlan:
    """How one notebook is graded."""

    in_order: str = ""  # why its tests run in the student's process; empty if they do not
    cause: str = ""  # the cell that shows it
    outside: list[str] = field(default_factory=list)  # tests that never enter that process
    processes: bool = False  # its cells start other programs
    seconds: float = 0  # for one cell, if nbgrader's configuration says
    usual_repairs: list[str] = field(default_factory=list)  # that even the model answer gets
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    """An assignment's plan, as records/ASSIGNMENT/plan.json holds it."""

    source: str = ""  # the digest of the source that it was made for
    files: list[str] = field(default_factory=list)  # handed out beside the notebooks
    withheld: dict[str, str] = field(default_factory=dict)  # the other files, and why
    rewritten: list[str] = field(default_factory=list)  # handed out, though the model writes them
    editable: list[str] = field(default_factory=list)  # a student's own copy replaces these
    notebooks: dict[str, NotebookPlan] = field(default_factory=dict)
    cells: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # with AUTOTEST expanded


def source_digest(course: Course, assignment: str) -> str:
    """Return a hash of an assignment's source folder, and of the course's AUTOTEST templates."""
    return digest([course.source(assignment), *course.root.glob("autotests.yml")])


def plan_path(course: Course, assignment: str) -> Path:
    """Return where an assignment's plan is stored."""
    return course.records(assignment) / "plan.json"


def stored_plan(course: Course, assignment: str) -> Plan:
    """Return the stored plan, or an empty one if it is missing or damaged and must be remade."""
    try:
        fields = json.loads(plan_path(course, assignment).read_bytes())
        notebooks = {name: NotebookPlan(**plan) for name, plan in fields["notebooks"].items()}
        return Plan(**fields | {"notebooks": notebooks})
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return Plan()


def store_plan(course: Course, assignment: str, plan: Plan) -> None:
    """Keep a plan for grading."""
    save(plan_path(course, assignment), json.dumps(asdict(plan)))
