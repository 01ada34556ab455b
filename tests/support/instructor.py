"""An instructor at work, for the tests of class grading."""

import contextlib
import csv
import json
import os
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from nbgrader.api import Gradebook

from attn_course.cli import main
from tests.support.answers import MAX, edited
from tests.support.notebooks import as_bytes, find, solved

NAME = "01_softmax"
NAIVE = edited("softmax", f" - {MAX}", "")[1]  # loses 1 point
needs_sandbox = pytest.mark.sandbox
_QUICK = "import sys; sys.modules['rfc3987_syntax'] = None; "
NBGRADER = [sys.executable, "-c", _QUICK + "from nbgrader.apps.nbgraderapp import main; main()"]


def content(work):
    return (
        as_bytes(work)
        if isinstance(work, dict)
        else work.encode()
        if isinstance(work, str)
        else work
    )


def hand_in(course, files):
    folder = course.parent / "inbox"
    for name, work in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content(work))
    return folder


def zipped(path, files, encoding=None):
    """With `encoding`, the names are stored as an older tool would: without the UTF-8 flag."""

    class Legacy(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits

    with zipfile.ZipFile(path, "w") as archive:
        for name, work in files.items():
            info = (Legacy if encoding else zipfile.ZipInfo)(name)
            archive.writestr(info, content(work), zipfile.ZIP_DEFLATED)
    return path


def run(course, *args):
    with contextlib.chdir(course):
        return main([*map(str, args)])


def grade(course, *args, name=NAME):
    assert run(course, "grade", name, *args) == 0
    return read_csv(course / "grades" / f"{name}.csv", "student")


def read_csv(path, key):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file)}


def nbgrader(course, *args):
    env = os.environ | {"JUPYTER_CONFIG_DIR": str(course.parent / "jupyter")}
    env["PATH"] += os.pathsep + sysconfig.get_path("scripts")  # a new gradebook needs `alembic`
    done = subprocess.run([*NBGRADER, *args], cwd=course, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def gradebook(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}", "attention-lab")


def mark(course, student, score, comment=None):
    with gradebook(course) as book:
        found = book.find_grade("explain", "softmax", NAME, student)
        found.manual_score, found.needs_manual_grade = score, False
        book.find_comment("explain", "softmax", NAME, student).manual_comment = comment
        book.db.commit()


def feedback(course, student, name=NAME):
    return next((course / "feedback" / student / name).glob("*.html")).read_text("utf-8")


def set_seconds(course, seconds):
    path = course / "course.toml"
    path.write_text(path.read_text().replace("seconds = 5", f"seconds = {seconds}"))


def changed(change, **answers):
    """A solved notebook after `change(cells, find)`."""
    notebook = solved(**answers)
    change(notebook["cells"], lambda name: find(notebook, name))
    return notebook


def own_cell(name, source, solution=False, points=None):
    marks = {"schema_version": 3, "grade_id": name, "solution": solution, "locked": not solution}
    marks |= {"grade": points is not None, "task": False} | ({"points": points} if points else {})
    cell = {"cell_type": "code", "id": name, "source": source, "metadata": {"nbgrader": marks}}
    return cell | {"outputs": [], "execution_count": None}


@contextlib.contextmanager
def editing(course, path=f"solutions/{NAME}/softmax.ipynb"):
    notebook = json.loads((course / path).read_bytes())
    yield notebook
    (course / path).write_bytes(as_bytes(notebook))
