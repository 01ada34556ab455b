"""An instructor's own notebooks, students' answers to them, and stock nbgrader to compare with."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import nbgrader as package

from tests.support.instructor import nbgrader, own_cell
from tests.support.notebooks import find, save

USER_GUIDE = Path(package.__file__).parent / "docs/source/user_guide"
KERNEL = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}


def answer(name, source, points=None):
    return own_cell(name, source, True, points)


def hidden(name, source, points=1):
    return own_cell(name, f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS", points=points)


def visible(name, source, points=1):
    return own_cell(name, source, points=points)


def unlocked(name, source):
    return own_cell(name, source) | {"metadata": {}}


def text(name, source, **marks):
    cell = {"cell_type": "markdown", "id": name, "source": source, "metadata": {}}
    if marks:
        off = dict.fromkeys(("solution", "grade", "locked", "task"), False)
        cell["metadata"]["nbgrader"] = {"schema_version": 3, "grade_id": name} | off | marks
    return cell


def write_source(course, path, *cells):
    notebook = {"cells": list(cells), "metadata": KERNEL, "nbformat": 4, "nbformat_minor": 5}
    return save(notebook, course / "solutions" / path)


def answered(course, path, answers=None):
    """The handout with these answers written in."""
    notebook = json.loads((course / "exercises" / path).read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    for name, source in (answers or {}).items():
        find(notebook, name)["source"] = source
    return notebook


def model_answers(course, path):
    cells = json.loads((course / "solutions" / path).read_bytes())["cells"]
    marked = [(cell["metadata"].get("nbgrader", {}), "".join(cell["source"])) for cell in cells]
    return {marks["grade_id"]: source for marks, source in marked if marks.get("solution")}


def auto_scores(course, assignment):
    """Each cell's automatic score in a gradebook, by student, notebook and grade id."""
    query = """SELECT whole.student_id, notebook.name, base_cell.name, grade.auto_score FROM grade
        JOIN base_cell ON base_cell.id = grade.cell_id
        JOIN notebook ON notebook.id = base_cell.notebook_id
        JOIN assignment ON assignment.id = notebook.assignment_id
        JOIN submitted_notebook work ON work.id = grade.notebook_id
        JOIN submitted_assignment whole ON whole.id = work.assignment_id
        WHERE assignment.name = ?"""
    with closing(sqlite3.connect(course / "gradebook.db")) as db:
        return {tuple(row[:3]): row[3] for row in db.execute(query, [assignment])}


def stock_scores(course, assignment, students):
    """What nbgrader with no configuration gives the same source and submissions."""
    stock = course.parent / f"stock-{assignment}"
    shutil.copytree(course / "solutions" / assignment, stock / "source" / assignment)
    for student in students:
        place = Path("submitted", student, assignment)
        shutil.copytree(course / place, stock / place)
    nbgrader(stock, "generate_assignment", assignment)
    nbgrader(stock, "autograde", assignment)
    return auto_scores(stock, assignment)
