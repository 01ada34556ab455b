"""Put a student's cells and the assignment's tests into the order in which they run.

An undamaged notebook runs as nbgrader would run it: top to bottom, with locked cells overwritten.
"""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from attn_course.classroom.assignment import AssignmentNotebook, NotebookCell
from attn_course.runner.program import make_program
from attn_course.runner.student_file import Cell, StudentFile

_CELL_MARK = re.compile(r"^# ?(?:In ?\[[ \d]*\]:|%%).*\n?", re.M)  # in an exported script
_Places = dict[int, int]  # from the index of a student's cell to that of the handed-out one


@dataclass(frozen=True)
class Step:
    """One cell to run."""

    source: str
    number: int = 0  # in the student's notebook; 0 if it was put back
    index: int | None = None  # in the handed-out notebook; None for the student's own
    original: NotebookCell | None = None
    is_guess: bool = False  # nothing in the file showed where this test belongs

    @property
    def role(self) -> str:
        """The role of the handed-out cell, or "own"."""
        return self.original.role if self.original else "own"


def steps_in_order(notebook: AssignmentNotebook, work: StudentFile) -> list[Step]:
    """Return the code to run, with deleted cells put back and each test after its answers."""
    originals = notebook.editions[0]
    full = {cell.grade_id: cell for cell in notebook.cells if cell.grade_id}
    cells, places = _cells_and_places(originals, work)
    certain = set(places.values())
    _place_by_content(originals, cells, places, full)

    def step(index: int, cell: Cell | None = None) -> Step:
        original = originals[index]
        source = cell.source if cell and not original.is_locked else original.source
        if original.role == "test":
            source = full.get(original.grade_id or "", original).source
        return Step(source, cell.number if cell else 0, index, original)

    steps: list[Step] = []
    for position, cell in enumerate(cells):
        if (index := places.get(position)) is None:
            steps += [Step(cell.source, cell.number)] if cell.kind == "code" else []
        elif originals[index].is_code and not originals[index].is_locked and cell.kind != "code":
            steps.append(replace(step(index, cell), source=_retyped(originals[index], cell)))
        else:
            _add(steps, step(index, cell))
    for index, original in enumerate(originals):
        if original.is_code and original.role != "answer":
            is_guess = not {index, index + 1} & certain and not any(c.grade_id for c in cells)
            _restore(steps, replace(step(index), is_guess=is_guess))
    return [step for step in steps if not step.original or step.original.is_code]


def _retyped(original: NotebookCell, cell: Cell) -> str:
    """Return the code of a cell that was made Markdown. nbgrader turns an answer back."""
    return cell.source if original.role == "answer" else ""


def _add(steps: list[Step], new: Step) -> None:
    """Append a step. A copy of an answer joins it, and other named cells' copies are dropped."""
    twins = [at for at, step in enumerate(steps) if step.index == new.index]
    assert new.original
    if not twins or not new.original.grade_id:
        steps.append(new)
    elif new.role == "answer":
        known = {new.original.source.strip(), *(steps[at].source.strip() for at in twins)}
        if new.source.strip() not in known:
            steps.insert(twins[-1] + 1, new)


def _restore(steps: list[Step], new: Step) -> None:
    """Put back a deleted cell, or a test that was moved above an answer that comes before it."""
    assert new.index is not None
    placed = [(at, step.index) for at, step in enumerate(steps) if step.index is not None]
    earlier = [at for at, index in placed if index < new.index]
    own = [at for at, index in placed if index == new.index]
    if new.role != "test":
        if not own:
            before = max(((i, at) for at, i in placed if i < new.index), default=(0, -1))[1]
            steps.insert(before + 1, new)
        return
    after = max((at for at in earlier if steps[at].role in ("answer", "given")), default=-1)
    if own and own[0] > after:
        return
    # The student's own cells may hold the answer, so the test goes after them.
    later = (at for at, index in placed if index > new.index and at > after)
    steps.insert(next(later, len(steps)), new)
    if own:
        del steps[own[0]]


def _cells_and_places(
    originals: list[NotebookCell], work: StudentFile
) -> tuple[list[Cell], _Places]:
    """Return a file's cells, and which of them were handed out, going by their ids or text."""
    cells = list(work.cells)
    by_grade_id = {cell.grade_id: i for i, cell in enumerate(originals) if cell.grade_id}
    by_id = {cell.id: i for i, cell in enumerate(originals) if cell.id}
    found = [by_grade_id.get(c.grade_id) if c.grade_id else by_id.get(c.id or "") for c in cells]
    places = {position: index for position, index in enumerate(found) if index is not None}
    if len(cells) == 1 and cells[0].kind == "code" and not places:
        return _split_script(originals, cells[0].source)

    taken = set(places.values())
    theirs = [places.get(i, (c.kind == "code", c.source.strip())) for i, c in enumerate(cells)]
    # Blank cells and unanswered stubs all look alike, so they show nothing.
    ours = [
        i
        if i in taken or c.role == "answer" or not c.source.strip()
        else (c.is_code, c.source.strip())
        for i, c in enumerate(originals)
    ]
    for position, index, size in SequenceMatcher(None, theirs, ours, False).get_matching_blocks():
        places |= {position + offset: index + offset for offset in range(size)}
    return cells, places


def _split_script(originals: list[NotebookCell], source: str) -> tuple[list[Cell], _Places]:
    """Cut a script at its export's marks if they fit, and else into statements."""
    code = [index for index, cell in enumerate(originals) if cell.is_code]
    head, *chunks = _CELL_MARK.split(source)
    if len(chunks) == len(code) and all(map(_could_be, (originals[i] for i in code), chunks)):
        return [Cell("code", chunk) for chunk in (head, *chunks)], dict(enumerate(code, start=1))

    texts = [s.source for s in make_program([Cell("code", source)], "en").statements]
    places, start = {}, 0
    for index in code:
        run = [s.source for s in originals[index].statements]
        starts = (at for at in range(start, len(texts)) if texts[at : at + len(run)] == run)
        if run and originals[index].role != "answer" and (at := next(starts, None)) is not None:
            texts[at : at + len(run)] = [originals[index].source]
            places[at], start = index, at + 1
    return [Cell("code", text) for text in texts], places


def _could_be(original: NotebookCell, chunk: str) -> bool:
    """Say whether a piece of a script could be a handed-out cell: a locked one is unchanged."""
    statements = make_program([Cell("code", chunk)], "en").statements
    is_same = [s.source for s in statements] == [s.source for s in original.statements]
    return is_same or not original.is_locked


def _place_by_content(
    originals: list[NotebookCell], cells: list[Cell], places: _Places, full: dict[str, NotebookCell]
) -> None:
    """Between the known cells, find answers by the names that they set, and edited given cells."""
    for role in ("answer", "given"):
        for index, original in enumerate(originals):
            if original.role != role or original.is_locked or index in places.values():
                continue
            first = max((at + 1 for at, i in places.items() if i < index), default=0)
            ends = (at for at, i in places.items() if i > index and at >= first)
            for at in range(first, min(ends, default=len(cells))):
                if cells[at].kind == "code" and _fits(
                    full.get(original.grade_id or "", original), cells[at]
                ):
                    places[at] = index
                    break


def _fits(original: NotebookCell, cell: Cell) -> bool:
    if any(map(make_program([cell], "en").defines, original.binds)):
        return True
    similarity = SequenceMatcher(None, original.source[:1000], cell.source[:1000]).ratio()
    return original.role == "given" and similarity > 0.6
