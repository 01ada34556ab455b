"""Run a student's program in a new worker, one statement at a time, leaving out what stops it."""

from contextlib import suppress
from typing import Any

from attn_course.runner.program import Program, Statement
from attn_course.runner.scopes import answer_functions, cell_ends, changed_names, contested_names
from attn_course.runner.worker_client import Worker, WorkerLimits, WorkerStopped

MAX_STOPS = 2  # of one function, or of the code outside functions
TOTAL_TIME_FACTOR = 6  # time limits that all of one function's calls, or all the loading, may take


class Loader:
    """Starts workers that hold one program, and remembers which statements to leave out."""

    def __init__(self, program: Program, limits: WorkerLimits) -> None:
        self.program, self.limits = program, limits
        self.kept: dict[str, list[str]] = {}  # by answer, the names that later code changed
        self._functions = answer_functions(program)
        self._contested = contested_names(program)
        self._cell_ends = cell_ends(program) if self._contested else set()
        self._suspects: set[Statement] = set()  # each has stopped a worker once
        self._skipped: set[Statement] = set()
        self._stops = 0

    def start(self, replaced: tuple[str, ...], latest: bool) -> Worker:
        """Return a worker that has run the program.

        The `replaced` functions are the grader's. With `latest`, answers use the last definition
        of every name, and not the one that they were written with.
        """
        while self._stops <= 3 * MAX_STOPS:
            worker = Worker(self.limits)
            with suppress(WorkerStopped):
                self._load(worker)
                self._settle(worker, replaced, latest)
                return worker
        return Worker(self.limits)  # even definitions keep stopping it

    def _load(self, worker: Worker) -> None:
        early: list[Statement] = []
        for statement in self.program.statements:
            if self._run(worker, statement, patient=True) == "NameError":
                early.append(statement)
            else:
                early = [s for s in early if not s.binds & statement.binds]
            if statement in self._cell_ends and not self._is_late(worker, 2):
                self._bookkeep(worker, "remember", uses=self._contested)
        for statement in early:  # what they lacked may have come in a later cell
            self._run(worker, statement, patient=False)

    def _settle(self, worker: Worker, replaced: tuple[str, ...], latest: bool) -> None:
        if self._contested and not latest:
            uses = {
                answer: [name for name in names if name not in replaced]
                for answer, names in self._contested.items()
            }
            changed = self._bookkeep(worker, "keep_scopes", uses=uses)
            for answer, names in uses.items():
                if kept := [name for name in names if f"{answer} {name}" in changed]:
                    self.kept[answer] = kept
                    self.program.note("kept", "", 0, name=answer, helpers=", ".join(kept[:5]))
        for name in replaced:
            self._bookkeep(worker, "replace", name=name)

    def _bookkeep(self, worker: Worker, action: str, **fields: Any) -> list[str]:
        """Make a request that runs none of the student's code, unless they arranged for that."""
        try:
            return _texts(worker.request(action, **fields).get("value"))
        except WorkerStopped:
            self._stops += 1
            raise

    def _is_late(self, worker: Worker, budgets: int) -> bool:
        return worker.seconds > budgets * TOTAL_TIME_FACTOR * self.limits.seconds

    def _run(self, worker: Worker, statement: Statement, patient: bool) -> str | None:
        """Run one statement, and return the name of its error."""
        program, file, line = self.program, statement.file, statement.line
        if statement in self._skipped:
            return None
        if (self._stops > MAX_STOPS or self._is_late(worker, 1)) and not statement.is_definition:
            program.note("hurried", file, line)
            self._skipped.update(s for s in program.statements if not s.is_definition)
            return None
        answers = sorted(changed_names(statement) & self._functions)
        try:
            reply = worker.request(
                "load",
                source=statement.source,
                file=file,
                line=line,
                answers=answers,
                is_given=statement.is_given,
            )
        except WorkerStopped as stop:
            if statement in self._suspects:
                program.note(stop.why, file, line)
                self._skipped.add(statement)
                self._stops += 1
            self._suspects.add(statement)
            raise
        if self._is_late(worker, 2):
            self._skipped.update(program.statements)
        for answer in answers:
            if answer in _texts(reply.get("value")):
                program.note("overwritten", file, line, name=answer)
        name = str(reply.get("error") or "")[:50]
        if name not in ("", "NotImplementedError") and not (patient and name == "NameError"):
            said = str(reply.get("detail", "")).partition("\n")[0][:100]
            program.note("raised", file, line, error=f"{name}: {said}" if said else name)
        return name


def _texts(value: object) -> list[str]:
    """Return the strings in a worker's reply, which may be anything."""
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
