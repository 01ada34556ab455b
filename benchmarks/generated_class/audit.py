"""Grade a generated class, and compare every score with the truth."""

import csv
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import openpyxl
from nbgrader.api import Gradebook

from benchmarks.generated_class.lms_downloads import DUE, SECTIONS, Section, make_students
from benchmarks.generated_class.work import ACCIDENTS, NAME

Command = Callable[..., object]  # runs attn-course in a course folder, with arguments


@dataclass
class Audit:
    """Each student's exported score, and who was flagged or given a wrong one."""

    scores: dict[str, str] = field(default_factory=dict)
    flagged: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)


def audit_class(new_course: Path, folder: Path, size: int, seed: int, run: Command) -> Audit:
    """Split a class among the systems, each with its own copy of a new course, and grade it."""
    rng, accidents, audit = Random(seed), iter(ACCIDENTS), Audit()
    for pack in SECTIONS:
        course = _set_up(shutil.copytree(new_course, folder / pack.__name__ / "course"))
        # In a group, only one member's work is handed in, so the others' accidents would be lost.
        own = iter(()) if pack.__name__.endswith("groups") else accidents
        section = pack(course.parent, make_students(rng, size // len(SECTIONS), own))
        for arguments in section.gradings:
            run(course, "grade", NAME, *arguments)
        run(course, "export", NAME, "--into", section.gradebook)
        _compare(course, section, audit)
    return audit


def _set_up(course: Path) -> Path:
    settings = course / "course.toml"
    text = settings.read_text().replace('timezone = ""', 'timezone = "Asia/Tokyo"')
    settings.write_text(text.replace("seconds = 5", "seconds = 1"))
    with (course / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}", "attention-lab") as gradebook:
        gradebook.update_or_create_assignment(NAME, duedate=f"{DUE}+09:00")
    return course


def _compare(course: Path, section: Section, audit: Audit) -> None:
    with (course / "grades" / f"{NAME}.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["student"]: row for row in csv.DictReader(file) if row["status"] != "missing"}
    for student, exported in zip(section.students, _exported(course, section), strict=True):
        row, label = rows.pop(student.key, {}), f"{course.parent.name}: {student.key}"
        truth = "" if student.score is None else str(student.score)
        audit.scores[label] = exported
        accident = student.work.accident if student.work else "absent"
        if row.get("status") == "needs review":
            audit.flagged.append(f"{label} ({accident})")
        elif (row.get("score", ""), exported, bool(row)) != (truth, truth, bool(truth)):
            audit.wrong.append(f"{label} ({accident}): {truth!r}, not {exported!r}, {row}")
    audit.wrong += [f"{course.parent.name}: nobody is called {key}" for key in rows]


def _exported(course: Path, section: Section) -> list[str]:
    """Read the filled column, without the product's own reader."""
    path = course / "grades" / f"{NAME}-upload{section.gradebook.suffix}"
    if path.suffix == ".xlsx":
        rows = list(openpyxl.load_workbook(path).active.values)[1:-1]
    else:
        rows = list(csv.reader(path.read_text(section.encoding).splitlines()))
    cells = [row[rows[0].index(section.column)] for row in rows[-len(section.students) :]]
    return ["" if cell in (None, "") else f"{float(cell):g}" for cell in cells]
