"""The job of one grading process: grade what lies in a student's folder in submitted/."""

import multiprocessing
import os
import signal
import threading
from functools import lru_cache
from pathlib import Path

from attn_course.classroom.assignment import AssignmentNotebook, load_notebook
from attn_course.classroom.course import Course
from attn_course.classroom.grading.grader import GradedSubmission, grade_submission
from attn_course.classroom.intake.versions import check_assignment
from attn_course.files.storage import contents
from attn_course.runner.student_file import read_student_file

_cached_notebook = lru_cache(maxsize=1)(load_notebook)


def submitted_files(course: Course, notebook: AssignmentNotebook, student: str) -> list[Path]:
    """List a student's notebook and then their modules, or nothing without a notebook."""
    folder = course.folder("submitted", student, notebook.assignment)
    files = [path for path in contents(folder) if path.is_file() and not path.is_symlink()]
    notebooks = [path for path in files if path.suffix == ".ipynb"]
    notebooks.sort(key=lambda path: path.name != notebook.path.name)
    return notebooks[:1] and notebooks[:1] + [path for path in files if path.suffix == ".py"]


def grade_student(
    course: Course, notebook: AssignmentNotebook, student: str, hidden: tuple[Path, ...] = ()
) -> GradedSubmission:
    """Grade the work in a student's folder."""
    expected = course.folder("submitted", student, notebook.assignment) / notebook.path.name
    path, *modules = submitted_files(course, notebook, student) or [expected]
    work = read_student_file(path, course.lang)
    check_assignment(course, notebook, work, path.name)
    return grade_submission(course, notebook, work, tuple(modules), hidden)


def grade_in_pool(
    course: Course, assignment: str, student: str, hidden: tuple[Path, ...]
) -> GradedSubmission:
    """Grade one student, in a process that reads the assignment only once."""
    return grade_student(course, _cached_notebook(course, assignment), student, hidden)


def end_with_parent() -> None:
    """Make a pool's process exit when its parent is killed, instead of waiting for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
