"""Find a student's code and written answers, whatever became of the notebook's cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from attn_course.classroom.assignment import AssignmentNotebook, NotebookCell
from attn_course.classroom.course import first_few
from attn_course.classroom.grading.pictures import Pictures
from attn_course.runner.program import Program, make_program
from attn_course.runner.student_file import Cell, StudentFile
from attn_course.translation import translate

_SCRIPT_PROSE = re.compile(r'^#(?!!| ?In ?\[| %[%a-z]| coding)[ ]?(.*)|^r?"""([\s\S]*?)"""', re.M)


@dataclass(frozen=True)
class Answers:
    """What a student wrote: the code to run, and the text to show a marker."""

    program: Program
    shown: dict[str, str]  # what to put in each answer cell, by its grade id
    extra: list[str]  # code cells of the student's own
    pictures: dict[str, str] = field(default_factory=dict)  # for the marks in written answers
    damage: list[str] = field(default_factory=list)  # the repairs that concern cells, not code


def find_answers(notebook: AssignmentNotebook, work: StudentFile, lang: str) -> Answers:
    """Match a student's cells to the assignment's, and collect their code and prose."""
    places = _places(notebook, work)
    code = [
        cell
        for cell, original in places.items()
        if cell.kind == "code" and not (original and _is_not_for_running(original, cell))
    ]
    # What is given and has gone missing runs first.
    present = {s.source for s in make_program(code, lang).statements}
    lost = [
        Cell("code", statement.source)
        for original in notebook.editions[0]
        if original.role == "given"
        for statement in original.statements
        if statement.source not in present
    ]
    program = make_program([*lost, *code], lang, "given")
    # The notebook's own tests and pictures only take time. Outside their cells, a line that
    # sets a name may be the student's own.
    shows = [o for edition in notebook.editions for o in edition if o.role in ("test", "picture")]
    known = {statement.source for original in shows for statement in original.statements}
    shown_files = {
        translate(lang, "repairs.cell", number=c.number) for c, o in places.items() if o in shows
    }
    program.statements = [
        s
        for s in program.statements
        if s.source not in known or (s.binds and s.file not in shown_files)
    ]
    _mark_roles(notebook, program)
    damage = list(_damage(notebook, work, places, program))

    pictures = Pictures(lang)
    shown = _written(notebook, work, places, pictures)
    if any(pictures.left_out in text for text in shown.values()):
        damage.append(pictures.limits)
    program.repairs[:0] = damage
    extra = [c.source for c in code if c.source.strip() and not _is_expected(places[c], c)]
    for original in notebook.cells:
        if original.role == "answer" and original.grade_id:
            cells = [c.source for c in code if (o := places[c]) and o.grade_id == original.grade_id]
            # Written elsewhere, it still belongs where the marker will look.
            defining = [
                s.source
                for s in program.statements
                if s.binds & original.binds & notebook.answer_names
                and not any(
                    o and o.role == "answer" and s.source in c.source and s.binds & o.binds
                    for c, o in places.items()
                )
            ]
            cells += [text for text in defining if not any(text in cell for cell in cells)]
            if cells or (extra and original.points is not None):
                shown[original.grade_id] = (
                    "\n\n".join(cells) or f"# {translate(lang, 'notes.see_below')}"
                )
    return Answers(program, shown, extra, pictures.found, damage)


def _mark_roles(notebook: AssignmentNotebook, program: Program) -> None:
    """Tell the program which names are asked for, and which statements are the instructor's."""
    handed_out = notebook.editions[0]
    tested = {w for c in notebook.cells if c.role == "test" for w in re.findall(r"\w+", c.source)}
    asked = notebook.answer_names & tested
    is_function = {
        name: statement.source.startswith(("def ", "@"))
        for cell in notebook.cells
        if cell.role == "answer"
        for statement in cell.statements
        for name in statement.binds & asked
    }
    program.asked_functions = frozenset(name for name in asked if is_function[name])
    program.asked_variables = asked - program.asked_functions
    given = {s.source for cell in handed_out if cell.role == "given" for s in cell.statements}
    program.statements = [replace(s, is_given=s.source in given) for s in program.statements]


def _places(notebook: AssignmentNotebook, work: StudentFile) -> dict[Cell, NotebookCell | None]:
    """Find which handed-out cell each of the student's is: by its ids, or else by its text."""
    editions = sorted(notebook.editions, key=lambda edition: -_likeness(edition, work))
    originals = [original for edition in reversed(editions) for original in edition]
    by_grade_id = {original.grade_id: original for original in originals if original.grade_id}
    by_id = {original.id: original for original in originals if original.id}
    by_text = {
        original.source.strip(): original for original in originals if original.role != "written"
    }
    return {
        cell: by_grade_id.get(cell.grade_id)
        if cell.grade_id
        else by_text.get(cell.source.strip()) or by_id.get(cell.id or "")
        for cell in work.cells
    }


def _likeness(edition: list[NotebookCell], work: StudentFile) -> int:
    return len({original.source for original in edition} & {cell.source for cell in work.cells})


def _is_not_for_running(original: NotebookCell, cell: Cell) -> bool:
    unchanged = original.source.strip() == cell.source.strip()
    return original.role == "written" or (unchanged and original.role in ("test", "picture"))


def _is_expected(original: NotebookCell | None, cell: Cell) -> bool:
    return original is not None and (
        original.role == "answer" or original.source.strip() == cell.source.strip()
    )


def _damage(
    notebook: AssignmentNotebook,
    work: StudentFile,
    places: dict[Cell, NotebookCell | None],
    program: Program,
) -> Iterator[str]:
    def note(kind: str, names: list[str]) -> list[str]:
        listed = first_few([name[:40] for name in names], 4)
        return [translate(program.lang, f"notes.{kind}", names=listed)] if names else []

    defined = Counter(n for s in program.statements if s.source.startswith("def ") for n in s.binds)
    yield from note("redefined", sorted(n for n in program.asked_functions if defined[n] > 1))
    if not any(cell.grade_id for cell in work.cells):
        if len(work.cells) > 1:
            yield translate(program.lang, "notes.stripped")
        return
    expected = [original.grade_id for original in notebook.editions[0] if original.grade_id]
    found = [
        original.grade_id
        for original in places.values()
        if original and original.grade_id in expected
    ]
    order = [name for name in dict.fromkeys(found) if name]
    yield from note("deleted", [name for name in expected if name not in found])
    yield from note("duplicated", [name for name in order if found.count(name) > 1])
    yield from note(
        "foreign", [c.grade_id for c, original in places.items() if c.grade_id and not original]
    )
    edited = [o for c, o in places.items() if o and o.is_code and not _is_expected(o, c)]
    yield from note("edited", [original.grade_id for original in edited if original.grade_id])
    if order != [name for name in expected if name in order]:
        yield translate(program.lang, "notes.moved")


def _written(
    notebook: AssignmentNotebook,
    work: StudentFile,
    places: dict[Cell, NotebookCell | None],
    pictures: Pictures,
) -> dict[str, str]:
    """Return the written answers: what the student wrote in their cells, or after the questions."""
    question_of: dict[str, str | None] = {}  # each handed-out line, and what it leads to
    stubs = set()
    if not any(original.role == "written" for original in notebook.cells):
        return {}
    for edition in notebook.editions:
        for original, following in zip(edition, [*edition[1:], edition[-1]], strict=True):
            lines = [line.strip() for line in original.source.splitlines()]
            if original.role == "written":
                stubs.update(lines)
            else:
                leads_to = following.grade_id if following.role == "written" else None
                question_of |= dict.fromkeys(lines, leads_to)
                question_of |= {line.lstrip("# "): leads_to for line in lines if original.is_code}

    answers: dict[str | None, list[str]] = defaultdict(list)
    current = None
    handed_out = question_of.keys() | stubs
    for cell, place in places.items():
        cell = replace(cell, source=pictures.with_marks(cell, handed_out))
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
        original.grade_id: text
        for original in notebook.cells
        if original.role == "written" and original.grade_id
        if (text := texts.get(original.grade_id) or texts.get(None))
    }


def _prose(cell: Cell, with_comments: bool) -> list[str]:
    """Return a cell's lines of prose. Scripts, and some students, keep prose in comments."""
    if cell.kind == "code":
        blocks = _SCRIPT_PROSE.findall(cell.source) if with_comments else []
        return [line.strip() for block in blocks for line in "".join(block).splitlines()]
    return [line.strip() for line in cell.source.splitlines()]
