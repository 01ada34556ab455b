"""Attention that does less than n x n work, at the price of another result."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from attn_core.arrays import Array, as_qkv, check_count
from attn_core.attention import scaled_dot_product_attention
from attn_core.masks import causal_mask
from attn_core.tiled import tiled_attention

BLOCK = 64


def window_attention(
    Q: ArrayLike, K: ArrayLike, V: ArrayLike, window: int, n_global: int = 0
) -> Array:
    """Causal. A query sees its window, and the first n_global keys."""
    Q, K, V = _one_text(Q, K, V, window=window, n_global=n_global + 1)
    outputs, block = [], min(max(window, 8), BLOCK)
    for top in range(0, Q.shape[-2], block):
        i = np.arange(top, min(top + block, Q.shape[-2]))
        start = max(0, top - window + 1)
        j = np.r_[: min(n_global, start), start : i[-1] + 1]
        back = i[:, None] - j
        mask = (back >= 0) & ((back < window) | (j < n_global))
        parts = Q[..., i, :], K[..., j, :], V[..., j, :]
        outputs.append(scaled_dot_product_attention(*parts, mask)[0])
    return np.concatenate(outputs, axis=-2)


def strided_attention(
    Q: ArrayLike, K: ArrayLike, V: ArrayLike, stride: int
) -> Array:
    """Causal. A query sees every stride-th key, counting back from itself."""
    Q, K, V = _one_text(Q, K, V, stride=stride)
    firsts = range(min(stride, Q.shape[-2]))
    groups = [
        tiled_attention(
            *(x[..., first::stride, :] for x in (Q, K, V)), causal=True
        )
        for first in firsts
    ]
    order = np.concatenate(
        [np.arange(first, Q.shape[-2], stride) for first in firsts]
    )
    return np.concatenate(groups, axis=-2)[..., order.argsort(), :]


def features(x: Array) -> Array:
    """elu(x) + 1, which is positive, as weights must be."""
    return np.where(x > 0, x + 1, np.exp(np.minimum(x, 0)))


def kernel_attention(
    Q: ArrayLike, K: ArrayLike, V: ArrayLike, *, causal: bool = False
) -> Array:
    """φ(Q) (φ(K)ᵀ V): without softmax, the brackets can move."""
    Q, K, V = _one_text(Q, K, V) if causal else as_qkv(Q, K, V)
    Q, K = features(Q), features(K)
    V = np.concatenate([V, np.ones_like(V[..., :1])], -1)  # for the total
    sums = _running_sums(Q, K, V) if causal else Q @ (K.mT @ V)
    return sums[..., :-1] / np.maximum(sums[..., -1:], np.finfo(Q.dtype).tiny)


def _running_sums(Q: Array, K: Array, V: Array) -> Array:
    """Earlier blocks are one d_k x d_v matrix, and only the current block is a table."""
    past, sums = K[..., :0, :].mT @ V[..., :0, :], []
    for top in range(0, Q.shape[-2], BLOCK):
        q, k, v = (x[..., top : top + BLOCK, :] for x in (Q, K, V))
        sums.append(q @ past + np.tril(q @ k.mT) @ v)
        past = past + k.mT @ v
    return np.concatenate(sums, axis=-2)


def _one_text(
    Q: ArrayLike, K: ArrayLike, V: ArrayLike, **counts: int
) -> tuple[Array, Array, Array]:
    Q, K, V = as_qkv(Q, K, V)
    if Q.shape[-2] != K.shape[-2] or not Q.shape[-2]:
        raise ValueError(
            f"expected as many queries as keys, and some: {Q.shape} and {K.shape}"
        )
    for name, count in counts.items():
        check_count(name, count, minimum=1)
    return Q, K, V


Method = Callable[[Array, Array, Array], Array]


def methods(window: int, stride: int, n_global: int) -> dict[str, Method]:
    """Exact causal attention, and four stand-ins for it."""
    return {
        "exact": lambda Q, K, V: scaled_dot_product_attention(
            Q, K, V, causal_mask(Q.shape[-2])
        )[0],
        "window": lambda Q, K, V: window_attention(Q, K, V, window),
        "global": lambda Q, K, V: window_attention(Q, K, V, window, n_global),
        "strided": lambda Q, K, V: strided_attention(Q, K, V, stride),
        "kernel": lambda Q, K, V: kernel_attention(Q, K, V, causal=True),
    }


class Comparison(NamedTuple):
    weights: Array
    error: float  # the size of the output's change, as a share of the exact output's


def compare(
    Q: Array, K: Array, V: Array, ways: dict[str, Method]
) -> dict[str, Comparison]:
    """With the identity for V, an output is the weights that made it."""
    exact, n = ways["exact"](Q, K, V), len(V)
    weights = {
        name: way(Q, K, np.eye(n, dtype=V.dtype)) for name, way in ways.items()
    }
    return {
        name: Comparison(
            w, float(np.linalg.norm(w @ V - exact) / np.linalg.norm(exact))
        )
        for name, w in weights.items()
    }


def multiplications(
    n: int, d: int, window: int, stride: int, n_global: int
) -> dict[str, int]:
    """What each method needs for n causal tokens, leaving out the waste at blocks' edges."""
    seen = np.arange(1, n + 1)
    pairs = {
        "exact": seen,
        "window": np.minimum(seen, window),
        "global": np.minimum(seen, window + n_global),
        "strided": -(-seen // stride),
    }
    return {name: 2 * d * int(keys.sum()) for name, keys in pairs.items()} | {
        "kernel": 2 * n * d * d
    }
