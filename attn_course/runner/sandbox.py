"""Bubblewrap around a worker: it sees Python and its libraries, and nothing else."""

import errno
import os
import platform
import shutil
import site
import struct
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from attn_course.translation import translate

SCRATCH_BYTES = 64 * 2**20
NOTEBOOK_SCRATCH_BYTES = 512 * 2**20
KILLED = 128 + 9  # bubblewrap's exit code after a SIGKILL to its command
_SYSTEM = ("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib")
_SYSTEM_FILES = ("/etc/ld.so.cache", "/etc/alternatives")
_NOTEBOOK_DATA = ("/usr/share", "/usr/local/bin", "/usr/local/share", "/etc/fonts")
# An architecture's audit number, then its calls that make a process or a thread (clone, clone3,
# fork, vfork) and those that hold memory outside the address space (shmget, semget, msgget,
# memfd_create).
_REFUSED = {
    "x86_64": (0xC000003E, (56, 435, 57, 58), (29, 64, 68, 319)),
    "aarch64": (0xC00000B7, (220, 435), (194, 190, 186, 279)),
}
_EXITS = {"x86_64": (60, 231), "aarch64": (93, 94)}  # exit and exit_group
_decided: bool | None = None


def available() -> bool:
    """Say whether workers are confined."""
    return refusal() is None if _decided is None else _decided


def adopt_decision(confined: bool) -> None:
    """Take over the parent process's answer, so that a failure here cannot lift the sandbox."""
    global _decided
    _decided = confined


@cache
def refusal() -> tuple[str, str] | None:
    """Return why bubblewrap cannot be used, as a key of the [sandbox] messages and a detail."""
    if sys.platform != "linux" or platform.machine() not in _REFUSED:
        return "unsupported", f"{platform.system()} {platform.machine()}"
    if not shutil.which("bwrap"):
        return "missing", ""
    try:
        # The folder exists only inside, so a full disk is not taken for a broken sandbox.
        with around([python(), "-Sc", ""], Path("/attn-probe"), [], []) as (command, descriptors):
            done = subprocess.run(command, pass_fds=descriptors, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return "forbidden", str(error)[-300:]
    said = " ".join(done.stderr.decode(errors="replace").split())[-600:]
    return ("forbidden", said or f"exit code {done.returncode}") if done.returncode else None


def warning(lang: str) -> str:
    """Return what it means that there is no sandbox, why there is none, and the remedy."""
    if not (found := refusal()):
        return ""
    reason = translate(lang, f"sandbox.{found[0]}", detail=found[1])
    return f"{translate(lang, 'sandbox.unconfined')}\n{reason}"


def python() -> str:
    """Return the interpreter's path without `..`, which may lead through a hidden folder."""
    return os.path.normpath(sys.executable)


@contextmanager
def around(
    command: Sequence[str],
    folder: Path,
    shown: Sequence[Path],
    hidden: Sequence[Path],
    notebook: bool = False,
    processes: bool = False,
) -> Iterator[tuple[list[str], list[int]]]:
    """Yield a command wrapped in bubblewrap, and the descriptors to pass to it.

    `folder` becomes its scratch space. A `notebook` gets more of that, and may start threads,
    and with `processes` other programs too.
    """
    line = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    line.append("--as-pid-1")  # process 1 cannot kill or stop itself, so a kill is from outside
    visible = _python_folders()
    if notebook:
        visible = visible + [Path(path) for path in _NOTEBOOK_DATA if Path(path).exists()]
        line += [*_size_option(SCRATCH_BYTES), "--tmpfs", "/tmp"]
    for path in visible:
        line += ["--ro-bind", str(path), str(path)]
    masks = []
    for path in (path.resolve() for path in hidden if path.exists()):
        for top in (top for top in visible if path.is_relative_to(top.resolve())):
            place = str(top / path.relative_to(top.resolve()))
            line += ["--tmpfs", place] if path.is_dir() else ["--ro-bind", os.devnull, place]
            if path.is_dir() and path not in map(Path.resolve, shown):
                masks.append(place)
    size = _size_option(NOTEBOOK_SCRATCH_BYTES if notebook else SCRATCH_BYTES)
    line += ["--dev", "/dev", *size, "--tmpfs", str(folder), "--chdir", str(folder)]
    if notebook:  # multiprocessing keeps its locks there
        line += [*_size_option(SCRATCH_BYTES), "--tmpfs", "/dev/shm"]
    for path in (*shown, *folder.glob("*")):
        line += ["--ro-bind", str(path), str(path)]
    for place in (*masks, "/dev", "/"):  # or each would be memory to fill without limit
        line += ["--remount-ro", place]
    read, write = os.pipe()
    try:
        with os.fdopen(write, "wb") as pipe:
            pipe.write(_filter(notebook, notebook and processes))
        yield [*line, "--seccomp", str(read), *command], [read]
    finally:
        os.close(read)


@cache
def _python_folders() -> list[Path]:
    """List the folders that Python needs. A whole prefix might hold the course too."""
    parts = ("bin", "lib", "lib64", "pyvenv.cfg")
    paths = [Path(path) for path in (*_SYSTEM, *_SYSTEM_FILES)]
    paths += [Path(prefix, part) for prefix in (sys.base_prefix, sys.prefix) for part in parts]
    paths += [Path(site.getusersitepackages())] if site.ENABLE_USER_SITE else []
    link = Path(python())
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent / link.readlink()))
        paths += [link.parent, link.parent.parent / "lib"]
    plain = (Path(os.path.normpath(path)) for path in paths)
    return [path for path in dict.fromkeys(plain) if path.exists()]


@cache
def _size_option(size: int) -> list[str]:
    usage = subprocess.run(["bwrap", "--help"], capture_output=True, timeout=60).stdout
    return ["--size", str(size)] if b"--size" in usage else []  # since version 0.7


def _filter(threads: bool, processes: bool) -> bytes:
    """Return a seccomp program that forbids new processes, and an exit that looks like a kill.

    A limit on processes would not do, since root is exempt from it.
    """
    architecture, starts, calls = _REFUSED[platform.machine()]
    load, equal, at_least, mask, answer = 0x20, 0x15, 0x35, 0x54, 0x06
    allow, refuse, crash = 0x7FFF0000, 0x00050000 | errno.EPERM, 0x80000000
    program = [(load, 0, 0, 4), (equal, 1, 0, architecture), (answer, 0, 0, refuse)]
    program += [(load, 0, 0, 0), (at_least, 0, 1, 0x40000000), (answer, 0, 0, refuse)]  # x32
    if threads and not processes:
        clone, clone3, has_bits, thread_flag = starts[0], starts[1], 0x45, 0x10000
        # A filter cannot read clone3's flags. Told that it is missing, libc falls back on clone.
        program += [(equal, 0, 1, clone3), (answer, 0, 0, 0x00050000 | errno.ENOSYS)]
        program += [(equal, 0, 4, clone), (load, 0, 0, 16), (has_bits, 0, 1, thread_flag)]
        program += [(answer, 0, 0, allow), (answer, 0, 0, refuse)]
    for call in calls if processes else (*starts, *calls):
        program += [(equal, 0, 1, call), (answer, 0, 0, refuse)]
    exit_thread, exit_process = _EXITS[platform.machine()]
    program += [(equal, 1, 0, exit_thread), (equal, 0, 4, exit_process)]
    program += [(load, 0, 0, 16), (mask, 0, 0, 0xFF), (equal, 0, 1, KILLED), (answer, 0, 0, crash)]
    return b"".join(struct.pack("HBBI", *step) for step in [*program, (answer, 0, 0, allow)])
