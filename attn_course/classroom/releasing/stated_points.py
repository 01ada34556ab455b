"""Keep the points that a handout states in line with those of its cells."""

import re
from typing import Any

from attn_course.classroom.assignment import NotebookCell, cells_of
from attn_course.judge import EXERCISES
from attn_course.translation import LANGUAGES, translate

# The built-in notebooks' wording, in each language.
_TOTALS = re.compile(r"(Points: |自動採点 )[\d.]+( automatic \+ |点＋記述 )[\d.]+")
_HIDDEN_TEST = re.compile(
    r"\A(# (?:Hidden test of .* \(|.* の非公開テスト：.*（))[\d.]+(?= pt\)|点）)"
)
_WRITTEN = re.compile(r"[\d.]+(?:( points?)(?=, marked by your instructor)|(?=点・教員が採点))")


def restate_points(cells: list[dict[str, Any]]) -> None:
    """Rewrite the built-in prose, comments and tables to say what the cells are now worth."""
    roles = cells_of({"cells": cells})
    automatic = sum(cell.points or 0 for cell in roles if cell.role == "test")
    written = sum(cell.points or 0 for cell in roles if cell.role != "test")
    for at, (cell, role) in enumerate(zip(cells, roles, strict=True)):
        text = role.source
        if role.role == "test":
            text = _HIDDEN_TEST.sub(rf"\g<1>{role.points:g}", text)
        elif role.role == "text":
            text = _TOTALS.sub(rf"\g<1>{automatic:g}\g<2>{written:g}", text)
            following = next((c for c in roles[at:] if c.role in ("answer", "written")), None)
            if following and following.role == "written":
                text = _with_written_points(text, following.points or 0)
            elif following:
                text = _without_unscored_rows(text, following.grade_id or "", roles)
        cell["source"] = text


def stale_mentions(before: list[NotebookCell], after: list[NotebookCell]) -> dict[str, float]:
    """Return the old points of each reweighed cell, if the text gives them as often as it did."""

    def mentions(cells: list[NotebookCell], points: float) -> int:
        number = re.escape(f"{points:g}")
        pattern = rf"(?i)(?<![\d.]){number} ?(points?|pts?|marks?|点)|\|\s*{number}\s*\|"
        return sum(len(re.findall(pattern, cell.source)) for cell in cells)

    old = {cell.grade_id: cell.points for cell in before if cell.points}
    return {
        cell.grade_id or "": was
        for cell in after
        if (was := old.get(cell.grade_id)) and was != cell.points
        if mentions(after, was) >= mentions(before, was) > 0
    }


def _with_written_points(text: str, points: float) -> str:
    unit = " point" if points == 1 else " points"
    return _WRITTEN.sub(lambda found: f"{points:g}{unit if found[1] else ''}", text)


def _without_unscored_rows(text: str, function: str, cells: list[NotebookCell]) -> str:
    """Drop the rows of a function's table of hidden tests that no longer earn anything."""
    scored = {cell.grade_id for cell in cells if cell.points}
    if function in EXERCISES and f"## `{function}(" in text:
        for aspect in EXERCISES[function].points:
            for lang in LANGUAGES if f"{function}-{aspect}" not in scored else ():
                label = re.escape(translate(lang, f"aspects.{aspect}"))
                text = re.sub(rf"^\| {label} \|.*\n?", "", text, flags=re.M)
    return text
