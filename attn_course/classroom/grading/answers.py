"""Find a student's code and written answers, whatever became of the notebook's cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from attn_course.classroom.assignment import Paper, Part
from attn_course.runner.program import Program, make_program
from attn_course.runner.student_file import Cell, Work
from attn_course.translation import translate

_SCRIPT_PROSE = re.compile(r'^#(?!!| ?In ?\[| %%| coding)[ ]?(.*)|^r?"""([\s\S]*?)"""', re.M)


@dataclass(frozen=True)
class Answers:
    program: Program
    shown: dict[str, str]  # what to put in each answer cell, by its grade id
    extra: list[str]  # code cells of the student's own


def find_answers(paper: Paper, work: Work, lang: str) -> Answers:
    places = _places(paper, work)
    code = [
        cell
        for cell, part in places.items()
        if cell.kind == "code" and not (part and _is_not_for_running(part, cell))
    ]
    # What is given and has gone missing runs first.
    present = {s.source for s in make_program(code, lang).statements}
    lost = [
        Cell("code", statement.source)
        for part in paper.editions[0]
        if part.role == "given"
        for statement in part.statements
        if statement.source not in present
    ]
    program = make_program([*lost, *code], lang, "given")
    # The notebook's own tests and pictures only take time. Outside their cells, a line that
    # sets a name may be the student's own.
    shows = [p for edition in paper.editions for p in edition if p.role in ("test", "picture")]
    known = {statement.source for part in shows for statement in part.statements}
    cells_of = {
        translate(lang, "repairs.cell", number=c.number) for c, p in places.items() if p in shows
    }
    program.statements = [
        s
        for s in program.statements
        if s.source not in known or (s.binds and s.file not in cells_of)
    ]
    program.repairs[:0] = _damage(paper, work, places, program)

    shown = _written(paper, work, places)
    extra = [c.source for c in code if c.source.strip() and not _is_expected(places[c], c)]
    for part in paper.parts:
        if part.role == "answer" and part.grade_id:
            cells = [c.source for c in code if (p := places[c]) and p.grade_id == part.grade_id]
            # Written elsewhere, it still belongs where the marker will look.
            defining = [s.source for s in program.statements if s.binds & part.binds & paper.wanted]
            cells += [text for text in defining if not any(text in cell for cell in cells)]
            if cells or (extra and part.points is not None):
                shown[part.grade_id] = (
                    "\n\n".join(cells) or f"# {translate(lang, 'notes.see_below')}"
                )
    return Answers(program, shown, extra)


def _places(paper: Paper, work: Work) -> dict[Cell, Part | None]:
    """Which of the handed-out cells each one is: by its ids, or else by its text."""
    editions = sorted(paper.editions, key=lambda edition: -_likeness(edition, work))
    parts = [part for edition in reversed(editions) for part in edition]
    by_grade_id = {part.grade_id: part for part in parts if part.grade_id}
    by_id = {part.id: part for part in parts if part.id}
    by_text = {part.source.strip(): part for part in parts if part.role != "written"}
    return {
        cell: by_grade_id.get(cell.grade_id)
        if cell.grade_id
        else by_text.get(cell.source.strip()) or by_id.get(cell.id or "")
        for cell in work.cells
    }


def _likeness(edition: list[Part], work: Work) -> int:
    return len({part.source for part in edition} & {cell.source for cell in work.cells})


def _is_not_for_running(part: Part, cell: Cell) -> bool:
    unchanged = part.source.strip() == cell.source.strip()
    return part.role == "written" or (unchanged and part.role in ("test", "picture"))


def _is_expected(part: Part | None, cell: Cell) -> bool:
    return part is not None and (
        part.role == "answer" or part.source.strip() == cell.source.strip()
    )


def _damage(
    paper: Paper, work: Work, places: dict[Cell, Part | None], program: Program
) -> Iterator[str]:
    def note(kind: str, names: list[str]) -> list[str]:
        listed = ", ".join(name[:40] for name in names[:4]) + ", …" * (len(names) > 4)
        return [translate(program.lang, f"notes.{kind}", names=listed)] if names else []

    defined = Counter(n for s in program.statements if s.source.startswith("def ") for n in s.binds)
    yield from note("redefined", sorted(name for name in paper.wanted if defined[name] > 1))
    if not any(cell.grade_id for cell in work.cells):
        if len(work.cells) > 1:
            yield translate(program.lang, "notes.stripped")
        return
    expected = [part.grade_id for part in paper.editions[0] if part.grade_id]
    found = [part.grade_id for part in places.values() if part and part.grade_id in expected]
    order = [name for name in dict.fromkeys(found) if name]
    yield from note("deleted", [name for name in expected if name not in found])
    yield from note("duplicated", [name for name in order if found.count(name) > 1])
    yield from note(
        "foreign", [c.grade_id for c, part in places.items() if c.grade_id and not part]
    )
    edited = [p for c, p in places.items() if p and p.is_code and not _is_expected(p, c)]
    yield from note("edited", [part.grade_id for part in edited if part.grade_id])
    if order != [name for name in expected if name in order]:
        yield translate(program.lang, "notes.moved")


def _written(paper: Paper, work: Work, places: dict[Cell, Part | None]) -> dict[str, str]:
    """An answer is what the student wrote in its cell, or in or after its question."""
    question_of: dict[str, str | None] = {}  # each handed-out line, and what it leads to
    stubs = set()
    for edition in paper.editions:
        for part, following in zip(edition, [*edition[1:], edition[-1]], strict=True):
            lines = [line.strip() for line in part.source.splitlines()]
            if part.role == "written":
                stubs.update(lines)
            else:
                leads_to = following.grade_id if following.role == "written" else None
                question_of |= dict.fromkeys(lines, leads_to)
                question_of |= {line.lstrip("# "): leads_to for line in lines if part.is_code}

    answers: dict[str | None, list[str]] = defaultdict(list)
    current = None
    for cell, place in places.items():
        if place and place.role == "written":
            current = place.grade_id
            answers[current] += [
                n for n in cell.source.split("\n") if n.strip() not in stubs - {""}
            ]
            continue
        for line in _prose(cell, with_comments=len(work.cells) == 1 or bool(current and not place)):
            if len(line) > 10 and line in question_of:  # shorter lines may be anyone's
                current = question_of[line]
            elif line not in question_of and line not in stubs:
                answers[current].append(line)
    texts = {name: "\n".join(lines).strip() for name, lines in answers.items()}
    # Text elsewhere may be the answer, so a person should look before it earns nothing.
    return {
        part.grade_id: text
        for part in paper.parts
        if part.role == "written" and part.grade_id
        if (text := texts.get(part.grade_id) or texts.get(None))
    }


def _prose(cell: Cell, with_comments: bool) -> list[str]:
    """A script keeps its text as comments or strings, and some students answer in a comment."""
    if cell.kind == "code":
        blocks = _SCRIPT_PROSE.findall(cell.source) if with_comments else []
        return [line.strip() for block in blocks for line in "".join(block).splitlines()]
    return [line.strip() for line in cell.source.splitlines()]
