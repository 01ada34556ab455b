"""Compare sparse and linear attention with the exact form, in error and in work."""

from functools import partial
from typing import NamedTuple

import numpy as np

from attn_core.approximate import kernel_attention, strided_attention, window_attention
from attn_core.demos.measure import Method, plain_attention
from attn_core.support.arrays import Array


def methods(window: int, stride: int, n_global: int) -> dict[str, Method]:
    """Return exact causal attention and four approximations of it, by name."""
    return {
        "exact": partial(plain_attention, causal=True),
        "window": partial(window_attention, window=window),
        "global": partial(window_attention, window=window, n_global=n_global),
        "strided": partial(strided_attention, stride=stride),
        "kernel": partial(kernel_attention, causal=True),
    }


class Comparison(NamedTuple):
    """One method's weights, and how far its output is from the exact one."""

    weights: Array
    error: float  # the size of the output's change, as a share of the exact output's


def compare(Q: Array, K: Array, V: Array, ways: dict[str, Method]) -> dict[str, Comparison]:
    """Return each method's weights and error. With the identity as V, outputs are weights."""
    exact, n = ways["exact"](Q, K, V), len(V)
    weights = {name: way(Q, K, np.eye(n, dtype=V.dtype)) for name, way in ways.items()}
    return {
        name: Comparison(w, float(np.linalg.norm(w @ V - exact) / np.linalg.norm(exact)))
        for name, w in weights.items()
    }


def multiplications(n: int, d: int, window: int, stride: int, n_global: int) -> dict[str, int]:
    """Count each method's multiplications for n causal tokens, less the waste at blocks' edges."""
    n, d, window, stride, n_global = map(int, (n, d, window, stride, n_global))
    visible = np.arange(1, n + 1)
    keys_by_query = {
        "exact": visible,
        "window": np.minimum(visible, window),
        "global": np.minimum(visible, window + n_global),
        "strided": np.ceil(visible / stride),
    }
    counts = {name: 2 * d * int(keys.sum()) for name, keys in keys_by_query.items()}
    return counts | {"kernel": 2 * n * d * d}
