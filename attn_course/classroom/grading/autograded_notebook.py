"""The notebook that nbgrader scores and formgrader shows. Nothing of the student's is markup."""

import copy
import re
from typing import Any

from attn_course.classroom.assignment import Notebook, Paper
from attn_course.classroom.grading.grader import Marked
from attn_course.translation import translate


def marked_notebook(paper: Paper, marked: Marked, lang: str) -> Notebook:
    notebook = copy.deepcopy(paper.release)
    full = {part.grade_id: part for part in paper.parts if part.grade_id}
    for cell, handed_out in zip(notebook["cells"], paper.editions[0], strict=True):
        name, cell["source"] = handed_out.grade_id, handed_out.source
        if name in marked.answers.shown:
            text = marked.answers.shown[name]
            cell["source"] = text if handed_out.is_code else _inert(text)
        elif name in full and handed_out.role in ("test", "task"):
            cell["source"] = full[name].source
        if name in marked.outcomes:
            outcome = marked.outcomes[name]
            if outcome.error:
                error = {"ename": "Failed", "evalue": "", "traceback": [outcome.error]}
                cell["outputs"] = [{"output_type": "error", **error}]
            elif outcome.earned != handed_out.points:
                result = {"data": {"text/plain": str(outcome.earned)}, "execution_count": None}
                cell["outputs"] = [{"output_type": "execute_result", "metadata": {}, **result}]

    added: list[dict[str, Any]] = []
    if marked.answers.extra:
        added.append({"cell_type": "markdown", "source": f"## {translate(lang, 'page.own_cells')}"})
    for source in marked.answers.extra:
        added.append(
            {"cell_type": "code", "source": source, "outputs": [], "execution_count": None}
        )
    for number, cell in enumerate(added):
        has_ids = notebook["nbformat_minor"] >= 5
        notebook["cells"].append(
            cell | {"metadata": {}} | ({"id": f"own-{number}"} if has_ids else {})
        )
    return notebook


def _inert(text: str) -> str:
    """With every sign as an entity, neither Markdown nor MathJax finds anything to act on."""
    escaped = re.sub(r"[^\w ]|_", lambda sign: f"&#{ord(sign[0])};", text)
    return f'<pre style="white-space: pre-wrap; word-break: normal">{escaped}</pre>'
