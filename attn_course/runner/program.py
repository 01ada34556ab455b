"""Cut a student's cells into statements that can each fail alone. Nothing is run here."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from attn_course.runner.student_file import Cell
from attn_course.translation import translate

MAX_REPAIRS = 200  # per cell
_WRAPPERS = "time|timeit|capture|prun"  # magics around ordinary Python
_MAGIC = re.compile(r"(\s*)(?:[%!?]|\w+\s*=\s*[%!]|[\w.]+\?+\s*$|(?:pip|conda|cd|ls)\s)")
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_CELL_MARK = re.compile(r"# ?(In ?\[|%%)")
_ODD_SPACE = "[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]"
_INVISIBLE = "[\u00ad\u200b-\u200f\u2060\ufeff]"
_TEXT_OR_ODD_SPACE = re.compile(
    r"""(?P<text>#.*|(?P<long>"{3}|'{3})(?:\\[\s\S]|[^\\])*?(?P=long)"""
    r"""|(?P<short>["'])(?:\\[\s\S]|[^\\\n])*?(?P=short))"""
    f"|(?P<space>{_ODD_SPACE})|{_INVISIBLE}"
)


@dataclass(frozen=True)
class Statement:
    """One top-level statement, with its place in the file and the names that it sets."""

    source: str
    file: str
    line: int
    binds: frozenset[str]
    is_definition: bool  # quick and needed, unlike an experiment
    is_stub: bool = False  # a function as it was handed out, with no answer in it
    part: int = 0  # tells apart the cells that an export has joined into one script
    is_given: bool = False  # the instructor wrote it


@dataclass
class Program:
    """A student's code as statements, with notes on what had to be repaired."""

    lang: str
    statements: list[Statement] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)  # function -> its syntax error
    # What the assignment asks for, beyond the built-in exercises. All other names are helpers.
    asked_functions: frozenset[str] = frozenset()
    asked_variables: frozenset[str] = frozenset()

    def note(self, kind: str, file: str, line: int, **values: object) -> None:
        """Record one repair, in the program's language."""
        place = translate(self.lang, "repairs.place", file=file, line=line)
        repair = translate(self.lang, f"repairs.{kind}", place=place, **values)
        if repair not in self.repairs and len(self.repairs) < 30:
            self.repairs.append(repair)

    def defines(self, name: str) -> bool:
        """Say whether the code sets a name, or tries to in code with a syntax error."""
        return name in self.unreadable or any(name in s.binds for s in self.statements)


def make_program(cells: Iterable[Cell], lang: str, script_name: str = "script") -> Program:
    """Cut code cells into statements, leaving out magics, asserts and unreadable code."""
    program = Program(lang)
    for cell in cells:
        if cell.kind == "code":
            file = (
                translate(lang, "repairs.cell", number=cell.number) if cell.number else script_name
            )
            _add(program, cell.source, file)
    # A spare copy of an empty answer cell must not replace the answer.
    written = {name for s in program.statements if not s.is_stub for name in s.binds}
    written |= program.unreadable.keys()
    for stub in [s for s in program.statements if s.is_stub and s.binds <= written]:
        program.note("stub", stub.file, stub.line)
        program.statements.remove(stub)
    return program


def parse(source: str) -> ast.Module:
    """Parse Python without warnings, raising only SyntaxError."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (RecursionError, MemoryError, ValueError):
            raise SyntaxError("too deeply nested", ("", 1, 1, "")) from None


def bound_names(node: ast.AST) -> Iterator[str]:
    """Yield the global names that a statement may set."""
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif not isinstance(node, ast.comprehension | ast.Lambda):
            pending += ast.iter_child_nodes(node)


def _add(program: Program, source: str, file: str, outer_part: int | None = None) -> None:
    source = _with_plain_spaces(program, source, file)
    if magic := re.match(r"\s*%%(\w+)", source):
        program.note("magic", file, 1)
        if not re.fullmatch(_WRAPPERS, magic[1]):
            return
        source = re.sub(r"%%.*", "", source, count=1)
    lines = textwrap.dedent(source).split("\n")
    part, done = outer_part or 0, 0
    for nodes in _by_line(_repair(program, lines, file).body):
        first, last = nodes[0], nodes[-1]
        start = min(n.lineno for n in [first, *getattr(first, "decorator_list", [])])
        text = "\n".join(lines[start - 1 : last.end_lineno])
        is_prose = isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant)
        if is_prose or any(map(_CELL_MARK.match, lines[done : start - 1])):
            part += 1
        done = last.end_lineno or start
        if text.startswith("get_ipython()"):  # a magic, as a .py export writes it
            program.note("magic", file, start)
            if outer_part is None and (body := _wrapped_code(first)):
                _add(program, body, file, part)
        elif not all(isinstance(node, ast.Assert | ast.Pass) for node in nodes):
            binds = frozenset(name for node in nodes for name in bound_names(node))
            constant = isinstance(first, ast.Assign) and not any(
                isinstance(n, ast.Call | ast.comprehension) for n in ast.walk(first)
            )
            is_definition = constant or isinstance(first, _DEFINITIONS)
            statement = Statement(text, file, start, binds, is_definition, _is_stub(first), part)
            program.statements.append(statement)


def _with_plain_spaces(program: Program, source: str, file: str) -> str:
    """Replace the spaces that a web page or a Japanese keyboard leaves, outside of strings."""
    if not re.search(f"{_ODD_SPACE}|{_INVISIBLE}", source):
        return source
    plain = _TEXT_OR_ODD_SPACE.sub(lambda m: " " if m["space"] else m["text"] or "", source)
    if plain != source:
        pairs = zip(source.split("\n"), plain.split("\n"), strict=True)
        program.note("spaces", file, next(n for n, (a, b) in enumerate(pairs, 1) if a != b))
    return plain


def _is_stub(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef(body=[ast.Raise() as last] | [ast.Expr(), ast.Raise() as last]):
            return "NotImplementedError" in ast.dump(last)
    return False


def _by_line(body: list[ast.stmt]) -> list[list[ast.stmt]]:
    """Group the statements that semicolons join."""
    groups: list[list[ast.stmt]] = []
    for node in body:
        if groups and groups[-1][-1].end_lineno == node.lineno:
            groups[-1].append(node)
        else:
            groups.append([node])
    return groups


def _wrapped_code(node: ast.stmt) -> str | None:
    match node:
        case ast.Expr(ast.Call(args=[ast.Constant(str(name)), *_, ast.Constant(str(code))])):
            return code if re.fullmatch(_WRAPPERS, name) and name != "timeit" else None
    return None


def _repair(program: Program, lines: list[str], file: str) -> ast.Module:
    """Blank out what Python cannot read, keeping the line numbers and all the rest."""
    for _ in range(MAX_REPAIRS):
        try:
            return parse("\n".join(lines))
        except SyntaxError as error:
            at = min(max(error.lineno or 1, 1), len(lines)) - 1
            if magic := _MAGIC.match(lines[at]):
                program.note("magic", file, at + 1)
                timed = re.match(r"\s*%time\s+(.*)", lines[at])
                lines[at] = magic[1] + (timed[1] if timed else "pass")
                continue
            if "expected an indented block" in error.msg and (
                header := re.search(r"line (\d+)", error.msg)
            ):
                at = int(header[1]) - 1  # the next block is not to blame
            start, end = _block_around(lines, at)
            program.note("syntax", file, at + 1)
            for name in re.findall(r"^\s*def\s+(\w+)", "\n".join(lines[start:end]), re.M)[:1]:
                program.unreadable[name] = f"{file}:{at + 1}:  {lines[at][:200]}\n{error.msg}"
            lines[start:end] = [""] * (end - start)
    return ast.Module([], [])


def _block_around(lines: list[str], at: int) -> tuple[int, int]:
    starts = [i for i, line in enumerate(lines) if re.match(r"[^\s#)\]}]", line)]
    start = max((i for i in starts if i <= at), default=0)
    return start, min((i for i in starts if i > at), default=len(lines))
