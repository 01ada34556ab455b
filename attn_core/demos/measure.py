"""Measure the time and the memory that a form of attention takes."""

import os
import pickle
import subprocess
import sys
import threading
import time
import tracemalloc
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from attn_core.attention import scaled_dot_product_attention
from attn_core.masks import causal_mask
from attn_core.support.arrays import Array, as_floats

Method = Callable[[Array, Array, Array], Array]
_tracing = threading.Lock()


def plain_attention(Q: Array, K: Array, V: Array, causal: bool = False) -> Array:
    """Return the output of ordinary attention, which holds the whole table of weights."""
    return scaled_dot_product_attention(Q, K, V, causal_mask(Q.shape[-2]) if causal else None)[0]


def random_head(n: int, d_k: int) -> Array:
    """Return random float32 Q, K and V, stacked."""
    return np.random.default_rng(0).standard_normal((3, n, d_k), dtype=np.float32)


def time_attention(
    n: int, d_k: int = 64, repeats: int = 3, method: Method = plain_attention
) -> float:
    """Measure one head's seconds: the best of `repeats` runs, or of more if they are short."""
    Q, K, V = random_head(n, d_k)
    times: list[float] = []
    while len(times) < repeats or sum(times) < 0.1:  # short runs are noisy
        start = time.perf_counter()
        method(Q, K, V)
        times.append(time.perf_counter() - start)
    return min(times)


def log_log_slope(sizes: Sequence[int], costs: ArrayLike) -> float:
    """Return the p that best fits cost = c · size^p.

    >>> round(log_log_slope([1, 2, 4], [3, 12, 48]), 6)
    2.0
    """
    return float(np.polyfit(np.log(sizes), np.log(as_floats(costs)), deg=1)[0])


def peak_bytes(n: int, d_k: int = 64, method: Method = plain_attention) -> int:
    """Measure the most memory that one call holds at once, besides its inputs.

    tracemalloc counts all of a process's threads, so the call runs in a process of its own.
    A method that cannot be imported there, such as a lambda, is measured here, one at a time.
    """
    try:
        job = pickle.dumps((n, d_k, method))
    except (pickle.PicklingError, AttributeError, TypeError):
        job = None
    if job is None or b"__main__" in job:
        return _traced_peak(n, d_k, method)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", "attn_core.demos.measure"]
    return int(subprocess.check_output(command, input=job, env=environment).split()[-1])


def _traced_peak(n: int, d_k: int, method: Method) -> int:
    with _tracing:
        Q, K, V = random_head(n, d_k)
        tracemalloc.start()
        try:
            method(Q, K, V)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


if __name__ == "__main__":
    print(_traced_peak(*pickle.load(sys.stdin.buffer)))
