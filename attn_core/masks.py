"""Masks, which are added to scores: 0 allows a key and -inf blocks it.

Such masks combine by +. A boolean mask works too, with True meaning allowed.
"""

import numpy as np
from numpy.typing import ArrayLike

from attn_core.probabilities import softmax
from attn_core.support.arrays import Array, as_count, as_floats
from attn_core.support.checks import as_additive, as_lengths


def causal_mask(
    n: int,
    m: int | None = None,
    *,
    offset: int | None = None,
) -> Array:
    """Return an (n, m) mask in which query i sees keys up to i + offset.

    By default the last query lines up with the last key.

    >>> causal_mask(2, 3)
    array([[  0.,   0., -inf],
           [  0.,   0.,   0.]])
    """
    n, m = as_count("n", n), as_count("m", n if m is None else m)
    offset = m - n if offset is None else offset
    query, key = np.arange(n)[:, None], np.arange(m)
    return np.where(key - query <= offset, 0.0, -np.inf)


def sliding_window_mask(n: int, window: int) -> Array:
    """Return an (n, n) mask: a query sees itself and window - 1 keys back.

    >>> sliding_window_mask(3, 2)[-1]
    array([-inf,   0.,   0.])
    """
    n, window = as_count("n", n), as_count("window", window, minimum=1)
    query, key = np.arange(n)[:, None], np.arange(n)
    is_in_window = (key <= query) & (query - key < window)
    return np.where(is_in_window, 0.0, -np.inf)


def padding_mask(lengths: ArrayLike, n: int) -> Array:
    """Return a (batch, 1, n) mask that blocks keys at or past each length.

    Inputs of shape (batch, heads, n, d) need a head axis in it:
    padding_mask(lengths, n)[:, None].

    >>> padding_mask([1, 3], 3)[:, 0]
    array([[  0., -inf, -inf],
           [  0.,   0.,   0.]])
    """
    lengths = as_lengths(lengths, n)
    is_real = np.arange(n) < lengths[..., None, None]
    return np.where(is_real, 0.0, -np.inf)


def apply_mask(scores: ArrayLike, mask: ArrayLike | None) -> Array:
    """Return scores + mask, with -inf for a blocked key whatever its score.

    >>> apply_mask([1.0, 2.0], [True, False])
    array([  1., -inf])
    """
    scores = as_floats(scores, min_axes=1)
    if mask is None:
        return scores
    mask = as_additive(mask, scores)
    scores = np.where(mask == -np.inf, 0, scores)  # inf - inf would be NaN
    masked: Array = scores + mask
    return masked


def masked_softmax(scores: ArrayLike, mask: ArrayLike | None) -> Array:
    """Return softmax(scores + mask), or zeros where no key is allowed.

    >>> masked_softmax([[0, 0], [0, 0]], causal_mask(2))
    array([[1. , 0. ],
           [0.5, 0.5]])
    """
    return softmax(apply_mask(scores, mask))
