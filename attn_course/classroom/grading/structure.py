"""Read from a notebook's code whether its tests need to share the student's process.

The model answer may pass without that by luck, where a student's answer would not.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from attn_course.classroom.assignment import AssignmentNotebook, NotebookCell, is_import
from attn_course.runner.program import parse

# With these a test looks at or changes the process that it runs in.
_REFLECTION = {"globals", "locals", "vars", "exec", "eval", "setattr", "delattr", "get_ipython"}
_REFLECTION |= {"sys", "builtins", "__builtins__", "inspect", "dis", "mock", "patch"}
_MUTATORS = {"append", "extend", "insert", "remove", "pop", "popitem", "clear", "sort", "reverse"}
_MUTATORS |= {"add", "discard", "update", "setdefault", "fill", "resize"}


def is_judge_test(cell: NotebookCell) -> bool:
    """Say whether a test imports this project, which holds the answers."""
    return cell.role == "test" and bool(
        re.search(r"(import|from)\s+attn_(course|core)", cell.source)
    )


def reason_for_order(notebook: AssignmentNotebook) -> tuple[str, NotebookCell] | None:
    """Return why the cells must run in order, as a key of the [order] messages, and where."""
    cells = [cell for cell in notebook.cells if cell.is_code and not is_judge_test(cell)]
    if not any(cell.role == "test" and cell.points for cell in cells):
        return None
    for cell in (cell for cell in cells if cell.role == "test"):
        try:
            if any(map(_reaches_in, ast.walk(parse(cell.source)))):
                return "reaches_in", cell
        except SyntaxError:
            return "magic", cell
    return shared_state(notebook)


def shared_state(notebook: AssignmentNotebook) -> tuple[str, NotebookCell] | None:
    """Find a cell that sets or changes a variable of another's, so that their order matters."""
    cells = [cell for cell in notebook.cells if cell.is_code and not is_judge_test(cell)]
    answers_read = {name for cell in cells if cell.role == "answer" for name in free_names(cell)}
    tests_read = {name for cell in cells if cell.role == "test" for name in free_names(cell)}
    setters: dict[str, set[str]] = defaultdict(set)  # the roles of the cells that have set a name
    for cell in cells:
        names = {name for s in cell.statements if not is_import(s) for name in s.binds}
        for name in names:
            is_owned = bool(setters[name] & {"given", "answer"})
            if cell.role == "test" and (is_owned or name in answers_read):
                return "sets_global", cell
            if cell.role != "test" and setters[name] and name in answers_read | tests_read:
                return "reused", cell
        for name in _changed_names(cell):
            if setters[name] & {"given", "answer"} and name in answers_read | tests_read:
                return "changed", cell
        for name in names:
            setters[name].add(cell.role)
    return None


def free_names(cell: NotebookCell) -> set[str]:
    """Return the names that a cell reads and never sets."""
    nodes = list(_nodes(cell))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return ({name.id for name in names} - own - cell.binds) | shared


def _nodes(cell: NotebookCell) -> Iterator[ast.AST]:
    try:
        yield from ast.walk(parse(cell.source))
    except SyntaxError:  # it has magics, which its statements leave out
        for statement in cell.statements:
            yield from ast.walk(parse(statement.source))


def _reaches_in(node: ast.AST) -> bool:
    match node:
        case ast.Delete() | ast.Global() | ast.Attribute(ctx=ast.Store()):
            return True
        case ast.Name(id=name) | ast.alias(name=name) | ast.ImportFrom(module=str(name)):
            return bool(_REFLECTION.intersection(name.split(".")))
    return False


def _changed_names(cell: NotebookCell) -> set[str]:
    """Return the variables of other cells that a cell changes in place."""
    changed = set()
    for node in _nodes(cell):
        match node:
            case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store() | ast.Del()):
                changed.add(name)
            case ast.Attribute(value=ast.Name(id=name), attr=method) if method in _MUTATORS:
                changed.add(name)
            case ast.Global(names=names):
                changed.update(names)
    return changed & free_names(cell)
