"""The sums inside attention, taken apart term by term."""

import math

import numpy as np
from numpy.typing import ArrayLike

from attn_core.demos.steps import AttentionTrace
from attn_core.support.arrays import Array, as_floats


def polar(length: float, degrees: float) -> Array:
    """Return the 2-D vector with this length and this angle from the x axis.

    >>> polar(2, 90).round(3)
    array([0., 2.])
    """
    angle = math.radians(degrees)
    return np.array([length * math.cos(angle), length * math.sin(angle)])


def dot_product(q: ArrayLike, k: ArrayLike) -> tuple[float, float]:
    """Return q·k = Σ q_i k_i, and the cosine of the angle between q and k.

    >>> dot_product([2, 0], [3, 4])
    (6.0, 0.6)
    """
    q, k = as_floats(q), as_floats(k)
    if q.ndim != 1 or q.shape != k.shape:
        raise ValueError(f"expected two vectors of one length, got {q.shape} and {k.shape}")
    dot, lengths = float(q @ k), float(np.linalg.norm(q) * np.linalg.norm(k))
    return dot, dot / lengths if lengths else 0.0


def dot_terms(q: Array, k: Array) -> Array:
    """Return three rows: q, k, and the products that q·k adds up."""
    return np.array([q, k, q * k])


def softmax_terms(trace: AttentionTrace, query: int) -> tuple[float, Array, float]:
    """Return the parts of one row's softmax: its top score, each exp(score - top), their sum."""
    top = float(trace.masked[query].max())
    terms = np.exp(trace.masked[query] - top)
    return top, terms, float(terms.sum())


def asymmetry(scores: ArrayLike) -> float:
    """Return the largest gap between i's score for j and j's score for i.

    >>> asymmetry([[0, 1], [3, 0]])
    2.0
    """
    scores = as_floats(scores, min_axes=2)
    return float(np.abs(scores - scores.mT).max())


def distance_moved(before: ArrayLike, after: ArrayLike) -> Array:
    """Return how far each row moved: (..., n, d) -> (..., n).

    >>> distance_moved([[0, 0]], [[3, 4]])
    array([5.])
    """
    distance: Array = np.linalg.norm(as_floats(after) - as_floats(before), axis=-1)
    return distance
