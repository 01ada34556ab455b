"""Grade all that has changed, on every core, saving each submission as it is done."""

import json
import multiprocessing
import os
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

import attn_core
from attn_course.classroom.assignment import Paper
from attn_course.classroom.course import Course
from attn_course.classroom.grading.autograded_notebook import marked_notebook
from attn_course.classroom.grading.grader import Marked
from attn_course.classroom.grading.jobs import end_with_parent, examine_in_pool, submitted_files
from attn_course.classroom.nbgrader_adapter import Book
from attn_course.classroom.records import Record, Records
from attn_course.errors import InputError
from attn_course.files.storage import digest, save
from attn_course.runner import sandbox

MAX_JOBS = 8
_PACKAGE = Path(__file__).parents[2]
_JUDGE = [_PACKAGE / part for part in ("judge", "runner", "classroom", "text")]


def grade_changed(
    course: Course,
    paper: Paper,
    records: Records,
    book: Book,
    hidden: tuple[Path, ...] = (),
    jobs: int | None = None,
    force: bool = False,
) -> int:
    """Returns how many were graded."""
    core = sorted(Path(attn_core.__file__).parent.glob("*.py"))
    settings = course.seed, course.seconds, course.lang, sandbox.available()
    tests = digest([paper.path.parent, *settings, *_JUDGE, *core])
    booked, waiting = book.students(), {}
    for record in (record for record in records.values() if not record.problem):
        fingerprint = digest([tests, *submitted_files(course, paper, record.id)])
        saved = course.folder("autograded", record.id, paper.assignment) / paper.path.name
        if (
            force
            or record.fingerprint != fingerprint
            or record.id not in booked
            or not saved.exists()
        ):
            waiting[record.student] = fingerprint
    if not waiting:
        return 0

    jobs = min(jobs or min(os.cpu_count() or 1, MAX_JOBS), len(waiting))
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), end_with_parent)
    queue = [records[student] for student in reversed(waiting)]
    running: dict[Future[Marked], Record] = {}
    try:
        with tqdm(total=len(waiting), desc=course.t("run.grading"), mininterval=0.5) as progress:
            while queue or running:
                while queue and len(running) < 4 * jobs:  # no more, to keep memory flat
                    record = queue.pop()
                    job = pool.submit(examine_in_pool, course, paper.assignment, record.id, hidden)
                    running[job] = record
                for job in wait(running, return_when=FIRST_COMPLETED).done:
                    record = running.pop(job)
                    _keep(course, paper, record, job, book)
                    # Last of all: whatever a kill cuts short is done again next time.
                    record.fingerprint = "" if record.failure else waiting[record.student]
                    records.save(record)
                    progress.update()
    except BrokenProcessPool:
        raise InputError(course.t("run.died")) from None
    finally:
        pool.shutdown(wait=not running, cancel_futures=True)
    return len(waiting)


def _keep(course: Course, paper: Paper, record: Record, job: Future[Marked], book: Book) -> None:
    try:
        marked = job.result()
    except BrokenProcessPool:
        raise
    except Exception as error:  # one submission must never stop the class
        record.failure = str(error) if isinstance(error, InputError) else repr(error)
        return
    notebook, answers = marked_notebook(paper, marked, course.lang), marked.answers.shown
    changed = {
        name for name in answers | record.answers if answers.get(name) != record.answers.get(name)
    }
    if any(part.role == "answer" and part.grade_id in changed for part in paper.parts):
        changed |= marked.outcomes.keys()
    folder = course.folder("autograded", record.id, paper.assignment)
    save(folder / paper.path.name, json.dumps(notebook))
    book.record(record.id, record.lms_id, notebook, changed if record.answers else set())
    record.failure, record.lang, record.answers = "", marked.lang, answers
    record.repairs = marked.answers.program.repairs
    record.outcomes = {name: asdict(outcome) for name, outcome in marked.outcomes.items()}
