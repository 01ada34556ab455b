"""Grading what lies in submitted/. This is all that a grading process has to import."""

import multiprocessing
import os
import signal
import threading
from functools import lru_cache
from pathlib import Path

from attn_course.classroom.assignment import Paper, load_paper
from attn_course.classroom.course import Course
from attn_course.classroom.grading.grader import Marked, examine
from attn_course.classroom.intake.filing import count_answers
from attn_course.files.storage import contents
from attn_course.runner.student_file import read_work

_paper = lru_cache(maxsize=1)(load_paper)


def submitted_files(course: Course, paper: Paper, student: str) -> list[Path]:
    """The notebook first, if there is one, and then the student's modules."""
    folder = course.folder("submitted", student, paper.assignment)
    files = [path for path in contents(folder) if path.is_file() and not path.is_symlink()]
    notebooks = [path for path in files if path.suffix == ".ipynb"]
    notebooks.sort(key=lambda path: path.name != paper.path.name)
    return notebooks[:1] and notebooks[:1] + [path for path in files if path.suffix == ".py"]


def examine_submitted(
    course: Course, paper: Paper, student: str, hidden: tuple[Path, ...] = ()
) -> Marked:
    expected = course.folder("submitted", student, paper.assignment) / paper.path.name
    notebook, *modules = submitted_files(course, paper, student) or [expected]
    work = read_work(notebook, course.lang)
    count_answers(course, paper, work, notebook.name)
    return examine(course, paper, work, tuple(modules), hidden)


def examine_in_pool(
    course: Course, assignment: str, student: str, hidden: tuple[Path, ...]
) -> Marked:
    return examine_submitted(course, _paper(course, assignment), student, hidden)


def end_with_parent() -> None:
    """A pool's process would otherwise wait for ever once its parent is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
