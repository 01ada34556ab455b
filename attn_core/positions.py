"""Positional encodings, since attention cannot tell order by itself."""

import numpy as np
from numpy.typing import ArrayLike

from attn_core.support.arrays import Array, as_count, as_floats
from attn_core.support.checks import check_angles


def frequencies(d: int, base: float = 10000) -> Array:
    """Return radians per position for each pair of features, fast to slow.

    >>> frequencies(4)
    array([1.  , 0.01])
    """
    d = as_count("d", d)
    radians: Array = float(base) ** -(np.arange(0, d, 2) / d)
    return radians


def sinusoidal_encoding(n: int, d: int) -> Array:
    """Return (n, d): a sine and a cosine for each frequency, interleaved.

    >>> sinusoidal_encoding(2, 2).round(3)
    array([[0.   , 1.   ],
           [0.841, 0.54 ]])
    """
    n, d = as_count("n", n), as_count("d", d)
    angles = np.arange(n)[:, None] * frequencies(d).repeat(2)[:d]
    return np.where(np.arange(d) % 2 == 0, np.sin(angles), np.cos(angles))


def rope(
    x: ArrayLike,  # (..., n, d)
    positions: ArrayLike,  # (..., n)
    *,
    base: float = 10000,
    interleaved: bool = True,
) -> Array:
    """Rotate each pair of features by position × frequency.

    For x of shape (batch, heads, n, d), positions of shape (batch, n) need a
    head axis: rope(x, positions[:, None]).

    >>> rope([[1, 0]], [1]).round(3)
    array([[0.54 , 0.841]])
    """
    x = as_floats(x, min_axes=1)
    angles = as_floats(positions)[..., None] * frequencies(x.shape[-1], base)
    return rotate(x, angles, interleaved)


def rotate(x: Array, angles: Array, interleaved: bool = True) -> Array:
    """Rotate pairs counter-clockwise: neighbours, or one from each half."""
    check_angles(x, angles)
    half = x.shape[-1] // 2
    if interleaved:
        a, b = slice(0, None, 2), slice(1, None, 2)
    else:
        a, b = slice(0, half), slice(half, None)
    cos, sin = np.cos(angles).astype(x.dtype), np.sin(angles).astype(x.dtype)
    rotated = np.empty_like(x)
    rotated[..., a] = x[..., a] * cos - x[..., b] * sin
    rotated[..., b] = x[..., a] * sin + x[..., b] * cos
    return rotated
