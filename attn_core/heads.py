"""Several attentions side by side, each on its own slice of the features."""

import numpy as np
from numpy.typing import ArrayLike

from attn_core.arrays import Array, as_floats, check_count, check_divides
from attn_core.attention import project, scaled_dot_product_attention


def split_heads(x: ArrayLike, n_heads: int) -> Array:
    """(..., n, n_heads * d) -> (..., n_heads, n, d).

    >>> split_heads([[0, 1], [2, 3]], 2)[0]
    array([[0.],
           [2.]])
    """
    x = as_floats(x, min_axes=2)
    check_divides("n_heads", n_heads, x, axis=-1)
    sliced = x.reshape(*x.shape[:-1], n_heads, x.shape[-1] // n_heads)
    return sliced.swapaxes(-2, -3)  # heads become a batch axis


def merge_heads(x: ArrayLike) -> Array:
    """(..., n_heads, n, d) -> (..., n, n_heads * d).

    >>> merge_heads([[[0], [2]], [[1], [3]]])
    array([[0., 1.],
           [2., 3.]])
    """
    x = as_floats(x, min_axes=3)
    *batch, n_heads, n, d = x.shape
    return x.swapaxes(-2, -3).reshape(*batch, n, n_heads * d)


def share_heads(x: ArrayLike, n_heads: int) -> Array:
    """Let each key or value head serve a group of neighbouring query heads.

    >>> share_heads([[[1]], [[2]]], 4).ravel()
    array([1., 1., 2., 2.])
    """
    x = as_floats(x, min_axes=3)
    check_count("n_heads", n_heads, minimum=1)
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
    mask: ArrayLike | None = None,  # (..., n, n), for all the heads
) -> tuple[Array, Array]:
    """Split, attend, merge, project. The weights are (..., n_heads, n, n).

    >>> I = np.eye(2)
    >>> multi_head_attention(I, I, I, I, I, n_heads=2)[1][0].round(3)
    array([[0.731, 0.269],
           [0.5  , 0.5  ]])
    """
    Q, K, V = (
        split_heads(project(X, W_Q), n_heads),
        project(X, W_K),
        project(X, W_V),
    )
    n_shared = _shared_heads(Q, K)
    K, V = (share_heads(split_heads(x, n_shared), n_heads) for x in (K, V))
    if mask is not None and np.ndim(mask) > 2:
        mask = np.expand_dims(mask, -3)  # or its batch would meet the heads
    heads, weights = scaled_dot_product_attention(Q, K, V, mask)
    return project(merge_heads(heads), W_O), weights


def _shared_heads(Q: Array, K: Array) -> int:
    if not Q.shape[-1] or not K.shape[-1] or K.shape[-1] % Q.shape[-1]:
        raise ValueError(
            f"keys {K.shape} do not split into heads like the queries' {Q.shape}"
        )
    return int(K.shape[-1] // Q.shape[-1])
