"""What a course's nbgrader_config.py plugs into nbgrader, so that its own commands agree."""

from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbgrader.preprocessors import NbGraderPreprocessor

from attn_course.classroom.assignment import load_assignment
from attn_course.classroom.course import Course
from attn_course.classroom.grading.autograded_notebook import autograded_notebook
from attn_course.classroom.grading.jobs import grade_notebook
from attn_course.classroom.grading.validation import source_digest, validate_solutions
from attn_course.classroom.nbgrader_adapter import Gradebook
from attn_course.files.storage import save


class Rehearse(NbGraderPreprocessor):  # type: ignore[misc]
    """The first step of `generate_assignment`, which refuses a question that cannot be graded.

    Courses store the names in this module, so they must stay.
    """

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        """Validate the solutions, and bring the gradebook's cells up to date."""
        course = Course.open(Path(self.config.CourseDirectory.root))
        assignment = load_assignment(course, resources["nbgrader"]["assignment"], released=False)
        for notebook in assignment.notebooks:
            validate_solutions(course, notebook)
        with Gradebook(course, assignment, self.config) as gradebook:
            gradebook.sync_cells()
        return nb, resources


def released(assignment: str, student: str, notebooks: list[str]) -> None:
    """Remember which source was released, so that `grade` notices an edit."""
    for folder in {Path(notebook).parent for notebook in notebooks}:
        course = Course.open(folder.parents[1])
        save(course.records(folder.name) / "released", source_digest(course, folder.name))


class LenientExporter(NotebookExporter):
    """An exporter that leaves submissions for GradeInWorker to read, damaged ones too."""

    def from_filename(self, filename: str, resources: Any = None, **kw: Any) -> Any:
        """Convert a notebook, with an empty one standing for a submission."""
        if Path(filename).parents[2].name != "submitted":
            return super().from_filename(filename, resources, **kw)
        return self.from_notebook_node(nbformat.v4.new_notebook(), resources, **kw)  # type: ignore[no-untyped-call]


class GradeInWorker(NbGraderPreprocessor):  # type: ignore[misc]
    """The grading step of `autograde`, in place of nbgrader's clean-up and its kernel."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        """Grade the student's submission, and return its autograded notebook."""
        course, job = Course.open(Path(self.config.CourseDirectory.root)), resources["nbgrader"]
        assignment = load_assignment(course, job["assignment"])
        notebook = next(n for n in assignment.notebooks if n.path.stem == job["notebook"])
        graded = grade_notebook(course, assignment, notebook, job["student"])
        return nbformat.from_dict(autograded_notebook(notebook, graded, course.lang)), resources  # type: ignore[no-untyped-call]
