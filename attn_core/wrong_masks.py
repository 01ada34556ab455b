"""The usual wrong ways to mask, for comparing with masked_softmax."""

from collections.abc import Callable

import numpy as np

from attn_core.arrays import Array
from attn_core.probabilities import softmax


def zero_the_scores(scores: Array, mask: Array) -> Array:
    """exp(0) is 1, so a blocked key still gets a share."""
    return softmax(np.where(mask == 0, scores, 0))


def add_ones_and_zeros(scores: Array, mask: Array) -> Array:
    """Allowed keys gain one point; blocked keys stay in the race."""
    return softmax(scores + (mask == 0))


def zero_the_weights(scores: Array, mask: Array) -> Array:
    """Blocked keys have taken their share already, so rows sum to less than 1."""
    return np.where(mask == 0, softmax(scores), 0)


WRONG_MASKS: dict[str, Callable[[Array, Array], Array]] = {
    "zero-scores": zero_the_scores,
    "add-ones": add_ones_and_zeros,
    "zero-weights": zero_the_weights,
}


def leaked_weight(weights: Array, mask: Array) -> Array:
    """The weight that each query gives to blocked keys: (..., n, m) -> (..., n)."""
    leaked: Array = np.where(mask == 0, 0, weights).sum(axis=-1)
    return leaked
