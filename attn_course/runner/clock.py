"""Time a worker from outside, by what it does, so that a busy or sleeping machine has no say."""

import sys
import time
from functools import cached_property

import psutil

from attn_course.errors import GraderFault

TICK = 0.025  # seconds between two looks at a worker that has not replied
WAIT_FACTOR = 3  # a second of sleep or of waiting for input counts as a third of one


class WorkerClock:
    """Adds up a worker's CPU time and its waits, but not the time that it is kept from running."""

    def __init__(self, pid: int, cpu_at_start: float) -> None:
        self.seconds = 0.0  # charged to the worker
        self.awake = 0.0  # spent on slow requests, less any time that the machine was suspended
        self.read_at = time.monotonic()
        self._pid, self._cpu = pid, cpu_at_start

    @cached_property
    def _process(self) -> psutil.Process:
        """Python itself, which bubblewrap or a launcher on Windows starts as its child."""
        started = psutil.Process(self._pid)
        return [started, *started.children(recursive=True)][-1]

    def read(self, elapsed: float = 0) -> None:
        """Bring the totals up to date, after waiting `elapsed` seconds in vain for a reply."""
        elapsed = min(elapsed, 4 * TICK)  # any more, and the grader was not running either
        self.awake += elapsed
        self.read_at = time.monotonic()
        try:
            times, status = self._process.cpu_times(), self._process.status()
        except psutil.NoSuchProcess:  # its pipe is about to say so
            return
        except (psutil.Error, OSError) as error:
            raise GraderFault("unexpected", repr(error)) from None
        used = max(0, times.user + times.system - self._cpu)
        self._cpu += used
        self.seconds += used
        # Only Linux tells a process that sleeps from one that waits for a core.
        is_idle = sys.platform != "linux" and status == psutil.STATUS_RUNNING and used < TICK / 50
        if status == psutil.STATUS_SLEEPING or is_idle:
            self.seconds += max(0, elapsed - used) / WAIT_FACTOR
