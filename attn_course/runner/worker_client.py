"""The grader's end of a worker process: requests, time limits and clean-up."""

import contextlib
import json
import os
import queue
import shutil
import signal
import site
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from attn_course.catalog import ROOT
from attn_course.errors import InputError
from attn_course.judge import wire
from attn_course.runner import sandbox

WORKER_SCRIPT = Path(__file__).with_name("worker.py")
PACKAGES = Path(__file__).parents[2]
ANSWERS = (*(PACKAGES / p for p in ("attn_core", "attn_course", "attn_app")), ROOT / "solutions")
START_SECONDS = 60
Message = dict[str, Any]


@dataclass(frozen=True)
class WorkerLimits:
    """What a worker may use and see."""

    seconds: float = 5  # for one call, or one statement outside a function
    memory: int = 2 * 2**30
    hidden: tuple[Path, ...] = ()
    files: tuple[Path, ...] = ()  # copied into its working folder
    trusted: bool = False  # it runs attn_core itself, on a student's data
    confined: bool = False  # inside bubblewrap; see sandbox.available


class WorkerStopped(Exception):
    """The worker is gone. `why` is "timeout" or "crash"."""

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why


class Worker:
    """One worker process, started at once and ended by `close`."""

    def __init__(self, limits: WorkerLimits) -> None:
        self.limits = limits
        self._folder = tempfile.mkdtemp(prefix="attn-worker-")
        for file in limits.files:
            copy = shutil.copytree if file.is_dir() else shutil.copyfile
            copy(file, Path(self._folder, file.name))
        hidden = (*ANSWERS, *limits.hidden)
        settings = {
            "memory": limits.memory,
            "guarded": not limits.trusted,
            "hidden": [str(path) for path in hidden],
            "paths": [str(PACKAGES)] if limits.trusted else [],
            "cpu": round(100 * limits.seconds) + START_SECONDS,
        }
        # -P keeps the script's own folder off the import path.
        command = [sys.executable, "-PB", "-Xutf8", str(WORKER_SCRIPT), json.dumps(settings)]
        with contextlib.ExitStack() as stack:
            descriptors: list[int] = []
            if limits.confined:
                shown = [WORKER_SCRIPT, Path(wire.__file__)]
                if limits.trusted:
                    shown.append(PACKAGES / "attn_core")
                box = sandbox.around(command, Path(self._folder), shown, hidden)
                command, descriptors = stack.enter_context(box)
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=self._folder,
                env=_environment(self._folder),
                start_new_session=True,
                pass_fds=descriptors,
            )
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._ready = False
        pipes = self._process.stdin, self._process.stdout
        threading.Thread(target=self._exchange, args=pipes, daemon=True).start()

    def _exchange(self, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        """Pass requests and replies, in a thread, since a worker may block its pipes."""
        with contextlib.suppress(OSError), stdin, stdout:
            self._replies.put(stdout.readline(wire.MAX_MESSAGE))
            while request := self._requests.get():
                stdin.write(request)
                stdin.flush()
                self._replies.put(stdout.readline(wire.MAX_MESSAGE))
        self._replies.put(b"")

    def request(
        self, action: str, on_ask: Callable[[Message], Message] | None = None, **fields: Any
    ) -> Message:
        """Send a request and return the reply.

        Raises WorkerStopped, and ends the worker, if no proper reply comes in time.
        """
        self._wait_until_ready()
        self._requests.put(wire.dumps({"action": action, **fields}))
        deadline = time.monotonic() + self.limits.seconds
        try:
            while "ask" in (reply := self._receive(deadline)) and on_ask:
                self._requests.put(wire.dumps(on_ask(reply)))
        except WorkerStopped:
            self.close()
            raise
        return reply

    def _wait_until_ready(self) -> None:
        if self._ready:
            return
        try:
            self._receive(time.monotonic() + START_SECONDS)
        except WorkerStopped:
            self._kill()
            said = self._process.stderr.read(2000) if self._process.stderr else b""
            self.close()
            raise InputError(f"The worker did not start: {said.decode(errors='replace')}") from None
        self._ready = True

    def _receive(self, deadline: float) -> Message:
        try:
            if (left := deadline - time.monotonic()) <= 0:
                raise queue.Empty
            reply = wire.loads(self._replies.get(timeout=left))
        except queue.Empty:
            raise WorkerStopped("timeout") from None
        except ValueError:
            raise WorkerStopped("crash") from None
        if not isinstance(reply, dict):
            raise WorkerStopped("crash")
        return reply

    def _kill(self) -> None:
        if sys.platform != "win32" and self._process.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        """End the process, and delete its folder."""
        self._kill()
        self._requests.put(None)
        if self._process.stderr:
            self._process.stderr.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def _environment(folder: str) -> dict[str, str]:
    """Return the worker's environment variables, which hold no secret of the grader's."""
    kept = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    return {
        **{name: os.environ[name] for name in kept if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), folder),
        **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
        "PYTHONUSERBASE": site.getuserbase(),
        "MPLBACKEND": "agg",
    }
