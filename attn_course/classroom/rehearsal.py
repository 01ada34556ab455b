"""Grade the instructor's own solutions, so that no question fails first on a student."""

import re

from attn_course.classroom.course import Course, digest
from attn_course.classroom.examine import examine
from attn_course.classroom.paper import Paper
from attn_course.errors import Refusal
from attn_course.runner.files import read_work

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
                faults.append(course.say("release.autotest", cell=part.grade_id))
            elif outcome.error or outcome.earned != part.points:
                kind = "cannot_cross" if "not_plain" in outcome.mistakes else "fails"
                reason = outcome.error[:600] or f"{outcome.earned:g} / {part.points:g}"
                faults.append(course.say(f"release.{kind}", cell=part.grade_id, reason=reason))
    if faults:
        lines = [course.say("release.refused", file=paper.path), *faults]
        raise Refusal("\n".join([*lines, course.say("release.advice")]))
    _passed.add(key)
