"""The dashboard, and the `attn-app` command."""

import os
import sys

# Before NumPy loads: OpenBLAS's idle threads would spin for 0.1 s after every product, on a
# core that other visitors need. The unit is a power of two, in processor cycles.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")

# Before the hub's client loads: its Xet transfers buffer hundreds of megabytes, and report their
# progress in jumps. Plain HTTP holds 10 MB at a time.
os.environ.setdefault("HF_HUB_DISABLE_XET", "1")

# Before Altair loads: where nbgrader is installed, jsonschema finds this optional parser and
# builds its grammar, which keeps the first visitor waiting for seconds. No chart needs it.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
