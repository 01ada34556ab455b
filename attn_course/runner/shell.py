"""An IPython shell that runs a notebook's cells inside a worker, as Jupyter's kernel would.

The grader sends this file's text to the worker, so it imports nothing from the project. The
student's code shares the process, so nothing that it reports is trusted.
"""

import base64
import contextlib
import errno
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from numbers import Real
from pathlib import Path
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

MAX_TEXT, MAX_PICTURES, MAX_PICTURE_CHARACTERS = 10_000, 6, 2**20  # kept of one cell's output
MAX_COPIED_BYTES = 128 * 2**20  # further data files are linked, and may be read-only
_INSTALLS = re.compile(r"\b(pip3?|conda|mamba|apt|apt-get)\b.*\b(install|uninstall|update)\b")
_REFUSALS = (errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EFBIG, errno.ENETUNREACH, errno.EMFILE)

report: dict[str, Any] = {}  # on the cell that is running
_data: dict[str, tuple[Path, int]] = {}  # each data file's copy, and its time at the start


class CellTimeout(KeyboardInterrupt):
    """The cell has used up its CPU time."""


class Stream(io.TextIOBase):
    """Standard output or error, of which the report keeps the start."""

    encoding = "utf-8"

    def __init__(self, name: str) -> None:
        self.name = name

    def write(self, text: str) -> int:
        """Add text to the report."""
        report["text"] += text[: max(0, MAX_TEXT - len(report["text"]))]
        if text and self.name == "stderr":
            report["stderr"] = True
        return len(text)

    def close(self) -> None:
        """Stay open for the next cell."""


STDOUT, STDERR = Stream("stdout"), Stream("stderr")


def keep(data: dict[str, Any]) -> None:
    """Add a displayed value to the report, as a picture or as text."""
    picture = data.get("image/png")
    if isinstance(picture, bytes):
        picture = base64.b64encode(picture).decode()
    if picture and len(picture) <= MAX_PICTURE_CHARACTERS:
        report["pictures"] = [*report["pictures"], picture][:MAX_PICTURES]
    else:
        STDOUT.write(f"{data.get('text/plain', '')}\n")


class Publisher(DisplayPublisher):
    """Takes what `display` shows."""

    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        """Keep the value."""
        keep(data)

    def clear_output(self, wait: bool = False) -> None:
        """Forget what the cell has shown."""
        report.update(text="", pictures=[], stderr=False)


class ResultHook(DisplayHook):
    """Takes the value of a cell's last line."""

    def write_output_prompt(self) -> None:
        """Write no prompt."""

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        """Keep the value, and its text, which nbgrader reads as partial credit."""
        report["shown"] = str(format_dict.get("text/plain", ""))[:100]
        keep(format_dict)


class Shell(InteractiveShell):
    """IPython without a screen, which installs nothing."""

    def enable_gui(self, gui: Any = None) -> None:
        """Accept `%matplotlib`, which needs no event loop here."""

    def showtraceback(self, *_: Any, **__: Any) -> None:
        """Report an error. A traceback would quote hidden tests."""
        if error := sys.exception():
            note_error(error)

    showsyntaxerror = showindentationerror = showtraceback

    def system(self, command: str) -> None:
        """Run a `!` line. As in Jupyter, its failure is not the cell's."""
        if _INSTALLS.search(command):
            return
        try:
            line = self.var_expand(command, depth=1)  # type: ignore[no-untyped-call]
            done = subprocess.run(
                line, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
        except OSError:
            report["refused"] = True
        else:
            self.user_ns["_exit_code"] = done.returncode
            print(done.stdout.decode(errors="replace"), end="")


def note_error(error: BaseException) -> None:
    """Put an error into the report, and whether the sandbox may be its cause."""
    try:
        message = str(error)[:4000]
    except Exception:  # the student's own __str__
        message = ""
    report.update(error=type(error).__name__, message=message)
    is_network = type(error).__name__ in ("gaierror", "URLError", "ConnectionError")
    is_refusal = isinstance(error, OSError) and error.errno in _REFUSALS
    if is_network or is_refusal or isinstance(error, PermissionError | MemoryError):
        report["refused"] = True


def start() -> None:
    """Move into a writable copy of the data files, and start the shell."""
    scratch = Path.cwd()
    files = sorted((p for p in scratch.rglob("*") if p.is_file()), key=lambda p: p.stat().st_size)
    folder, copied = Path(tempfile.mkdtemp(dir=scratch)), 0
    for file in files:
        copy = folder / file.relative_to(scratch)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copied += file.stat().st_size
        if copied <= MAX_COPIED_BYTES or sys.platform == "win32":
            shutil.copyfile(file, copy)
            os.utime(copy, (10**9, 10**9))  # so that even a write in the next instant shows
        else:
            copy.symlink_to(file)
        _data[file.relative_to(scratch).as_posix()] = copy, copy.stat().st_mtime_ns
    os.chdir(folder)
    sys.path[:] = ["", *(path for path in sys.path if path != str(scratch))]
    os.environ |= {
        "NBGRADER_EXECUTION": "autograde",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        "USER": "student",  # libraries ask for it, and the sandbox has no list of users
    }

    config = Config({"HistoryManager": {"enabled": False}})
    shell = Shell.instance(config=config, display_pub_class=Publisher, displayhook_class=ResultHook)
    shell.builtin_trap.activate()
    for name in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(lambda line: None, "line", name)
    warnings.resetwarnings()
    for kind in (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning):
        warnings.simplefilter("ignore", kind)
    warnings.showwarning = lambda *_, **__: report.update(warned=True)


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Interrupt a cell that computes for too long, so that what it has defined stays."""

    def interrupt(*_: object) -> None:
        report["timeout"] = True
        raise CellTimeout

    if sys.platform == "win32":  # there the grader ends the worker instead
        yield
        return
    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def run_cell(source: str, seconds: float) -> dict[str, Any]:
    """Run one cell, and return what came of it."""
    shell = Shell.instance()
    report.clear()
    report.update(text="", pictures=[])
    # The worker resets the streams for each request, and a notebook may have redirected them.
    sys.stdout, sys.stderr = getattr(shell, "streams", (STDOUT, STDERR))
    with contextlib.suppress(CellTimeout), time_limit(seconds):
        result = shell.run_cell(source, store_history=True)  # type: ignore[no-untyped-call]
        if error := result.error_before_exec or result.error_in_exec:
            note_error(error)
        elif isinstance(result.result, Real) and not isinstance(result.result, bool):
            with contextlib.suppress(OverflowError):
                report["number"] = float(result.result)
    shell.streams = sys.stdout, sys.stderr  # type: ignore[attr-defined]
    return dict(report)


def written_files() -> list[str]:
    """List the data files that the cells have written to."""
    return [
        name
        for name, (path, before) in _data.items()
        if path.exists() and path.stat().st_mtime_ns != before
    ]
