"""Make the students' notebooks and fill the gradebook, with nbgrader's generate_assignment."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from attn_course.classroom.assignment import AssignmentNotebook, load_assignment
from attn_course.classroom.course import Course, first_few
from attn_course.classroom.grading.grader import runs_cells
from attn_course.classroom.nbgrader_adapter.converters import generate_assignment, load_config
from attn_course.classroom.nbgrader_adapter.gradebook import Gradebook
from attn_course.classroom.plan import Plan, source_digest, store_plan, stored_plan
from attn_course.classroom.releasing.planning import ensure_plan, make_plan
from attn_course.classroom.releasing.stated_points import stale_mentions
from attn_course.errors import InputError

MAX_LISTED = 40  # files in one line of the summary
_prepared: dict[
    tuple[Course, str], Plan
] = {}  # nbgrader's first step asks again, for each notebook


def release(course: Course, name: str) -> list[str]:
    """Check an assignment's solutions and make its release. Return what was decided."""
    before = {}
    with suppress(InputError):  # there may be no earlier release
        before = {n.path: n.editions[0] for n in load_assignment(course, name).notebooks}
    # nbgrader removes the old release before it starts, so fail before that.
    _prepared.pop((course, name), None)
    plan = prepare(course, name, config := load_config(course))
    config.CourseDirectory.assignment_id = name
    if reason := generate_assignment(config):
        raise InputError(course.t("release.nbgrader", name=name, reason=reason))

    said, notebooks = [], load_assignment(course, name).notebooks
    for notebook in notebooks:
        said += _describe(course, notebook)
        stale = stale_mentions(before.get(notebook.path, []), notebook.editions[0])
        said += [course.t("release.stale_points", cell=c, points=old) for c, old in stale.items()]
    given = [notebook.path.name for notebook in notebooks] + plan.files
    said.append(course.t("release.files", names=first_few(given, MAX_LISTED)))
    if plan.rewritten:
        said.append(course.t("release.rewritten", names=first_few(plan.rewritten, MAX_LISTED)))
    for why in sorted(set(plan.withheld.values())):
        names = [file for file, reason in plan.withheld.items() if reason == why]
        said.append(course.t(f"withheld.{why}", names=first_few(names, MAX_LISTED)))
    return said


def prepare(course: Course, name: str, config: Any) -> Plan:
    """Make and store an assignment's plan, and bring the gradebook's cells up to date."""
    plan = _prepared.get((course, name))
    if not plan or plan.source != source_digest(course, name):
        plan = make_plan(course, name, config)
        with Gradebook(course, load_assignment(course, name, False), config) as gradebook:
            gradebook.sync_cells(plan)
        _prepared[course, name] = plan
    store_plan(course, name, plan)
    return plan


def remove_withheld(course: Course, name: str, folder: Path) -> None:
    """Delete the staff's files from a folder into which nbgrader has copied the source's."""
    for file in stored_plan(course, name).withheld:
        (folder / file).unlink(missing_ok=True)
        for parent in Path(file).parents[:-1]:
            with suppress(OSError):  # it holds other files
                (folder / parent).rmdir()


def bring_up_to_date(course: Course, name: str) -> list[str]:
    """Release an assignment again if its source has changed, and return what was decided."""
    if not _is_current(course, name):
        print(course.t("run.source_changed", name=name))
        return release(course, name)
    ensure_plan(course, name, load_config(course))
    return []


def _is_current(course: Course, name: str) -> bool:
    """Say whether the release and the gradebook stem from the source as it now is."""
    assignment, stamp = load_assignment(course, name, False), course.records(name) / "released"
    released = [course.release(name) / notebook.path.name for notebook in assignment.notebooks]
    if not all(path.is_file() for path in (stamp, *released)):
        return False
    with Gradebook(course, assignment) as gradebook:
        return gradebook.has_notebooks() and stamp.read_text() == source_digest(course, name)


def _describe(course: Course, notebook: AssignmentNotebook) -> list[str]:
    """Say which way a notebook is graded, and what that protects against."""
    plan, file = notebook.plan, notebook.path.name
    if not notebook.tests:
        said = [course.t("release.by_hand", file=file)]
    elif plan.in_order:
        reason = course.t(f"order.{plan.in_order}", cell=plan.cause)
        said = [course.t("release.in_order", file=file, reason=reason)]
    else:
        said = [course.t("release.outside", file=file)]
        if runs_cells(notebook):
            said.append(course.t("release.second_run"))
    if plan.outside and runs_cells(notebook):
        said.append(course.t("release.kept_outside", names=first_few(plan.outside)))
    if plan.processes:
        said.append(course.t("release.processes"))
    if plan.warnings:
        said += [course.t("release.harmless", file=file), *plan.warnings]
    return said
