"""Grade all that has changed, on every core, saving each submission as it is done."""

import json
import os
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

from tqdm import tqdm

import attn_core
import attn_course
from attn_course.classroom.assignment import AssignmentNotebook
from attn_course.classroom.course import Course
from attn_course.classroom.grading.autograded_notebook import autograded_notebook
from attn_course.classroom.grading.grader import GradedSubmission
from attn_course.classroom.grading.jobs import grade_in_pool, submitted_files
from attn_course.classroom.grading.pool import run_all
from attn_course.classroom.nbgrader_adapter import Gradebook
from attn_course.classroom.records import Record, Records
from attn_course.errors import GraderFault
from attn_course.files.storage import digest, save
from attn_course.runner import sandbox

MAX_JOBS = 8


def grader_files() -> list[Path]:
    """Return the project's files that can change a score or its feedback.

    They are part of each submission's fingerprint, so an upgrade grades everyone again.
    """
    core, course = Path(attn_core.__file__).parent, Path(attn_course.__file__).parent
    found = [*core.rglob("*.py"), *course.rglob("*.py"), *course.glob("text/*/*.toml")]
    return sorted(path for path in found if core / "pretrained" not in path.parents)


def grade_changed(
    course: Course,
    notebook: AssignmentNotebook,
    records: Records,
    gradebook: Gradebook,
    hidden: tuple[Path, ...] = (),
    jobs: int | None = None,
    force: bool = False,
) -> int:
    """Grade the submissions whose work or tests have changed, and return how many there were."""
    settings = course.seed, course.seconds, course.lang, sandbox.available()
    tests = digest([notebook.path.parent, *settings, *grader_files()])
    booked, waiting = gradebook.students(), {}
    for record in (record for record in records.values() if not record.problem):
        fingerprint = digest([tests, *submitted_files(course, notebook, record.id)])
        saved = course.folder("autograded", record.id, notebook.assignment) / notebook.path.name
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
    job = partial(grade_in_pool, course, notebook.assignment, hidden=hidden)
    by_id = {records[student].id: records[student] for student in waiting}
    with closing(run_all(job, by_id, jobs)) as results:
        progress = tqdm(results, course.t("run.grading"), len(waiting), mininterval=0.5)
        for student_id, result in progress:
            record = by_id[student_id]
            if isinstance(result, GraderFault):
                record.failure = course.t("faults.no_score", cause=result.describe(course.lang))
            elif isinstance(result, Exception):
                record.failure = str(result)
            else:
                _store_result(course, notebook, record, result, gradebook)
            # Last of all: whatever a kill cuts short is done again next time.
            record.fingerprint = "" if record.failure else waiting[record.student]
            records.save(record)
    return len(waiting)


def _store_result(
    course: Course,
    notebook: AssignmentNotebook,
    record: Record,
    graded: GradedSubmission,
    gradebook: Gradebook,
) -> None:
    nb, answers = autograded_notebook(notebook, graded, course.lang), graded.answers.shown
    changed = {
        name for name in answers | record.answers if answers.get(name) != record.answers.get(name)
    }
    if any(cell.role == "answer" and cell.grade_id in changed for cell in notebook.cells):
        changed |= graded.outcomes.keys()
    folder = course.folder("autograded", record.id, notebook.assignment)
    save(folder / notebook.path.name, json.dumps(nb))
    gradebook.record(record.id, record.lms_id, nb, changed if record.answers else set())
    record.failure, record.lang, record.answers = "", graded.lang, answers
    record.repairs = graded.answers.program.repairs
    record.outcomes = {name: asdict(outcome) for name, outcome in graded.outcomes.items()}
