"""Make the students' notebook and fill the gradebook, with nbgrader's generate_assignment."""

from attn_course.classroom.assignment import load_assignment
from attn_course.classroom.course import Course
from attn_course.classroom.grading.validation import source_digest, validate_solutions
from attn_course.classroom.nbgrader_adapter import Gradebook, generate_assignment, load_config
from attn_course.errors import InputError


def release(course: Course, name: str) -> None:
    """Check an assignment's solutions, then make its student notebooks and gradebook entries."""
    # nbgrader removes the old release before it starts, so fail before that.
    assignment = load_assignment(course, name, released=False)
    for notebook in assignment.notebooks:
        validate_solutions(course, notebook)
    with Gradebook(course, assignment) as gradebook:
        gradebook.sync_cells()
    config = load_config(course)
    config.CourseDirectory.assignment_id = name
    if reason := generate_assignment(config):
        raise InputError(course.t("release.nbgrader", name=name, reason=reason))


def is_current(course: Course, name: str) -> bool:
    """Say whether the release and the gradebook stem from the source as it now is."""
    assignment, stamp = load_assignment(course, name, False), course.records(name) / "released"
    released = [course.release(name) / notebook.path.name for notebook in assignment.notebooks]
    if not all(path.is_file() for path in (stamp, *released)):
        return False
    with Gradebook(course, assignment) as gradebook:
        return gradebook.has_notebooks() and stamp.read_text() == source_digest(course, name)
