"""`make exercises`: write the source notebooks, and have nbgrader make the students' ones."""

import shutil
import sys
from pathlib import Path

import nbformat
from traitlets.config import Config

from attn_course.catalog import ASSIGNMENTS, ROOT
from attn_course.classroom.nbgrader_adapter.converters import generate_assignment
from attn_course.nbgrader_settings import configure_clone
from attn_course.notebooks.masters import source_notebook
from attn_course.translation import LANGUAGES


def build(root: Path) -> None:
    """Write every assignment's source and student notebooks under `root`, in both languages."""
    for lang in LANGUAGES:
        for folder in ("solutions", "exercises"):
            shutil.rmtree(root / folder / lang, ignore_errors=True)
        for assignment in ASSIGNMENTS.values():
            path = root / "solutions" / lang / assignment.name / assignment.notebook
            path.parent.mkdir(parents=True)
            nbformat.write(source_notebook(assignment, lang), path)  # type: ignore[no-untyped-call]
        config = Config()
        configure_clone(config, root, lang)
        config.CourseDirectory.assignment_id = "*"
        config.CourseDirectory.db_url = "sqlite://"
        config.GenerateAssignment.no_database = True
        config.SaveCells.enabled = False
        if reason := generate_assignment(config):
            raise RuntimeError(reason)


if __name__ == "__main__":
    build(Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else ROOT)
