"""Grade the instructor's own solutions, so that no question fails first on a student."""

import re

from attn_course.classroom.assignment import Paper
from attn_course.classroom.course import Course
from attn_course.classroom.grading.grader import examine
from attn_course.errors import InputError
from attn_course.files.storage import digest
from attn_course.runner.student_file import read_work

_passed: set[tuple[Course, str]] = set()


def source_digest(course: Course, assignment: str) -> str:
    return digest([course.source(assignment)])


def rehearse(course: Course, paper: Paper) -> None:
    if (key := (course, source_digest(course, paper.assignment))) in _passed:
        return
    outcomes = examine(course, paper, read_work(paper.path, course.lang)).outcomes
    faults = []
    for part in paper.parts:
        if outcome := outcomes.get(part.grade_id or ""):
            if re.search(r"^\s*### (HASHED )?AUTOTEST", part.source, re.M):
                faults.append(course.t("release.autotest", cell=part.grade_id))
            elif outcome.error or outcome.earned != part.points:
                kind = "cannot_cross" if "not_plain" in outcome.mistakes else "fails"
                reason = outcome.error[:600] or f"{outcome.earned:g} / {part.points:g}"
                faults.append(course.t(f"release.{kind}", cell=part.grade_id, reason=reason))
    if faults:
        lines = [course.t("release.refused", file=paper.path), *faults]
        raise InputError("\n".join([*lines, course.t("release.advice")]))
    _passed.add(key)
