"""Masks are added to scores: 0 allows a key, -inf blocks it, and masks combine by +."""

import numpy as np
from numpy.typing import ArrayLike

from attn_core.arrays import Array, as_additive, as_floats, check_count
from attn_core.probabilities import softmax


def causal_mask(
    n: int,
    m: int | None = None,
    *,
    offset: int | None = None,
) -> Array:
    """(n, m): query i sees the keys up to i + offset.

    By default the last query lines up with the last key.

    >>> causal_mask(2, 3)
    array([[  0.,   0., -inf],
           [  0.,   0.,   0.]])
    """
    m = n if m is None else m
    check_count("n", n)
    check_count("m", m)
    offset = m - n if offset is None else offset
    query, key = np.arange(n)[:, None], np.arange(m)
    return np.where(key <= query + offset, 0.0, -np.inf)


def sliding_window_mask(n: int, window: int) -> Array:
    """(n, n): each query sees itself and the window - 1 keys before it.

    >>> sliding_window_mask(3, 2)[-1]
    array([-inf,   0.,   0.])
    """
    check_count("window", window, minimum=1)
    too_old = causal_mask(n, offset=-window) == 0
    return np.where(too_old, -np.inf, causal_mask(n))


def padding_mask(lengths: ArrayLike, n: int) -> Array:
    """(batch, 1, n): blocks the keys at or past each length.

    >>> padding_mask([1, 3], 3)[:, 0]
    array([[  0., -inf, -inf],
           [  0.,   0.,   0.]])
    """
    lengths = _as_lengths(lengths, n)
    is_real = np.arange(n) < lengths[..., None, None]
    return np.where(is_real, 0.0, -np.inf)


def apply_mask(scores: ArrayLike, mask: ArrayLike | None) -> Array:
    """scores + mask, where a blocked key is -inf whatever its score was.

    >>> apply_mask([1.0, 2.0], [True, False])
    array([  1., -inf])
    """
    scores = as_floats(scores, min_axes=1)
    if mask is None:
        return scores
    mask = as_additive(mask, scores)
    masked: Array = np.where(mask == -np.inf, 0, scores) + mask
    return masked


def masked_softmax(scores: ArrayLike, mask: ArrayLike | None) -> Array:
    """softmax(scores + mask). A row with no allowed key gives zeros.

    >>> masked_softmax([[0, 0], [0, 0]], causal_mask(2))
    array([[1. , 0. ],
           [0.5, 0.5]])
    """
    return softmax(apply_mask(scores, mask))


def _as_lengths(lengths: ArrayLike, n: int) -> Array:
    check_count("n", n)
    lengths = as_floats(lengths, min_axes=1)
    if not np.all(
        (lengths >= 0) & (lengths <= n) & (lengths == lengths.round())
    ):
        raise ValueError(
            f"lengths must be whole numbers from 0 to n = {n}, got {lengths}"
        )
    return lengths
