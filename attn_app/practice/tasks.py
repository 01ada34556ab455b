"""An exercise's task, stub and helpers, read from the same notebooks that students get."""

import json
import re
from dataclasses import dataclass
from functools import cache

from attn_course.catalog import ASSIGNMENTS, ROOT, Assignment


@dataclass(frozen=True)
class Task:
    """What the Practice page needs from the notebook, for one function."""

    assignment: Assignment
    text: str
    stub: str
    given: str  # the notebook's helpers, and right versions of its earlier functions
    question: str  # the assignment's written one


@cache
def task_of(function: str, lang: str) -> Task:
    """Return a function's task in one language."""
    assignment = next(a for a in ASSIGNMENTS.values() if function in a.functions)
    solutions = ROOT / "solutions" / lang / assignment.name / assignment.notebook
    handed_out, solved = (
        {cell["id"]: "".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]}
        for path in (assignment.student_notebook(lang), solutions)
    )
    order = list(handed_out)
    # A task or a question is the cell just above its answer.
    text = handed_out[order[order.index(function) - 1]]
    question = handed_out[order[order.index("explain") - 1]]
    earlier = assignment.functions[: assignment.functions.index(function)]
    given = "\n\n".join(solved[name] for name in ("setup", *earlier))
    return Task(assignment, _for_page(text), handed_out[function], given, _for_page(question))


def _for_page(text: str) -> str:
    """Drop a cell's heading, and put display formulas on lines of their own for Streamlit."""
    return re.sub(r"\$\$(.+?)\$\$", r"$$\n\1\n$$", text.partition("\n")[2].strip(), flags=re.S)
