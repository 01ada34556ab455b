"""An assignment's scores and comments in nbgrader's gradebook, through its models."""

import logging
import math
import os
import sysconfig
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from typing import Any, Self

import nbformat
from nbgrader import api, utils
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import text
from sqlalchemy.exc import DatabaseError as DatabaseError

from attn_course.classroom.assignment import AssignmentNotebook, CourseAssignment, Notebook
from attn_course.classroom.course import Course
from attn_course.classroom.nbgrader_adapter.converters import load_config
from attn_course.classroom.plan import Plan
from attn_course.classroom.records import Record
from attn_course.errors import InputError
from attn_course.runner.environment import environment_variables


@dataclass(frozen=True)
class CellGrade:
    """One cell's scores in the gradebook."""

    auto_score: float | None
    manual_score: float | None
    extra: float
    flagged: bool
    points: float = math.inf  # what the cell is worth now

    @property
    def score(self) -> float:
        """The points that count: a manual score overrides the automatic one."""
        given = self.manual_score if self.manual_score is not None else self.auto_score or 0
        return min(given, self.points) + self.extra

    @property
    def is_open(self) -> bool:
        """Whether the cell still waits for a person's mark."""
        return self.auto_score is None and self.manual_score is None


@dataclass
class SubmissionScore:
    """All that the gradebook says of one submission."""

    marks: dict[str, CellGrade] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    time: datetime | None = None
    seconds_late: float = 0
    penalty: float = 0

    @property
    def score(self) -> float:
        """The total, less any late penalty."""
        return max(0, sum(mark.score for mark in self.marks.values()) - self.penalty)


class Gradebook:
    """One assignment's part of nbgrader's gradebook."""

    def __init__(self, course: Course, assignment: CourseAssignment, config: Any = None) -> None:
        self._course, self._assignment, config = course, assignment, config or load_config(course)
        folders = CourseDirectory(config=config)
        # For a new gradebook nbgrader runs `alembic`, even if this environment is not activated.
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
        with environment_variables(PATH=path):
            self._gradebook = api.Gradebook(folders.db_url, folders.course_id)
        if folders.db_url.startswith("sqlite"):  # formgrader may be writing
            self._gradebook.db.execute(text("PRAGMA busy_timeout = 30000"))
        self._parts = {
            notebook.path: _NotebookGrades(course, notebook, self._gradebook, config)
            for notebook in assignment.notebooks
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._gradebook.close()

    def has_notebooks(self) -> bool:
        """Say whether every notebook has been released into the gradebook."""
        return all(part.has_notebook() for part in self._parts.values())

    @property
    def due(self) -> datetime | None:
        """The assignment's due date, in UTC."""
        due: datetime | None = self._gradebook.find_assignment(self._assignment.name).duedate
        return due

    def students(self) -> set[str]:
        """Return the ids of the students who have a graded submission of every notebook."""
        return set.intersection(*(part.students() for part in self._parts.values()))

    def record(
        self, notebook: AssignmentNotebook, record: Record, nb: Notebook, changed: set[str]
    ) -> None:
        """Store an autograded notebook's scores.

        Marks given by hand stay, and those of the `changed` cells are flagged for a second look.
        """
        self._parts[notebook.path].record(record.id, record.lms_id, nb, changed)

    def scores(self, times: dict[str, datetime | None]) -> dict[str, SubmissionScore]:
        """Return every student's scores, after storing hand-in times and late penalties afresh."""
        totals: dict[str, SubmissionScore] = defaultdict(SubmissionScore)
        for notebook in self._assignment.notebooks:
            key = partial(self._assignment.key, notebook)
            for student, part in self._parts[notebook.path].scores(times, self.due).items():
                total = totals[student]
                total.marks |= {key(name): mark for name, mark in part.marks.items()}
                total.comments |= {key(name): said for name, said in part.comments.items()}
                total.time, total.seconds_late = part.time, part.seconds_late
                total.penalty += part.penalty
        return dict(totals)

    def sync_cells(self, plan: Plan) -> None:
        """Add, remove and reweigh questions after grading has begun, which nbgrader refuses."""
        try:
            stored = self._gradebook.find_assignment(self._assignment.name)
        except api.MissingEntry:
            return
        names = {notebook.name for notebook in stored.notebooks}
        if stored.submissions and names != {path.stem for path in self._parts}:
            listed = ", ".join(f"{name}.ipynb" for name in sorted(names))
            raise InputError(self._course.t("release.other_notebooks", names=listed))
        for path, part in self._parts.items():
            part.sync_cells(nbformat.from_dict(plan.cells[path.name]))  # type: ignore[no-untyped-call]


class _NotebookGrades:
    """One notebook's part of the gradebook, with one transaction a submission."""

    def __init__(
        self, course: Course, notebook: AssignmentNotebook, gradebook: Any, config: Any
    ) -> None:
        self._course, self._source, self._config = course, notebook, config
        self._gradebook, self._db = gradebook, gradebook.db()

    @cached_property
    def _notebook(self) -> Any:
        return self._gradebook.find_notebook(self._source.path.stem, self._source.assignment)

    def has_notebook(self) -> bool:
        """Say whether the notebook has been released into the gradebook."""
        try:
            return bool(self._notebook)
        except api.MissingEntry:
            return False

    @cached_property
    def _ids(self) -> tuple[str, str, dict[str, tuple[str, str]]]:
        """The ids of the assignment, the notebook and its cells, since a commit expires models."""
        cells = self._db.query(api.BaseCell.id, api.BaseCell.type, api.BaseCell.name)
        cells = cells.filter(api.BaseCell.notebook_id == self._notebook.id)
        return self._notebook.assignment_id, self._notebook.id, {i: (t, n) for i, t, n in cells}

    def _submitted(self) -> Any:
        work, whole = api.SubmittedNotebook, api.SubmittedAssignment
        query = self._db.query(whole.student_id, work.id).join(work, work.assignment_id == whole.id)
        return query.filter(work.notebook_id == self._ids[1])

    def students(self) -> set[str]:
        """Return the ids of the students who have a graded submission."""
        return {student for student, _ in self._submitted()}

    def record(self, student: str, lms_id: str, nb: Notebook, changed: set[str]) -> None:
        """Store one student's scores for this notebook."""
        found = self._submitted().filter(api.SubmittedAssignment.student_id == student).first()
        work_id = found[1] if found else self._add(student, lms_id)
        cells = {
            cell.metadata.nbgrader.get("grade_id"): cell
            for cell in nbformat.from_dict(nb).cells  # type: ignore[no-untyped-call]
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
        owner = {"assignment_id": self._ids[0], "student_id": student}
        whole = self._db.query(api.SubmittedAssignment.id).filter_by(**owner).scalar()
        if whole is None:
            self._db.add(api.SubmittedAssignment(id=(whole := api.new_uuid()), **owner))
        work = api.new_uuid()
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

    def scores(
        self, times: dict[str, datetime | None], due: datetime | None
    ) -> dict[str, SubmissionScore]:
        """Return every student's scores. As in nbgrader, each notebook has its own penalty."""
        by_work: dict[str, SubmissionScore] = defaultdict(SubmissionScore)
        worth = {c.grade_id: c.points for c in self._source.cells if c.points is not None}
        names, grade, comment = self._ids[2], api.Grade, api.Comment
        points = grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
        grades = self._db.query(grade.notebook_id, grade.cell_id, *points)
        for work, cell, auto_score, manual_score, extra, flagged in grades.filter(
            grade.cell_id.in_(names)
        ):
            name = names[cell][1]
            by_work[work].marks[name] = CellGrade(
                auto_score, manual_score, extra or 0, flagged, worth.get(name, math.inf)
            )
        comments = self._db.query(comment.notebook_id, comment.cell_id, comment.manual_comment)
        for work, cell, written in comments.filter(comment.cell_id.in_(names)):
            if written:
                by_work[work].comments[names[cell][1]] = written

        rule = AssignLatePenalties(
            config=self._config, log=logging.Logger("quiet", logging.CRITICAL)
        )
        rule.init_plugin()
        whole, piece = api.SubmittedAssignment, api.SubmittedNotebook
        columns = whole.id, whole.timestamp, whole.extension, piece.late_submission_penalty
        scores = {}
        for student, work, key, time, extension, penalty in (
            self._submitted().add_columns(*columns).all()
        ):
            result = scores[student] = by_work[work]
            result.time = times.get(student) or time
            if due and result.time:
                allowed = extension.total_seconds() if extension else 0
                result.seconds_late = max(0, (result.time - due).total_seconds() - allowed)
            if result.seconds_late:
                score, late = result.score, result.seconds_late
                asked = rule.plugin_inst.late_submission_penalty(student, score, late)
                result.penalty = min(max(asked or 0, 0), score)
            if result.time != time:
                self._db.query(whole).filter_by(id=key).update({"timestamp": result.time})
            if result.penalty != (penalty or 0):
                change = {"late_submission_penalty": result.penalty or None}
                self._db.query(piece).filter_by(id=work).update(change)
        self._db.commit()
        return scores

    def sync_cells(self, cells: list[Any]) -> None:
        """Bring the stored cells into line with the source's."""
        if not self.has_notebook() or not self.students():
            return
        place = self._source.path.stem, self._source.assignment
        tests = {
            "GradeCell": utils.is_grade,
            "SolutionCell": utils.is_solution,
            "TaskCell": utils.is_task,
        }
        named = [cell for cell in cells if cell.metadata.get("nbgrader", {}).get("grade_id")]
        now = {
            (k, c.metadata.nbgrader.grade_id): c
            for k, is_kind in tests.items()
            for c in named
            if is_kind(c)
        }
        for cell in list(self._notebook._base_cells):
            if (current := now.pop((cell.type, cell.name), None)) is None:
                manual_score = [g.manual_score for g in cell.grades] + [
                    c.manual_comment for c in cell.comments
                ]
                if any(mark is not None for mark in manual_score):
                    raise InputError(self._course.t("release.has_marks", cell=cell.name))
                for row in (*cell.grades, *cell.comments, cell):
                    self._db.delete(row)
            elif cell.type != "SolutionCell":
                _reweigh(cell, float(current.metadata.nbgrader.points))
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
                self._gradebook.add_solution_cell(name, *place)
            else:
                add = (
                    self._gradebook.add_grade_cell
                    if kind == "GradeCell"
                    else self._gradebook.add_task_cell
                )
                add(name, *place, max_score=cell.metadata.nbgrader.points, cell_type=cell.cell_type)
        for name, cell in kept.items():
            self._gradebook.add_source_cell(name, *place, cell_type=cell.cell_type)
        del self._ids
        for _, work in self._submitted().all():
            self._rows(api.Grade, work, ("GradeCell", "TaskCell"))
            self._rows(api.Comment, work, ("SolutionCell", "TaskCell"))
        self._db.commit()


def _reweigh(cell: Any, points: float) -> None:
    """Flag a cell's marks given by hand if its points have changed, as they were out of others."""
    if cell.max_score != points:
        for grade in cell.grades:
            if grade.manual_score:
                grade.needs_manual_grade = True
            if grade.auto_score:  # until it is graded again
                grade.auto_score = min(grade.auto_score, points)
