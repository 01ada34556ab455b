"""Make the students' notebook and fill the gradebook, with nbgrader's generate_assignment."""

from attn_course.classroom.assignment import load_notebook
from attn_course.classroom.course import Course
from attn_course.classroom.grading.validation import source_digest, validate_solutions
from attn_course.classroom.nbgrader_adapter import Gradebook, generate_assignment, load_config
from attn_course.errors import InputError


def release(course: Course, assignment: str) -> None:
    """Check an assignment's solutions, then make its student notebook and gradebook entries."""
    # nbgrader removes the old release before it starts, so fail before that.
    validate_solutions(course, notebook := load_notebook(course, assignment, released=False))
    with Gradebook(course, notebook) as gradebook:
        gradebook.sync_cells()
    config = load_config(course)
    config.CourseDirectory.assignment_id = assignment
    if reason := generate_assignment(config):
        raise InputError(course.t("release.nbgrader", name=assignment, reason=reason))


def is_current(course: Course, assignment: str) -> bool:
    """Say whether the release and the gradebook stem from the source as it now is."""
    notebook, stamp = (
        load_notebook(course, assignment, False),
        course.records(assignment) / "released",
    )
    if not (stamp.is_file() and (course.release(assignment) / notebook.path.name).is_file()):
        return False
    with Gradebook(course, notebook) as gradebook:
        return gradebook.has_notebook() and stamp.read_text() == source_digest(course, assignment)
