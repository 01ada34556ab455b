"""Attention cannot tell order by itself, so positions are added in or turned in."""

import numpy as np
from numpy.typing import ArrayLike

from attn_core.arrays import (
    Array,
    as_floats,
    broadcasts,
    check_count,
    check_divides,
)


def frequencies(d: int, base: float = 10000) -> Array:
    """Radians per position for each pair of features, from fast to slow.

    >>> frequencies(4)
    array([1.  , 0.01])
    """
    speeds: Array = float(base) ** -(np.arange(0, d, 2) / d)
    return speeds


def sinusoidal_encoding(n: int, d: int) -> Array:
    """(n, d): a sine and a cosine for each frequency, interleaved.

    >>> sinusoidal_encoding(2, 2).round(3)
    array([[0.   , 1.   ],
           [0.841, 0.54 ]])
    """
    check_count("n", n)
    check_count("d", d)
    angles = np.arange(n)[:, None] * frequencies(d).repeat(2)[:d]
    return np.where(np.arange(d) % 2 == 0, np.sin(angles), np.cos(angles))


def rope(
    x: ArrayLike,  # (..., n, d)
    positions: ArrayLike,  # (..., n)
    *,
    base: float = 10000,
    interleaved: bool = True,
) -> Array:
    """Turn each pair of features by position × frequency.

    >>> rope([[1, 0]], [1]).round(3)
    array([[0.54 , 0.841]])
    """
    x = as_floats(x, min_axes=1)
    angles = as_floats(positions)[..., None] * frequencies(x.shape[-1], base)
    return rotate(x, angles, interleaved)


def rotate(x: Array, angles: Array, interleaved: bool = True) -> Array:
    """Counter-clockwise. A pair is two neighbours, or one from each half."""
    _check_pairs(x, angles)
    half = x.shape[-1] // 2
    a, b = np.s_[::2, 1::2] if interleaved else np.s_[:half, half:]
    cos, sin = np.cos(angles).astype(x.dtype), np.sin(angles).astype(x.dtype)
    turned = np.empty_like(x)
    turned[..., a] = x[..., a] * cos - x[..., b] * sin
    turned[..., b] = x[..., a] * sin + x[..., b] * cos
    return turned


def _check_pairs(x: Array, angles: Array) -> None:
    check_divides("a pair", 2, x, axis=-1)
    tokens, positions = x.shape[:-1], angles.shape[:-1]
    if (
        not broadcasts(tokens, positions)
        or np.broadcast_shapes(tokens, positions) != tokens
    ):
        raise ValueError(
            f"positions of shape {positions} do not fit x of shape {x.shape}"
        )
