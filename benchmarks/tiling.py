"""Tiled attention beside PyTorch's CPU kernel, and the slopes of the approximations.

OPENBLAS_NUM_THREADS=1 .venv-peers/bin/python -m benchmarks.tiling [--large]
"""

import resource
import subprocess
import sys
import time
from functools import partial

from attn_core import tiled_attention
from attn_core.demos import approximations, measure
from attn_core.support.arrays import Array

N, LARGE, SIZES = 4096, 100_000, (1024, 2048, 4096, 8192)


def beside_pytorch() -> None:
    import torch

    def theirs(Q: Array, K: Array, V: Array, causal: bool) -> Array:
        parts = (torch.from_numpy(x)[None, None] for x in (Q, K, V))
        output: Array = torch.nn.functional.scaled_dot_product_attention(
            *parts, is_causal=causal
        ).numpy()
        return output

    torch.set_num_threads(1)
    for causal in (False, True):
        ways = partial(tiled_attention, causal=causal), partial(theirs, causal=causal)
        rounds = [[measure.time_attention(N, method=way) for way in ways] for _ in range(5)]
        ours, peer = map(min, zip(*rounds, strict=True))
        memory = measure.peak_bytes(N, method=ways[0]) / 2**20
        print(
            f"causal={causal}: {1000 * ours:.0f} / {1000 * peer:.0f} ms",
            f"= {ours / peer:.2f}, {memory:.1f} MiB",
        )


def slopes() -> None:
    for name, way in approximations.methods(window=64, stride=8, n_global=4).items():
        times = [measure.time_attention(n, method=way) for n in SIZES]
        slope, memory = (
            measure.log_log_slope(SIZES, times),
            measure.peak_bytes(SIZES[-1], method=way),
        )
        print(
            f"{name:8} slope {slope:.2f}, at the longest",
            f"{1000 * times[-1]:.0f} ms and {memory / 2**20:.0f} MiB",
        )


def large() -> None:
    start = time.perf_counter()
    tiled_attention(*measure.random_head(LARGE, 64))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(
        f"n = {LARGE:,}: {time.perf_counter() - start:.0f} s, {peak:.0f} MB for the whole process"
    )


if __name__ == "__main__":
    if "--alone" in sys.argv:
        large()
    else:
        if "--large" in sys.argv:  # first, since a child inherits its parent's peak
            subprocess.run([sys.executable, "-m", "benchmarks.tiling", "--alone"], check=True)
        beside_pytorch()
        slopes()
