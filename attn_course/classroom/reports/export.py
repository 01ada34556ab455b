"""Fill the scores into the LMS's own gradebook file, and change nothing else."""

import re

from attn_course.classroom.assignment import AssignmentNotebook
from attn_course.classroom.course import Course
from attn_course.classroom.intake.roster import key_column, match, people
from attn_course.classroom.reports.scores import REVIEW, ScoreRow, max_score, number
from attn_course.errors import InputError
from attn_course.files.spreadsheets import IDENTITY, Spreadsheet, escape_formula

_NUMBER = re.compile(r"[+-]?\d+(?:([.,])\d+)?")
_GRADE = re.compile(r"(?i)grade|score|points|mark|評点|評定|点数|得点|成績|bewertung|calificación")
# Canvas ends an assignment's heading with "(id)", and Blackboard with "|id".
_ASSIGNMENT = re.compile(r".*(\(\d+\)|\|\d+)")


def fill(
    course: Course,
    notebook: AssignmentNotebook,
    rows: list[ScoreRow],
    table: Spreadsheet,
    requested_name: str | None,
    out_of: float | None,
) -> list[str]:
    """Put the scores into the table, and return what the instructor should know about it."""
    by_student = {row.record.student: row for row in rows if row.record.id}
    matched = match(table, [row.record for row in by_student.values()])
    if not matched:
        sample = ", ".join(list(by_student)[:3])
        raise InputError(course.t("export.nobody", file=table.name, names=sample))
    everyone, column = people(table), _column(course, notebook, table, requested_name)
    cells = (table.cell(row, c) for row in table.rows for c in range(len(table.header)))
    seen = {found[1] for cell in cells if (found := _NUMBER.fullmatch(cell)) and found[1]}
    point = seen.pop() if len(seen) == 1 else "," if table.delimiter == ";" else "."

    factor = out_of / max_score(notebook) if out_of else 1
    lists: dict[str, list[str]] = {
        key: [] for key in ("no_score", "excused", "unmarked", "doubtful", "replaced")
    }
    filled = 0
    for line, record in matched.items():
        row, before = by_student[record.student], table.cell(line, column)
        if before.upper() in ("EX", "EXCUSED"):
            lists["excused"].append(record.student)
        elif not row.result:
            lists["no_score"].append(record.student)
        else:
            score = number(row.result.score * factor)
            table.put(line, column, score.replace(".", point))
            filled += 1
            if row.unmarked:
                lists["unmarked"].append(record.student)
            if row.status == REVIEW:
                lists["doubtful"].append(record.student)
            if _NUMBER.fullmatch(before) and float(before.replace(",", ".")) != float(score):
                lists["replaced"].append(f"{record.student} ({before} → {score})")
    placed = {record.student for record in matched.values()}
    lists["not_in_file"] = [student for student in by_student if student not in placed]
    lists["no_work"] = [name for line, name in everyone.items() if line not in matched]
    _escape_formulas(table)

    said = [course.t("export.filled", count=filled, column=table.header[column])]
    said += [
        course.t(f"export.{key}", count=len(names), names=", ".join(names))
        for key, names in lists.items()
        if names
    ]
    theirs, ours = _points_possible(table, column), out_of or max_score(notebook)
    if theirs and theirs != ours:
        said.append(course.t("export.scale", theirs=number(theirs), ours=number(ours)))
    return said


def _column(
    course: Course, notebook: AssignmentNotebook, table: Spreadsheet, requested_name: str | None
) -> int:
    header = dict(enumerate(table.header))
    free = {c: h for c, h in header.items() if _ASSIGNMENT.fullmatch(h) or not IDENTITY.search(h)}
    assignments = [c for c, heading in free.items() if _ASSIGNMENT.fullmatch(heading)]

    def holding(text: str, among: list[int]) -> list[int]:
        return [c for c in among if _squeezed(text) in _squeezed(header[c])]

    if requested_name:
        exact = [
            c for c, heading in header.items() if heading.casefold() == requested_name.casefold()
        ]
        found = exact or holding(requested_name, list(free))
    elif key_column(table, "moodle") == 0:
        # Its headings are translated, but the grade always stands before the maximum.
        found = [c for c, heading in free.items() if _GRADE.fullmatch(heading)][:1]
        found = found or [c - 1 for c in free if c > 1 and _constant(table, c)][:1]
    else:
        among = assignments or list(free)
        found = holding(notebook.assignment, among) or holding(notebook.path.stem, among)
        found = found or [c for c in among if _GRADE.fullmatch(header[c])]
        empty = [c for c in assignments if not any(table.cell(r, c) for r in people(table))]
        found = found or (empty if len(assignments) == 1 else [])
        if not found and not assignments:
            for row in (table.top, *table.rows):
                table.put(row, len(header), notebook.assignment if row == table.top else "")
            return len(header)
    if len(found) != 1:
        choices = "\n  ".join(header[c] for c in (found or assignments or free))
        raise InputError(course.t("export.which_column", file=table.name, choices=choices))
    return found[0]


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _constant(table: Spreadsheet, column: int) -> float | None:
    cells = {table.cell(row, column) for row in table.rows}
    is_number = len(cells) == 1 and _NUMBER.fullmatch(min(cells))
    return float(cells.pop().replace(",", ".")) if is_number else None


def _points_possible(table: Spreadsheet, column: int) -> float | None:
    if key_column(table, "moodle") == 0:
        return _constant(table, column + 1)
    texts = re.findall(r"\[[^\]]*: ([\d.,]+)", table.header[column])
    texts += [
        table.cell(r, column) for r in table.rows[:3] if "possible" in table.cell(r, 0).lower()
    ]
    return next((float(t.replace(",", ".")) for t in texts if _NUMBER.fullmatch(t)), None)


def _escape_formulas(table: Spreadsheet) -> None:
    """Escape cells such as =cmd(), since the copy may be opened in Excel."""
    for row in table.rows:
        for column in range(len(table.raw[row])):
            cell = table.cell(row, column)
            if escape_formula(cell) != cell and not re.fullmatch(r"[-+\d\s.,%]*", cell):
                table.put(row, column, escape_formula(cell))
