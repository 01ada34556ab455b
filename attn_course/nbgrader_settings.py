"""The nbgrader configuration that the exercises need."""

from pathlib import Path
from typing import Any

from attn_course.errors import Refusal
from attn_course.language import LANGUAGES, say


def configure_clone(c: Any, root: Path, lang: str) -> None:
    """The repository itself as a course."""
    if lang not in LANGUAGES:
        raise Refusal(f"ATTN_LANG must be one of {', '.join(LANGUAGES)}, not {lang!r}.")
    c.CourseDirectory.root = str(root)
    c.CourseDirectory.course_id = "attention-lab"
    c.CourseDirectory.source_directory = str(Path("solutions", lang))
    c.CourseDirectory.release_directory = str(Path("exercises", lang))
    # The release is already there, and without this nbgrader would not fill its gradebook.
    c.GenerateAssignment.force = True
    stub = say(lang, "notebook.code_stub")
    c.ClearSolutions.code_stub = {"python": f"{stub}\nraise NotImplementedError()"}
    c.ClearSolutions.text_stub = say(lang, "notebook.text_stub")
