"""Grade the instructor's own solutions, to learn how a notebook can be graded or why it cannot."""

import re
from dataclasses import replace

from attn_course.catalog import ROOT
from attn_course.classroom.assignment import AssignmentNotebook, cells_of
from attn_course.classroom.course import Course, first_few
from attn_course.classroom.grading.answers import find_answers
from attn_course.classroom.grading.cell_order import Step
from attn_course.classroom.grading.grader import limits_for
from attn_course.classroom.grading.in_order import (
    NotebookRun,
    describe_error,
    outcomes_of,
    run_in_order,
)
from attn_course.classroom.grading.outside import run_outside
from attn_course.classroom.grading.results import CellResult
from attn_course.classroom.grading.structure import is_judge_test, reason_for_order
from attn_course.classroom.plan import NotebookPlan, stored_plan
from attn_course.errors import InputError
from attn_course.runner.shell_client import CellRun
from attn_course.runner.student_file import Cell, StudentFile
from attn_course.runner.worker_client import retry_after_fault
from attn_course.translation import LANGUAGES

# With these a test may lack only what the grader has: a staff file, or an earlier test's names.
_LACKS = ("FileNotFoundError", "ImportError", "ModuleNotFoundError", "NameError")


@retry_after_fault
def run_model(course: Course, notebook: AssignmentNotebook) -> NotebookRun:
    """Run the model answers and the tests in order. An unedited built-in notebook needs no run."""
    if _is_built_in(notebook):
        return NotebookRun()
    steps = [
        Step(cell.source, index + 1, index, cell)
        for index, cell in enumerate(notebook.cells)
        if cell.is_code and not is_judge_test(cell)
    ]
    return run_in_order(notebook, steps, limits_for(course, notebook), is_model=True)


def failures(run: NotebookRun) -> list[tuple[Step, CellRun]]:
    """Return the cells that raised an error or were stopped, unless they are meant to."""
    return [
        (step, cell)
        for step, cell in run.cells
        if (cell.error or cell.stop) and not (step.original and step.original.may_raise)
    ]


@retry_after_fault
def decide(
    course: Course,
    notebook: AssignmentNotebook,
    run: NotebookRun,
    withheld: list[str],
    strict: bool,
) -> NotebookPlan:
    """Return how a notebook is graded, or raise InputError unless its solutions get full marks.

    `strict` also refuses a notebook that would be broken in students' hands.
    """
    broken = [(step, cell) for step, cell in failures(run) if step.role != "test"]
    inside = outcomes_of(notebook, run, course.lang)
    failed = _short_of_points(notebook, inside)
    is_excused = not broken and all(run.tests[name].error in _LACKS for name in failed)
    if strict and (_lacks_a_question(course, notebook, broken) or (failed and not is_excused)):
        raise _refusal(course, notebook, broken, failed, withheld)

    outside = [n for n, test in notebook.tests.items() if is_judge_test(test) or n in failed]
    reason, cause = notebook.plan.in_order, notebook.plan.cause
    if not reason and (found := reason_for_order(notebook)):
        reason, cause = found[0], found[1].grade_id or str(notebook.cells.index(found[1]) + 1)
    if not reason:
        lost, repairs = _try_outside(course, notebook, list(notebook.tests))
        if cause := next((name for name in lost if name in inside and name not in failed), ""):
            reason = "not_plain"
    if reason:
        lost, repairs = _try_outside(course, notebook, outside)
    if lost:
        raise _refusal(
            course, notebook, broken, lost | {n: failed[n] for n in lost if n in failed}, withheld
        )
    warnings = [_cell_fault(course, step, cell) for step, cell in broken]
    return replace(
        notebook.plan,
        in_order=reason,
        cause=cause,
        outside=outside,
        usual_repairs=repairs,
        warnings=warnings,
    )


def _lacks_a_question(
    course: Course, notebook: AssignmentNotebook, broken: list[tuple[Step, CellRun]]
) -> bool:
    """Say whether a cell needs a name that seems to be a dropped question's.

    A lesson may show a NameError on purpose, with a variable in a cell that students can edit.
    """
    known = {name for cell in notebook.cells if cell.is_code for name in cell.binds}
    earlier = stored_plan(course, notebook.assignment).cells.get(notebook.path.name, [])
    asked = {n for c in cells_of({"cells": earlier}) if c.role == "answer" for n in c.binds}
    for step, cell in broken:
        found = re.match(r"name '(\w+)'", cell.message)
        if cell.error == "NameError" and found and found[1] not in known:
            is_editable = step.original and not step.original.grade_id
            if found[1] in asked or not is_editable or re.search(rf"\b{found[1]}\(", step.source):
                return True
    return False


def _is_built_in(notebook: AssignmentNotebook) -> bool:
    place = notebook.assignment, notebook.path.name
    shipped = [ROOT.joinpath("solutions", lang, *place) for lang in LANGUAGES]
    source = notebook.path.read_bytes()
    return any(path.is_file() and path.read_bytes() == source for path in shipped)


def _try_outside(
    course: Course, notebook: AssignmentNotebook, tests: list[str]
) -> tuple[dict[str, CellResult], list[str]]:
    """Return the tests that the model fails outside its process, and the repairs that it gets."""
    cells = (
        Cell("code" if cell.is_code else "markdown", cell.source, number, cell.grade_id, cell.id)
        for number, cell in enumerate(notebook.cells, start=1)
    )
    program = find_answers(notebook, StudentFile(tuple(cells), None), course.lang).program
    limits = limits_for(course, notebook)
    outcomes = run_outside(notebook, tests, program, limits, course.seed, course.lang)
    return _short_of_points(notebook, outcomes), program.repairs


def _short_of_points(
    notebook: AssignmentNotebook, outcomes: dict[str, CellResult]
) -> dict[str, CellResult]:
    return {
        name: outcome
        for name, outcome in outcomes.items()
        if outcome.error or outcome.earned < (notebook.tests[name].points or 0) * (1 - 1e-9)
    }


def _cell_fault(course: Course, step: Step, cell: CellRun) -> str:
    name = step.original.grade_id if step.original else None
    place = name or course.t("repairs.cell", number=step.number)
    if cell.stop:
        reason = course.t("mistakes.crash.title" if cell.stop == "crash" else "release.too_slow")
    else:
        reason = describe_error(cell)[:600]
    return course.t("release.fails", cell=place, reason=reason)


def _refusal(
    course: Course,
    notebook: AssignmentNotebook,
    broken: list[tuple[Step, CellRun]],
    tests: dict[str, CellResult],
    withheld: list[str],
) -> InputError:
    """Word a refusal. Other cells come before the tests, since their errors are the cause."""
    lines = [course.t("release.refused", file=notebook.path)]
    lines += [_cell_fault(course, step, cell) for step, cell in broken]
    for name, outcome in tests.items():
        reason = outcome.error[:600] or f"{outcome.earned:g} / {notebook.tests[name].points:g}"
        lines.append(course.t("release.fails", cell=name, reason=reason))
    if _lacks_a_question(course, notebook, broken):
        lines.append(course.t("release.undefined"))
    if withheld:
        lines.append(course.t("release.unseen_files", names=first_few(withheld)))
    return InputError("\n".join([*lines, course.t("release.advice")]))
