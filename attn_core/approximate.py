"""Sparse and linear attention: cheaper approximations of exact attention."""

import numpy as np
from numpy.typing import ArrayLike

from attn_core.attention import scaled_dot_product_attention
from attn_core.fast.tiled import tiled_attention
from attn_core.support.arrays import Array, as_count, as_qkv
from attn_core.support.checks import as_one_sequence, output_shape

BLOCK = 64  # queries that are handled together


def window_attention(
    Q: ArrayLike, K: ArrayLike, V: ArrayLike, window: int, n_global: int = 0
) -> Array:
    """Let each query see a causal window, and the first n_global keys."""
    Q, K, V = as_one_sequence(Q, K, V)
    window = as_count("window", window, minimum=1)
    n_global = as_count("n_global", n_global)
    block = min(max(window, 8), BLOCK)
    outputs = []
    for top in range(0, Q.shape[-2], block):
        i = np.arange(top, min(top + block, Q.shape[-2]))  # these queries
        start = max(0, top - window + 1)
        global_keys = np.arange(min(n_global, start))
        j = np.append(global_keys, np.arange(start, i[-1] + 1))  # their keys
        distance = i[:, None] - j
        mask = (distance >= 0) & ((distance < window) | (j < n_global))
        q, k, v = Q[..., i, :], K[..., j, :], V[..., j, :]
        outputs.append(scaled_dot_product_attention(q, k, v, mask)[0])
    return np.concatenate(outputs, axis=-2)


def strided_attention(
    Q: ArrayLike, K: ArrayLike, V: ArrayLike, stride: int
) -> Array:
    """Let each query see every stride-th key, counting back from itself."""
    Q, K, V = as_one_sequence(Q, K, V)
    stride = as_count("stride", stride, minimum=1)
    output = np.empty(output_shape(Q, K, V), np.result_type(Q, K, V))
    for first in range(min(stride, Q.shape[-2])):
        q, k, v = (x[..., first::stride, :] for x in (Q, K, V))
        output[..., first::stride, :] = tiled_attention(q, k, v, causal=True)
    return output


def features(x: Array) -> Array:
    """Return φ(x) = elu(x) + 1, which is positive, as weights must be."""
    return np.where(x > 0, x + 1, np.exp(np.minimum(x, 0)))


def kernel_attention(
    Q: ArrayLike, K: ArrayLike, V: ArrayLike, *, causal: bool = False
) -> Array:
    """Compute linear attention, φ(Q) (φ(K)ᵀ V), with no n x m scores."""
    Q, K, V = as_one_sequence(Q, K, V) if causal else as_qkv(Q, K, V)
    Q, K = features(Q), features(K)
    # With a column of ones in V, the same product also sums the weights.
    V = np.concatenate([V, np.ones_like(V[..., :1])], axis=-1)
    sums = _causal_sums(Q, K, V) if causal else Q @ (K.mT @ V)
    weighted, total = sums[..., :-1], sums[..., -1:]
    return weighted / np.maximum(total, np.finfo(Q.dtype).tiny)


def _causal_sums(Q: Array, K: Array, V: Array) -> Array:
    """Compute tril(Q Kᵀ) V, with all earlier blocks as one d_k x d_v matrix."""
    past = K[..., :0, :].mT @ V[..., :0, :]  # zeros, since no token is past
    sums = []
    for top in range(0, Q.shape[-2], BLOCK):
        q, k, v = (x[..., top : top + BLOCK, :] for x in (Q, K, V))
        sums.append(q @ past + np.tril(q @ k.mT) @ v)
        past = past + k.mT @ v
    return np.concatenate(sums, axis=-2)
