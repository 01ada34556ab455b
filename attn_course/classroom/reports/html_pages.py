"""The student's feedback page and the instructor's report. Each is one file with no script."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from attn_course.classroom.assignment import CourseAssignment, NotebookCell
from attn_course.classroom.course import Course
from attn_course.classroom.grading.pictures import MARK, stored_pictures, with_pictures
from attn_course.classroom.reports.scores import REVIEW, STATUSES, ScoreRow, max_score, number
from attn_course.translation import translate


@dataclass
class Question:
    """One answer on a feedback page, with its points and explanations."""

    title: str
    answer: str = ""
    is_code: bool = True
    comment: str = ""
    lines: list[tuple[str, float | None, float]] = field(default_factory=list)  # earned, out of
    explanations: list[dict[str, Any]] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, auto_reload=False
    )
    templates.filters["number"] = number
    return templates


def _render(template: str, lang: str, assignment: CourseAssignment, **values: object) -> str:
    shared = {"lang": lang, "t": partial(translate, lang), "assignment": assignment.name}
    return _templates().get_template(template).render(shared, most=max_score(assignment), **values)


def feedback_page(course: Course, assignment: CourseAssignment, row: ScoreRow) -> str:
    """Return one student's feedback as HTML."""
    lang = row.record.lang or course.lang
    questions = _questions(assignment, row, lang) if row.result else []
    pictures = {}
    if any(MARK.search(question.answer) for question in questions):
        pictures = stored_pictures(course.folder("autograded", row.record.id, assignment.name))
    return _render(
        "feedback.html",
        lang,
        assignment,
        row=row,
        questions=questions,
        site=course.dashboard,
        pieces=partial(with_pictures, pictures=pictures),
    )


def _questions(assignment: CourseAssignment, row: ScoreRow, lang: str) -> list[Question]:
    """Group each answer cell with the tests that follow it."""
    assert row.result
    questions: list[Question] = []
    current = None
    for cell in assignment.cells:
        name = cell.grade_id or ""
        # A test joins the answer before it only within its own notebook.
        place = name.rpartition("/")[0]
        if cell.role in ("answer", "written", "task") or (cell.role == "test" and place != current):
            current = place
            title = name if cell.is_code else translate(lang, "page.written", name=name)
            answer, comment = row.record.answers.get(name, ""), row.result.comments.get(name, "")
            questions.append(Question(title, answer, cell.is_code, comment))
        mark = row.result.marks.get(name)
        if mark and (cell.points or mark.score):
            question, outcome = questions[-1], row.record.outcomes.get(name, {})
            earned = None if mark.is_open else mark.score
            is_blank = cell.role == "written" and not question.answer
            label = translate(lang, "page.no_answer") if is_blank else _label(cell, outcome, lang)
            question.lines.append((label, earned, cell.points or 0))
            question.replaced = outcome.get("replaced") or question.replaced
            if outcome.get("error"):
                found = outcome["explanations"]
                question.explanations += [e for e in found if e not in question.explanations]
    return questions


def _label(cell: NotebookCell, outcome: dict[str, Any], lang: str) -> str:
    if cell.role != "test":
        return translate(lang, "page.by_hand")
    aspect = outcome.get("aspect")
    return translate(lang, f"aspects.{aspect}") if aspect else str(cell.grade_id)


def report_page(
    course: Course, assignment: CourseAssignment, rows: list[ScoreRow], warnings: list[str]
) -> str:
    """Return the instructor's report on the class as HTML."""
    scored = [(row.record, row.result) for row in rows if row.result]
    scores = [result.score for _, result in scored]
    width = max(1, math.ceil(max_score(assignment) / 15))
    bins = Counter(int(score // width) for score in scores)
    top = max([int(max_score(assignment) // width), *bins])

    passes, mistakes = [], Counter[tuple[str, str]]()
    for cell in (cell for cell in assignment.cells if cell.points and scored):
        name = cell.grade_id or ""
        marks = [s.marks[name] for _, s in scored if name in s.marks and not s.marks[name].is_open]
        outcome = scored[0][0].outcomes.get(name, {})
        label = f"{outcome.get('function') or name} · {_label(cell, outcome, course.lang)}"
        full = sum(mark.score >= (cell.points or 0) for mark in marks)
        passes.append((name if label == f"{name} · {name}" else label, full, len(marks)))
    for record, _ in scored:
        failed = {name: outcome for name, outcome in record.outcomes.items() if outcome["error"]}
        worth = {cell.grade_id for cell in assignment.cells if cell.points}
        mistakes.update(
            {
                (o["function"] or name, m)
                for name, o in failed.items()
                if name in worth
                for m in o["mistakes"]
            }
        )
    common = sorted(mistakes.items(), key=lambda item: (-item[1], item[0]))[:12]
    return _render(
        "report.html",
        course.lang,
        assignment,
        rows=rows,
        review=[row for row in rows if row.status == REVIEW],
        counts={status: sum(row.status == status for row in rows) for status in STATUSES},
        unmarked=sum(row.unmarked > 0 for row in rows),
        median=statistics.median(scores) if scores else None,
        histogram=[(step * width, bins[step]) for step in range(top + 1)],
        passes=passes,
        mistakes=[
            (f"{where} · {course.t(f'mistakes.{kind}.title')}", count)
            for (where, kind), count in common
        ],
        warnings=warnings,
        link=lambda row: quote(
            f"../feedback/{row.record.id}/{assignment.name}/{assignment.topic}.html"
        ),
    )
