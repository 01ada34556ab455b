"""Grade the instructor's own solutions, so that no question fails first on a student."""

import re

from attn_course.classroom.assignment import AssignmentNotebook
from attn_course.classroom.course import Course
from attn_course.classroom.grading.grader import grade_submission
from attn_course.errors import InputError
from attn_course.files.storage import digest
from attn_course.runner.student_file import read_student_file

_passed: set[tuple[Course, str]] = set()


def source_digest(course: Course, assignment: str) -> str:
    """Return a hash of an assignment's source folder."""
    return digest([course.source(assignment)])


def validate_solutions(course: Course, notebook: AssignmentNotebook) -> None:
    """Raise InputError unless the source notebook's own solutions get full marks."""
    if (
        key := (course, notebook.path.name + source_digest(course, notebook.assignment))
    ) in _passed:
        return
    outcomes = grade_submission(
        course, notebook, read_student_file(notebook.path, course.lang)
    ).outcomes
    faults = []
    for cell in notebook.cells:
        if outcome := outcomes.get(cell.grade_id or ""):
            if re.search(r"^\s*### (HASHED )?AUTOTEST", cell.source, re.M):
                faults.append(course.t("release.autotest", cell=cell.grade_id))
            elif outcome.error or outcome.earned != cell.points:
                kind = "cannot_cross" if "not_plain" in outcome.mistakes else "fails"
                reason = outcome.error[:600] or f"{outcome.earned:g} / {cell.points:g}"
                faults.append(course.t(f"release.{kind}", cell=cell.grade_id, reason=reason))
    if faults:
        lines = [course.t("release.refused", file=notebook.path), *faults]
        raise InputError("\n".join([*lines, course.t("release.advice")]))
    _passed.add(key)
