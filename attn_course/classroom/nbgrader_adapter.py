"""nbgrader's gradebook, through its own models, with one transaction a submission."""

import logging
import os
import sysconfig
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Self
from unittest.mock import patch

import nbformat
from nbgrader import api, utils
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import text
from traitlets.config.loader import PyFileConfigLoader

from attn_course.classroom.assignment import Notebook, Paper
from attn_course.classroom.course import Course
from attn_course.errors import InputError


@dataclass(frozen=True)
class Mark:
    automatic: float | None
    by_hand: float | None
    extra: float
    flagged: bool

    @property
    def score(self) -> float:
        return (self.by_hand if self.by_hand is not None else self.automatic or 0) + self.extra

    @property
    def is_open(self) -> bool:
        return self.automatic is None and self.by_hand is None


@dataclass
class Standing:
    """All that the gradebook says of one submission."""

    marks: dict[str, Mark] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    time: datetime | None = None
    seconds_late: float = 0
    penalty: float = 0

    @property
    def score(self) -> float:
        return max(0, sum(mark.score for mark in self.marks.values()) - self.penalty)


def load_config(course: Course) -> Any:
    try:
        return PyFileConfigLoader("nbgrader_config.py", str(course.root)).load_config()
    except InputError:
        raise
    except Exception as error:  # it is the instructor's own code
        file = course.root / "nbgrader_config.py"
        raise InputError(course.t("course.settings", file=file, reason=repr(error))) from None


class Book:
    def __init__(self, course: Course, paper: Paper, config: Any = None) -> None:
        self._course, self._paper, self._config = course, paper, config or load_config(course)
        folders = CourseDirectory(config=self._config)
        # For a new gradebook nbgrader runs `alembic`, even if this environment is not activated.
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
        with patch.dict(os.environ, PATH=path):
            self._book = api.Gradebook(folders.db_url, folders.course_id)
        self._db = self._book.db()
        if folders.db_url.startswith("sqlite"):
            self._db.execute(text("PRAGMA busy_timeout = 30000"))  # formgrader may be writing

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._book.close()

    @cached_property
    def _notebook(self) -> Any:
        return self._book.find_notebook(self._paper.path.stem, self._paper.assignment)

    def has_notebook(self) -> bool:
        try:
            return bool(self._notebook)
        except api.MissingEntry:
            return False

    @property
    def due(self) -> datetime | None:
        due: datetime | None = self._notebook.assignment.duedate
        return due

    @cached_property
    def _ids(self) -> tuple[str, str, dict[str, tuple[str, str]]]:
        """Of the assignment, the notebook and its cells, since a commit expires the models."""
        cells = self._db.query(api.BaseCell.id, api.BaseCell.type, api.BaseCell.name)
        cells = cells.filter(api.BaseCell.notebook_id == self._notebook.id)
        return self._notebook.assignment_id, self._notebook.id, {i: (t, n) for i, t, n in cells}

    def _submitted(self) -> Any:
        work, whole = api.SubmittedNotebook, api.SubmittedAssignment
        query = self._db.query(whole.student_id, work.id).join(work, work.assignment_id == whole.id)
        return query.filter(work.notebook_id == self._ids[1])

    def students(self) -> set[str]:
        return {student for student, _ in self._submitted()}

    def record(self, student: str, lms_id: str, notebook: Notebook, changed: set[str]) -> None:
        """Marks given by hand stay. Those in `changed` are flagged for a second look."""
        found = self._submitted().filter(api.SubmittedAssignment.student_id == student).first()
        work_id = found[1] if found else self._add(student, lms_id)
        cells = {
            cell.metadata.nbgrader.get("grade_id"): cell
            for cell in nbformat.from_dict(notebook).cells  # type: ignore[no-untyped-call]
            if "nbgrader" in cell.metadata
        }
        for grade in self._rows(api.Grade, work_id, ("GradeCell", "TaskCell")):
            kind, name = self._ids[2][grade.cell_id]
            if kind == "GradeCell":
                grade.auto_score = utils.determine_grade(cells[name])[0]
            if grade.manual_score is None:
                grade.needs_manual_grade = grade.auto_score is None
            elif name in changed:
                grade.needs_manual_grade = True
        for comment in self._rows(api.Comment, work_id, ("SolutionCell", "TaskCell")):
            cell = cells[self._ids[2][comment.cell_id][1]]
            untouched = cell.metadata.nbgrader.get("checksum") == utils.compute_checksum(cell)
            comment.auto_comment = "No response." if untouched and not utils.is_task(cell) else None
        self._db.commit()

    def _add(self, student: str, lms_id: str) -> str:
        if not self._db.query(api.Student.id).filter_by(id=student).first():
            self._db.add(api.Student(id=student, lms_user_id=lms_id or None))
        whole, work = api.new_uuid(), api.new_uuid()
        self._db.add(
            api.SubmittedAssignment(id=whole, assignment_id=self._ids[0], student_id=student)
        )
        self._db.add(api.SubmittedNotebook(id=work, assignment_id=whole, notebook_id=self._ids[1]))
        return str(work)

    def _rows(self, model: Any, work_id: str, kinds: tuple[str, ...]) -> list[Any]:
        """One submission's grades or comments, with any that it lacks added."""
        rows: list[Any] = self._db.query(model).filter(model.notebook_id == work_id).all()
        lacking = {i for i, (kind, _) in self._ids[2].items() if kind in kinds}
        lacking -= {row.cell_id for row in rows}
        added = [model(id=api.new_uuid(), cell_id=cell, notebook_id=work_id) for cell in lacking]
        self._db.add_all(added)
        return rows + added

    def standings(self, times: dict[str, datetime | None]) -> dict[str, Standing]:
        """Also stores hand-in times, and works late penalties out afresh from today's marks."""
        by_work: dict[str, Standing] = defaultdict(Standing)
        names, grade, comment = self._ids[2], api.Grade, api.Comment
        scores = grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
        grades = self._db.query(grade.notebook_id, grade.cell_id, *scores)
        for work, cell, automatic, by_hand, extra, flagged in grades.filter(
            grade.cell_id.in_(names)
        ):
            by_work[work].marks[names[cell][1]] = Mark(automatic, by_hand, extra or 0, flagged)
        comments = self._db.query(comment.notebook_id, comment.cell_id, comment.manual_comment)
        for work, cell, said in comments.filter(comment.cell_id.in_(names)):
            if said:
                by_work[work].comments[names[cell][1]] = said

        rule = AssignLatePenalties(
            config=self._config, log=logging.Logger("quiet", logging.CRITICAL)
        )
        rule.init_plugin()
        whole, part, due = api.SubmittedAssignment, api.SubmittedNotebook, self.due
        columns = whole.id, whole.timestamp, whole.extension, part.late_submission_penalty
        standings = {}
        for student, work, key, time, extension, penalty in (
            self._submitted().add_columns(*columns).all()
        ):
            standing = standings[student] = by_work[work]
            standing.time = times.get(student) or time
            if due and standing.time:
                allowed = extension.total_seconds() if extension else 0
                standing.seconds_late = max(0, (standing.time - due).total_seconds() - allowed)
            if standing.seconds_late:
                score, late = standing.score, standing.seconds_late
                asked = rule.plugin_inst.late_submission_penalty(student, score, late)
                standing.penalty = min(max(asked or 0, 0), score)
            if standing.time != time:
                self._db.query(whole).filter_by(id=key).update({"timestamp": standing.time})
            if standing.penalty != (penalty or 0):
                change = {"late_submission_penalty": standing.penalty or None}
                self._db.query(part).filter_by(id=work).update(change)
        self._db.commit()
        return standings

    def follow_cells(self) -> None:
        """Let questions come and go after grading has begun, which nbgrader alone refuses."""
        if not self.has_notebook() or not self.students():
            return
        place = self._paper.path.stem, self._paper.assignment
        tests = {
            "GradeCell": utils.is_grade,
            "SolutionCell": utils.is_solution,
            "TaskCell": utils.is_task,
        }
        cells = nbformat.read(self._paper.path, 4).cells  # type: ignore[no-untyped-call]
        named = [cell for cell in cells if cell.metadata.get("nbgrader", {}).get("grade_id")]
        now = {
            (k, c.metadata.nbgrader.grade_id): c
            for k, is_kind in tests.items()
            for c in named
            if is_kind(c)
        }
        for cell in list(self._notebook._base_cells):
            if now.pop((cell.type, cell.name), None) is None:
                by_hand = [g.manual_score for g in cell.grades] + [
                    c.manual_comment for c in cell.comments
                ]
                if any(mark is not None for mark in by_hand):
                    raise InputError(self._course.t("release.has_marks", cell=cell.name))
                for row in (*cell.grades, *cell.comments, cell):
                    self._db.delete(row)
        kept = {
            cell.metadata.nbgrader.grade_id: cell
            for cell in named
            if utils.is_locked(cell) or any(is_kind(cell) for is_kind in tests.values())
        }
        for source in list(self._notebook.source_cells):
            if kept.pop(source.name, None) is None:
                self._db.delete(source)
        self._db.commit()
        for (kind, name), cell in now.items():  # nbgrader's SaveCells fills in the rest
            if kind == "SolutionCell":
                self._book.add_solution_cell(name, *place)
            else:
                add = self._book.add_grade_cell if kind == "GradeCell" else self._book.add_task_cell
                add(name, *place, max_score=cell.metadata.nbgrader.points, cell_type=cell.cell_type)
        for name, cell in kept.items():
            self._book.add_source_cell(name, *place, cell_type=cell.cell_type)
        del self._ids
        for _, work in self._submitted().all():
            self._rows(api.Grade, work, ("GradeCell", "TaskCell"))
            self._rows(api.Comment, work, ("SolutionCell", "TaskCell"))
        self._db.commit()
