"""The notebook that nbgrader scores and formgrader shows. Nothing of the student's is markup."""

import copy
import re
from typing import Any

from attn_course.classroom.assignment import AssignmentNotebook, Notebook
from attn_course.classroom.grading.grader import GradedSubmission
from attn_course.classroom.grading.pictures import as_tag, with_pictures
from attn_course.translation import translate


def autograded_notebook(
    notebook: AssignmentNotebook, graded: GradedSubmission, lang: str
) -> Notebook:
    """Return the released notebook with a student's answers and test results put in."""
    nb = copy.deepcopy(notebook.release)
    full = {original.grade_id: original for original in notebook.cells if original.grade_id}
    for cell, handed_out in zip(nb["cells"], notebook.editions[0], strict=True):
        name, cell["source"] = handed_out.grade_id, handed_out.source
        if name in graded.answers.shown:
            text = graded.answers.shown[name]
            cell["source"] = text if handed_out.is_code else _as_html(text, graded.answers.pictures)
        elif name in full and handed_out.role in ("test", "task"):
            cell["source"] = full[name].source
        if name in graded.outcomes:
            outcome = graded.outcomes[name]
            if outcome.error:
                error = {"ename": "Failed", "evalue": "", "traceback": [outcome.error]}
                cell["outputs"] = [{"output_type": "error", **error}]
            elif outcome.earned != handed_out.points:
                result = {"data": {"text/plain": str(outcome.earned)}, "execution_count": None}
                cell["outputs"] = [{"output_type": "execute_result", "metadata": {}, **result}]

    for index, outputs in graded.outputs.items():
        nb["cells"][index]["outputs"] = outputs

    added: list[dict[str, Any]] = []
    if graded.answers.extra:
        added.append({"cell_type": "markdown", "source": f"## {translate(lang, 'page.own_cells')}"})
    for source in graded.answers.extra:
        added.append(
            {"cell_type": "code", "source": source, "outputs": [], "execution_count": None}
        )
    for number, cell in enumerate(added):
        has_ids = nb["nbformat_minor"] >= 5
        nb["cells"].append(cell | {"metadata": {}} | ({"id": f"own-{number}"} if has_ids else {}))
    return nb


def _as_html(text: str, pictures: dict[str, str]) -> str:
    """Write every sign as an HTML entity, so that neither Markdown nor MathJax acts on it."""
    escaped = ""
    for piece, name, uri in with_pictures(text, pictures):
        escaped += re.sub(r"[^\w ]|_", lambda sign: f"&#{ord(sign[0])};", piece)
        if uri:
            escaped += as_tag(name, uri)
    return f'<pre style="white-space: pre-wrap; word-break: normal">{escaped}</pre>'
