"""Make the students' notebook and fill the gradebook, with nbgrader's generate_assignment."""

import io
import logging

from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory

from attn_course.classroom.assignment import load_paper
from attn_course.classroom.course import Course
from attn_course.classroom.grading.validation import rehearse, source_digest
from attn_course.classroom.nbgrader_adapter import Book, load_config
from attn_course.errors import InputError


def release(course: Course, assignment: str) -> None:
    # nbgrader removes the old release before it starts, so fail before that.
    rehearse(course, paper := load_paper(course, assignment, released=False))
    with Book(course, paper) as book:
        book.follow_cells()
    config, said = load_config(course), io.StringIO()
    config.CourseDirectory.assignment_id = assignment
    log = logging.Logger("release", logging.ERROR)
    log.addHandler(logging.StreamHandler(said))
    try:
        GenerateAssignment(CourseDirectory(config=config), config=config, log=log).start()
    except NbGraderException:
        lines = said.getvalue().splitlines()
        errors = [
            line.partition(": ")[2] for line in lines if "Error: " in line or "InputError: " in line
        ]
        reason = errors[-1] if errors else "\n".join(lines[-5:])
        raise InputError(course.t("release.nbgrader", name=assignment, reason=reason)) from None


def is_current(course: Course, assignment: str) -> bool:
    """Whether the release and the gradebook stem from the source as it now is."""
    paper, stamp = load_paper(course, assignment, False), course.records(assignment) / "released"
    if not (stamp.is_file() and (course.release(assignment) / paper.path.name).is_file()):
        return False
    with Book(course, paper) as book:
        return book.has_notebook() and stamp.read_text() == source_digest(course, assignment)
