"""Grade a class of 1,000 on an idle machine, and again beside a busy loop on every core.

python -m benchmarks.generated_class [SIZE [SEED]]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks.generated_class.audit import Audit, audit_class


def attn_course(folder: Path, *arguments: object) -> None:
    """Run the command, and stop with its message if it refuses."""
    command = [sys.executable, "-m", "attn_course", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command}: {done.stderr}")


def measure(course: Path, size: int, seed: int, loops: int) -> Audit:
    """Grade the class beside some busy loops, and print the outcome."""
    with ExitStack() as stack:
        for _ in range(loops):
            loop = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(loop.kill)
        start = time.perf_counter()
        audit = audit_class(course, course.parent / f"loops-{loops}", size, seed, attn_course)
    count, flagged = len(audit.scores), len(audit.flagged)
    print(f"{loops} busy loops: {count} students in {time.perf_counter() - start:.0f} s, ", end="")
    print(f"{len(audit.wrong)} wrong, {flagged} under review ({flagged / count:.1%})")
    print(
        *audit.wrong,
        dict(Counter(text.partition(" (")[2][:-1] for text in audit.flagged)),
        sep="\n",
    )
    return audit


if __name__ == "__main__":
    given = [int(argument) for argument in sys.argv[1:]]
    size, seed = given + [1000, 0][len(given) :]
    with tempfile.TemporaryDirectory() as scratch:
        attn_course(Path(scratch), "init", "course")
        idle, busy = (
            measure(Path(scratch, "course"), size, seed, n) for n in (0, os.cpu_count() or 1)
        )
    print(f"equal scores and reviews: {idle == busy}")
    sys.exit(bool(idle.wrong or idle != busy or len(idle.flagged) > 0.03 * size))
