"""Decide how an assignment is graded and what is handed out, by running its model answers."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from attn_course.classroom.assignment import AssignmentNotebook, cells_of, load_assignment
from attn_course.classroom.course import Course
from attn_course.classroom.grading.in_order import NotebookRun
from attn_course.classroom.grading.validation import decide, failures, run_model
from attn_course.classroom.nbgrader_adapter import converters
from attn_course.classroom.plan import NotebookPlan, Plan, source_digest, store_plan, stored_plan
from attn_course.classroom.releasing import handout
from attn_course.classroom.releasing.stated_points import restate_points
from attn_course.errors import InputError


def ensure_plan(course: Course, name: str, config: Any) -> None:
    """Make the plan of an assignment that is already in students' hands, if it has none."""
    if stored_plan(course, name).source != source_digest(course, name):
        store_plan(course, name, make_plan(course, name, config, strict=False))


def make_plan(course: Course, name: str, config: Any, strict: bool = True) -> Plan:
    """Return an assignment's plan, or raise InputError if it cannot be graded.

    `strict` is for a new release. Without it, what was handed out before stays so.
    """
    digest, folder = source_digest(course, name), course.source(name)
    notebooks, cells = [], {}
    seconds = converters.cell_timeout(config)
    for notebook in load_assignment(course, name, released=False).notebooks:
        path = notebook.path
        if handout.is_named_for_staff(path.stem) and not any(c.points for c in notebook.cells):
            raise InputError(course.t("release.staff_notebook", file=path))
        cells[path.name], expanded = converters.full_cells(course, path, config)
        restate_points(cells[path.name])
        full = cells_of({"cells": cells[path.name]})
        start = NotebookPlan("autotest" if expanded else "", "".join(expanded[:1]), seconds=seconds)
        notebooks.append(replace(notebook, cells=full, editions=[full], plan=start))

    files = converters.source_files(folder, config)
    withheld = handout.staff_files(folder, files, _handout_text(notebooks))
    if not strict:
        withheld = {file: "name" for file in files if not (course.release(name) / file).exists()}

    def trial(notebook: AssignmentNotebook, without: Collection[str] = ()) -> AssignmentNotebook:
        kept = (file for file in files if file not in withheld and file not in without)
        return replace(notebook, files=tuple(folder / file for file in kept))

    tried = [_first_run(course, trial(notebook)) for notebook in notebooks]
    notebooks, runs = [notebook for notebook, _ in tried], [run for _, run in tried]
    written = sorted({file for run in runs for file in run.written}) if strict else []
    # What the model writes is kept back, unless some notebook also needs it as its input.
    for names in (written, *([file] for file in written if len(written) > 1)):
        if not withheld.keys() >= set(names):
            again = [run_model(course, trial(notebook, names)) for notebook in notebooks]
            if sum(map(_trouble, again)) <= sum(map(_trouble, runs)):
                withheld, runs = withheld | dict.fromkeys(names, "output"), again
    plans = {
        notebook.path.name: decide(course, trial(notebook), run, list(withheld), strict)
        for notebook, run in zip(notebooks, runs, strict=True)
    }
    return Plan(
        source=digest,
        files=[file for file in files if file not in withheld],
        withheld=withheld,
        rewritten=[file for file in written if file not in withheld],
        editable=converters.editable_files(name, config),
        notebooks=plans,
        cells=cells,
    )


def _handout_text(notebooks: list[AssignmentNotebook]) -> str:
    """Return all that students read. An answer with no marked solution is replaced whole."""
    texts = []
    for cell in (cell for notebook in notebooks for cell in notebook.cells):
        text = handout.without_hidden_parts(cell.source)
        if cell.role not in ("answer", "written") or text != cell.source:
            texts.append(text)
    return "\n".join(texts)


def _first_run(
    course: Course, notebook: AssignmentNotebook
) -> tuple[AssignmentNotebook, NotebookRun]:
    """Run the model, and let the notebook start other programs only if it needs to."""
    run = run_model(course, notebook)
    if trouble := _trouble(run):
        allowed = replace(notebook, plan=replace(notebook.plan, processes=True))
        if _trouble(second := run_model(course, allowed)) < trouble:
            return allowed, second
    return notebook, run


def _trouble(run: NotebookRun) -> int:
    return sum(cell.refused for _, cell in run.cells) + len(failures(run))
