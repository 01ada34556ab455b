"""Multi-head attention: several attentions side by side."""

import numpy as np
from numpy.typing import ArrayLike

from attn_core.attention import project, scaled_dot_product_attention
from attn_core.support.arrays import Array, as_count, as_floats, check_divides
from attn_core.support.checks import count_key_heads, with_head_axis


def split_heads(x: ArrayLike, n_heads: int) -> Array:
    """Split features into heads: (..., n, h * d) -> (..., h, n, d).

    >>> split_heads([[0, 1], [2, 3]], 2)[0]
    array([[0.],
           [2.]])
    """
    x = as_floats(x, min_axes=2)
    n_heads = check_divides("n_heads", n_heads, x, axis=-1)
    sliced = x.reshape(*x.shape[:-1], n_heads, x.shape[-1] // n_heads)
    return sliced.swapaxes(-2, -3)  # heads become a batch axis


def merge_heads(x: ArrayLike) -> Array:
    """Join the heads' features: (..., h, n, d) -> (..., n, h * d).

    >>> merge_heads([[[0], [2]], [[1], [3]]])
    array([[0., 1.],
           [2., 3.]])
    """
    x = as_floats(x, min_axes=3)
    *batch, n_heads, n, d = x.shape
    return x.swapaxes(-2, -3).reshape(*batch, n, n_heads * d)


def share_heads(x: ArrayLike, n_heads: int) -> Array:
    """Repeat each key or value head for a group of query heads.

    >>> share_heads([[[1]], [[2]]], 4).ravel()
    array([1., 1., 2., 2.])
    """
    x = as_floats(x, min_axes=3)
    n_heads = as_count("n_heads", n_heads, minimum=1)
    group, left_over = divmod(n_heads, max(x.shape[-3], 1))
    if left_over:
        raise ValueError(
            f"the heads of {x.shape} cannot serve {n_heads} evenly"
        )
    return x if group == 1 else np.repeat(x, group, axis=-3)


def multi_head_attention(
    X: ArrayLike,  # (..., n, d_model)
    W_Q: ArrayLike,  # (d_model, n_heads * d_k)
    W_K: ArrayLike,  # the same, or narrower if heads share their keys
    W_V: ArrayLike,
    W_O: ArrayLike,  # (n_heads * d_v, d_model)
    n_heads: int,
    mask: ArrayLike | None = None,  # (..., n, n) or (batch, 1, n, n)
) -> tuple[Array, Array]:
    """Split into heads, attend, merge and project.

    Returns the output, and weights of shape (..., n_heads, n, n).

    >>> I = np.eye(2)
    >>> multi_head_attention(I, I, I, I, I, n_heads=2)[1][0].round(3)
    array([[0.731, 0.269],
           [0.5  , 0.5  ]])
    """
    Q = split_heads(project(X, W_Q), n_heads)
    K, V = project(X, W_K), project(X, W_V)
    key_heads = count_key_heads(Q, K)
    K = share_heads(split_heads(K, key_heads), n_heads)
    V = share_heads(split_heads(V, key_heads), n_heads)
    mask = with_head_axis(mask, X)
    heads, weights = scaled_dot_product_attention(Q, K, V, mask)
    return project(merge_heads(heads), W_O), weights
