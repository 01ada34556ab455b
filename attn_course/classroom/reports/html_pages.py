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

from attn_course.classroom.assignment import Paper, Part
from attn_course.classroom.course import Course
from attn_course.classroom.reports.scores import REVIEW, STATUSES, Row, max_score, number
from attn_course.translation import translate


@dataclass
class Question:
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


def _render(template: str, lang: str, paper: Paper, **values: object) -> str:
    shared = {"lang": lang, "t": partial(translate, lang), "assignment": paper.assignment}
    return _templates().get_template(template).render(shared, most=max_score(paper), **values)


def feedback_page(course: Course, paper: Paper, row: Row) -> str:
    lang = row.record.lang or course.lang
    questions = _questions(paper, row, lang) if row.standing else []
    return _render(
        "feedback.html", lang, paper, row=row, questions=questions, site=course.dashboard
    )


def _questions(paper: Paper, row: Row, lang: str) -> list[Question]:
    """Each answer cell, with the tests that follow it."""
    assert row.standing
    questions: list[Question] = []
    for part in paper.parts:
        name = part.grade_id or ""
        if part.role in ("answer", "written", "task") or (part.role == "test" and not questions):
            title = name if part.is_code else translate(lang, "page.written", name=name)
            answer, comment = row.record.answers.get(name, ""), row.standing.comments.get(name, "")
            questions.append(Question(title, answer, part.is_code, comment))
        mark = row.standing.marks.get(name)
        if mark and (part.points or mark.score):
            question, outcome = questions[-1], row.record.outcomes.get(name, {})
            earned = None if mark.is_open else mark.score
            is_blank = part.role == "written" and not question.answer
            label = translate(lang, "page.no_answer") if is_blank else _label(part, outcome, lang)
            question.lines.append((label, earned, part.points or 0))
            question.replaced = outcome.get("replaced") or question.replaced
            if outcome.get("error"):
                found = outcome["explanations"]
                question.explanations += [e for e in found if e not in question.explanations]
    return questions


def _label(part: Part, outcome: dict[str, Any], lang: str) -> str:
    if part.role != "test":
        return translate(lang, "page.by_hand")
    aspect = outcome.get("aspect")
    return translate(lang, f"aspects.{aspect}") if aspect else str(part.grade_id)


def report_page(course: Course, paper: Paper, rows: list[Row], warnings: list[str]) -> str:
    scored = [(row.record, row.standing) for row in rows if row.standing]
    scores = [standing.score for _, standing in scored]
    width = max(1, math.ceil(max_score(paper) / 15))
    bins = Counter(int(score // width) for score in scores)
    top = max([int(max_score(paper) // width), *bins])

    passes, mistakes = [], Counter[tuple[str, str]]()
    for part in (part for part in paper.parts if part.points and scored):
        name = part.grade_id or ""
        marks = [s.marks[name] for _, s in scored if name in s.marks and not s.marks[name].is_open]
        outcome = scored[0][0].outcomes.get(name, {})
        label = f"{outcome.get('function') or name} · {_label(part, outcome, course.lang)}"
        full = sum(mark.score >= (part.points or 0) for mark in marks)
        passes.append((name if label == f"{name} · {name}" else label, full, len(marks)))
    for record, _ in scored:
        failed = {name: outcome for name, outcome in record.outcomes.items() if outcome["error"]}
        worth = {part.grade_id for part in paper.parts if part.points}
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
        paper,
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
            f"../feedback/{row.record.id}/{paper.assignment}/{paper.path.stem}.html"
        ),
    )
