"""Find the global names that an answer uses and other code changes. Nothing is run here.

A notebook has one set of globals, so a later cell's `helper` or `sum = 0` would otherwise reach
back into an answer that was right when its own cell ran.
"""

import builtins
import re
import symtable
import warnings
from collections import defaultdict
from functools import lru_cache

from attn_course.judge import EXERCISES
from attn_course.runner.program import Program, Statement


def answer_functions(program: Program) -> frozenset[str]:
    """Return the names that must hold a function to be graded."""
    return program.asked_functions.union(EXERCISES) - program.asked_variables


def changed_names(statement: Statement) -> frozenset[str]:
    """Return the names that a statement may set or delete. "*" stands for any."""
    if statement.source.startswith("def "):
        return statement.binds
    deleted = " ".join(re.findall(r"\bdel\b(.*)", statement.source))
    return statement.binds.union(re.findall(r"\w+", deleted))


def contested_names(program: Program) -> dict[str, list[str]]:
    """Return, for each answer, the names that it uses and that have more than one meaning."""
    setters: dict[str, list[Statement]] = defaultdict(list)
    for statement in program.statements:
        for name in changed_names(statement):
            setters[name].append(statement)

    def is_contested(name: str) -> bool:
        own = setters.get(name, [])
        sources = {statement.source for statement in own}
        if len(sources) > 1:
            return not all(statement.is_given for statement in own)
        return "*" in setters or bool(own and hasattr(builtins, name))

    functions = answer_functions(program)
    asked = functions | program.asked_variables
    contested = {}
    for answer in sorted(functions & setters.keys()):
        used, state, pending = {answer}, set(), [answer]
        while pending:
            for statement in setters.get(pending.pop(), []):
                reads, writes = _globals_of(statement.source)
                pending += reads - used - asked
                used |= reads
                state |= writes
        # What a function sets itself is state that calls share, not a definition.
        if names := sorted(filter(is_contested, used - asked - state)):
            contested[answer] = names
    return contested


def cell_ends(program: Program) -> set[Statement]:
    """Return the statements after which an answer's surroundings are complete.

    They end a cell, or stand next to where one answer follows another within a cell.
    """
    functions = answer_functions(program)
    ends: set[Statement] = set()
    following: Statement | None = None
    later: frozenset[str] = frozenset()  # the answers further down in this cell
    for statement in reversed(program.statements):
        defined = statement.binds & functions if statement.is_definition else frozenset()
        if not following or (following.file, following.part) != (statement.file, statement.part):
            later = frozenset()
            ends.add(statement)
        elif (defined and later - defined) or following.binds & later:
            ends.add(statement)
        following, later = statement, later | defined
    return ends


@lru_cache(maxsize=256)
def _globals_of(source: str) -> tuple[set[str], set[str]]:
    """Return the global names that code reads, and those that its functions assign."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = [symtable.symtable(source, "cell", "exec")]
    except (SyntaxError, RecursionError, MemoryError, ValueError):
        tables = []
    reads, writes = set(), set()
    while tables:
        table = tables.pop()
        tables += table.get_children()
        for symbol in table.get_symbols():
            if symbol.is_global() and symbol.is_referenced():
                reads.add(symbol.get_name())
            if symbol.is_declared_global() and symbol.is_assigned():
                writes.add(symbol.get_name())
    return reads, writes
