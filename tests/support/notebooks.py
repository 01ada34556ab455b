"""Students' notebooks for tests, made from the real releases."""

import json

from attn_course.catalog import ASSIGNMENTS
from tests.support.answers import TEXTBOOK


def blank(assignment="01_softmax", lang="en"):
    notebook = json.loads(ASSIGNMENTS[assignment].student_notebook(lang).read_text("utf-8"))
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


def grade_id(cell):
    return cell["metadata"].get("nbgrader", {}).get("grade_id")


def find(notebook, name):
    return next(cell for cell in notebook["cells"] if grade_id(cell) == name)


def solved(assignment="01_softmax", lang="en", **answers):
    notebook = blank(assignment, lang)
    for name in ASSIGNMENTS[assignment].functions:
        find(notebook, name)["source"] = answers.pop(name, TEXTBOOK[name]).strip()
    for name, source in answers.items():
        find(notebook, name)["source"] = source
    return notebook


def code_cell(source):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    return cell | {"source": source, "id": f"own-{abs(hash(source))}"}


def as_bytes(notebook):
    return json.dumps(notebook, ensure_ascii=False).encode()


def save(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(notebook))
    return path
