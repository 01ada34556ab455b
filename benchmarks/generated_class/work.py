"""What one student hands in for 01_softmax, and the points that it deserves."""

import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from attn_course.catalog import ASSIGNMENTS

NAME = "01_softmax"
Notebook = dict[str, Any]
Files = dict[str, bytes]

# Each answer's last line, and its points by the table in the notebook.
SOFTMAX = {
    "np.exp(helper(x, axis)) / np.exp(helper(x, axis)).sum(axis, keepdims=True)": 6,
    "np.exp(x) / np.exp(x).sum(axis, keepdims=True)": 5,  # overflows
    "np.exp(helper(x, -1)) / np.exp(helper(x, -1)).sum(-1, keepdims=True)": 3,  # one fixed axis
    "x": 0,
}
ENTROPY = {
    "-(p * logarithm(p)).sum(-1)": 4,
    "-(p * np.log(p)).sum(-1)": 3,  # 0 log 0
    "(p * logarithm(p)).sum(-1)": 0,
}
_PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)


@dataclass
class Answers:
    """One student's code, before it is saved in some form."""

    softmax: str
    entropy: str
    softmax_points: int
    entropy_points: int
    lang: str


@dataclass(frozen=True)
class Work:
    """The files that a student uploads. Without points, nothing in them can be graded."""

    files: Files
    points: int | None
    accident: str


def make_work(rng: Random, accident: str | None = None) -> Work:
    """Draw a student's answers, and save them with the given accident or a random one."""
    (softmax, first), (entropy, second) = (rng.choice([*a.items()]) for a in (SOFTMAX, ENTROPY))
    answers = Answers(
        "def helper(x, axis):\n    return x - x.max(axis, keepdims=True)\n\n\n"
        f"def softmax(x, axis=-1):\n    mine = {rng.randrange(10**9)}\n    return {softmax}",
        "def logarithm(p):\n    return np.log(np.where(p > 0, p, 1))\n\n\n"
        f"def attention_entropy(weights):\n    p = weights\n    return {entropy}",
        first,
        second,
        rng.choice(["en", "ja"]),
    )
    weights = [_RARE.get(name, 1) for name in ACCIDENTS]
    accident = accident or rng.choices(list(ACCIDENTS), weights)[0]
    files = ACCIDENTS[accident](answers)
    points = answers.softmax_points + answers.entropy_points
    return Work(files, None if accident in UNUSABLE else points, accident)


def zipped(files: Files) -> bytes:
    """Return a zip of the files."""
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def _notebook(answers: Answers, finished: bool = True) -> Notebook:
    notebook: Notebook = json.loads(ASSIGNMENTS[NAME].student_notebook(answers.lang).read_bytes())
    _cell(notebook, "softmax")["source"] = answers.softmax
    if finished:
        _cell(notebook, "attention_entropy")["source"] = answers.entropy
    return notebook


def _cell(notebook: Notebook, name: str) -> dict[str, Any]:
    cells: list[dict[str, Any]] = notebook["cells"]
    return next(cell for cell in cells if cell.get("id") == name)


def _code(source: str) -> dict[str, Any]:
    empty: dict[str, Any] = {"metadata": {}, "outputs": [], "execution_count": None}
    return {"cell_type": "code", "source": source, **empty}


def _saved(notebook: Notebook, name: str = "softmax.ipynb", encoding: str = "utf-8") -> Files:
    return {name: json.dumps(notebook, ensure_ascii=False).encode(encoding)}


def _script(answers: Answers) -> str:
    return f"import numpy as np\n\n{answers.softmax}\n\n{answers.entropy}\n"


def _edited(edit: Callable[[Notebook], object]) -> Callable[[Answers], Files]:
    def save(answers: Answers) -> Files:
        edit(notebook := _notebook(answers))
        return _saved(notebook)

    return save


def _with_cell(source: str, place: int = 10**6) -> Callable[[Answers], Files]:
    return _edited(lambda notebook: notebook["cells"].insert(place, _code(source)))


def _strip(notebook: Notebook) -> None:
    for cell in notebook["cells"]:
        cell["metadata"] = {}
        del cell["id"]


def _paste_picture(notebook: Notebook) -> None:
    attachments = {"image.png": {"image/png": _PIXEL}}
    _cell(notebook, "explain").update(source="![](attachment:image.png)", attachments=attachments)


def _two_helpers(answers: Answers) -> Files:
    answers.entropy = answers.entropy.replace("logarithm", "helper")
    return _saved(_notebook(answers))


def _failing_entropy(line: str) -> Callable[[Answers], Files]:
    def save(answers: Answers) -> Files:
        answers.entropy, answers.entropy_points = f"def attention_entropy(p):\n    {line}", 0
        return _saved(_notebook(answers))

    return save


def _colab_export(answers: Answers) -> Files:
    timed = "\n".join(f"# {line}" for line in f"%%time\n{answers.softmax}".split("\n"))
    note = "# Commented out IPython magic to ensure Python compatibility."
    text = f"# -*- coding: utf-8 -*-\nimport numpy as np\n\n{note}\n{timed}\n\n{answers.entropy}\n"
    return {"softmax.py": text.encode()}


ACCIDENTS: dict[str, Callable[[Answers], Files]] = {
    "none": lambda a: _saved(_notebook(a)),
    "renamed": lambda a: _saved(_notebook(a), "課題1 (2).ipynb"),
    "byte-order mark": lambda a: _saved(_notebook(a), encoding="utf-8-sig"),
    "UTF-16": lambda a: _saved(_notebook(a), encoding="utf-16"),
    "zipped": lambda a: {"work.zip": zipped(_saved(_notebook(a), "work/softmax.ipynb"))},
    "script": lambda a: {"softmax.py": _script(a).replace("\n", "\r\n").encode()},
    "Shift-JIS script": lambda a: {"a.py": f"# 最初の課題です\n{_script(a)}".encode("cp932")},
    "no-break spaces": lambda a: {"a.py": _script(a).replace("    ", "\xa0" * 4).encode()},
    "Colab export": _colab_export,
    "half done beside a script": lambda a: (
        _saved(_notebook(a, finished=False)) | {"softmax.py": _script(a).encode()}
    ),
    "stripped metadata": _edited(_strip),
    "cells reversed": _edited(lambda n: n["cells"].reverse()),
    "answer twice": _edited(lambda n: n["cells"].append(_cell(n, "softmax"))),
    "set-up deleted": _edited(lambda n: n["cells"].remove(_cell(n, "setup"))),
    "test deleted": _edited(lambda n: n["cells"].remove(_cell(n, "softmax-values"))),
    "pasted picture": _edited(_paste_picture),
    "magics": _with_cell("%pip install numpy\n!ls", place=0),
    "input": _with_cell("name = input()", place=0),
    "scratch line": _with_cell("softmax = softmax(np.array([1.0, 2.0]))"),
    "seterr": _with_cell("np.seterr(all='raise')"),
    "two helpers": _two_helpers,
    "crash": _failing_entropy("import os; os._exit(0)"),
    "endless loop": _failing_entropy("while True: pass"),
    "cut short": lambda a: {"softmax.ipynb": _saved(_notebook(a))["softmax.ipynb"][:-99]},
    "PDF": lambda a: {"softmax.pdf": b"%PDF-1.7"},
}
UNUSABLE = ("cut short", "PDF")
_RARE = {
    "none": 12,
    "endless loop": 0.2,
    "cut short": 0.2,
    "PDF": 0.1,
}
