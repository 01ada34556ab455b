"""Processes that run one job at a time, so that a death costs that job alone.

ProcessPoolExecutor fails every job when one process dies, and hangs if it dies while replying.
"""

import contextlib
import multiprocessing
from collections import deque
from collections.abc import Callable, Generator, Iterable
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from attn_course.classroom.grading.jobs import end_with_parent
from attn_course.errors import GraderFault, InputError
from attn_course.runner import sandbox

MAX_SLOW_FAULTS = 4  # in a row, after which the rest are not tried
_Value = TypeVar("_Value")


def run_all(
    job: Callable[[str], _Value], students: Iterable[str], processes: int
) -> Generator[tuple[str, _Value | Exception], None, None]:
    """Yield each student with the job's result or error, as they finish.

    A job whose process dies is run once more in a new one.
    """
    waiting, retried, slow_faults = deque(students), set(), 0
    running: dict[Any, tuple[_Process, str]] = {}

    def start_next(process: _Process) -> None:
        if waiting:
            running[process.pipe] = process, waiting[0]
            process.send(waiting.popleft())
        else:
            process.close()

    try:
        while waiting or running:
            while waiting and len(running) < processes:
                start_next(_Process(job))
            process, student = running.pop(wait(list(running))[0])
            result = process.receive()
            kind = result.kind if isinstance(result, GraderFault) else ""
            if kind != "died":
                start_next(process)
            elif student not in retried:
                retried.add(student)
                waiting.appendleft(student)
                continue
            yield student, result
            slow_faults = slow_faults + 1 if kind in ("died", "silent") else 0
            while waiting and slow_faults >= MAX_SLOW_FAULTS:
                yield waiting.popleft(), result
    finally:
        for process, _ in running.values():
            process.close()


class _Process:
    def __init__(self, job: Callable[[str], object]) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, job, sandbox.available()))
        self._error = ""
        try:
            with theirs:
                self._process.start()
        except OSError as error:
            self._error = str(error)

    def send(self, student: str) -> None:
        with contextlib.suppress(OSError):  # `receive` reports it
            self.pipe.send(student)

    def receive(self) -> Any:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self.close()
            return GraderFault("died", self._error or f"exit code {self._process.exitcode}")

    def close(self) -> None:
        self.pipe.close()  # an idle process exits at this
        if not self._error:
            self._process.join(timeout=1)
            self._process.kill()
            self._process.join()


def _serve(pipe: Connection, job: Callable[[str], object], confined: bool) -> None:
    end_with_parent()
    sandbox.adopt_decision(confined)
    with contextlib.suppress(EOFError, OSError):
        while True:
            student = pipe.recv()
            try:
                result = job(student)
            except (GraderFault, InputError) as error:
                result = error
            except Exception as error:  # one submission must never stop the class
                result = GraderFault("unexpected", repr(error)[:600])
            pipe.send(result)
