"""What a course's nbgrader_config.py plugs into nbgrader, so that its own commands agree."""

from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbgrader.preprocessors import NbGraderPreprocessor

from attn_course.classroom.assignment import load_paper
from attn_course.classroom.course import Course
from attn_course.classroom.grading.autograded_notebook import marked_notebook
from attn_course.classroom.grading.jobs import examine_submitted
from attn_course.classroom.grading.validation import rehearse, source_digest
from attn_course.classroom.nbgrader_adapter import Book
from attn_course.files.storage import save


class Rehearse(NbGraderPreprocessor):  # type: ignore[misc]
    """First in `generate_assignment`: refuse a question that could not be graded."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        course = Course.open(Path(self.config.CourseDirectory.root))
        paper = load_paper(course, resources["nbgrader"]["assignment"], released=False)
        rehearse(course, paper)
        with Book(course, paper, self.config) as book:
            book.follow_cells()
        return nb, resources


def released(assignment: str, student: str, notebooks: list[str]) -> None:
    """Remember which source was released, so that `grade` notices an edit."""
    for folder in {Path(notebook).parent for notebook in notebooks}:
        course = Course.open(folder.parents[1])
        save(course.records(folder.name) / "released", source_digest(course, folder.name))


class LenientExporter(NotebookExporter):
    """Leaves the reading of a submission to GradeInWorker, which copes with damaged ones."""

    def from_filename(self, filename: str, resources: Any = None, **kw: Any) -> Any:
        if Path(filename).parents[2].name != "submitted":
            return super().from_filename(filename, resources, **kw)
        return self.from_notebook_node(nbformat.v4.new_notebook(), resources, **kw)  # type: ignore[no-untyped-call]


class GradeInWorker(NbGraderPreprocessor):  # type: ignore[misc]
    """Takes the place of nbgrader's clean-up and of its kernel."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        course, job = Course.open(Path(self.config.CourseDirectory.root)), resources["nbgrader"]
        paper = load_paper(course, job["assignment"])
        marked = examine_submitted(course, paper, job["student"])
        return nbformat.from_dict(marked_notebook(paper, marked, course.lang)), resources  # type: ignore[no-untyped-call]
