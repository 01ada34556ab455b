"""An exercise's task, stub and helpers, read from the same notebooks that students get."""

import json
import re
from dataclasses import dataclass
from functools import cache

from attn_course.catalog import ASSIGNMENTS, ROOT, Assignment


@dataclass(frozen=True)
class Task:
    assignment: Assignment
    text: str
    stub: str
    given: str  # the notebook's helpers, and right versions of its earlier functions
    question: str  # the assignment's written one


@cache
def task_of(function: str, lang: str) -> Task:
    assignment = next(a for a in ASSIGNMENTS.values() if function in a.functions)
    solutions = ROOT / "solutions" / lang / assignment.name / assignment.notebook
    handed_out, solved = (
        {cell["id"]: "".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]}
        for path in (assignment.student_notebook(lang), solutions)
    )
    order = list(handed_out)
    text, question = (handed_out[order[order.index(name) - 1]] for name in (function, "explain"))
    earlier = assignment.functions[: assignment.functions.index(function)]
    given = "\n\n".join(solved[name] for name in ("setup", *earlier))
    return Task(assignment, _for_page(text), handed_out[function], given, _for_page(question))


def _for_page(text: str) -> str:
    """Without its heading, and with display formulas on lines of their own, as Streamlit needs."""
    return re.sub(r"\$\$(.+?)\$\$", r"$$\n\1\n$$", text.partition("\n")[2].strip(), flags=re.S)
