"""Why scores are divided by √d_k: sums spread out, and wide scores saturate softmax."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from attn_core.attention import scaled_dot_product_attention
from attn_core.probabilities import attention_entropy, softmax_jacobian
from attn_core.support.arrays import Array, as_count


class DiceSum(NamedTuple):
    """The distribution of a sum of dice."""

    offsets: Array  # each possible sum, minus the mean
    probabilities: Array
    deviation: float
    span: float  # the largest sum minus the smallest


def dice_sum(count: int) -> DiceSum:
    """Return the exact distribution of the sum of fair dice.

    >>> round(dice_sum(4).deviation / dice_sum(1).deviation, 6), dice_sum(4).span
    (2.0, 20.0)
    """
    count = as_count("count", count, minimum=1)
    probabilities: Array = np.ones(1)
    for _ in range(count):
        probabilities = np.convolve(probabilities, np.full(6, 1 / 6))
    offsets = np.arange(count, 6 * count + 1) - 3.5 * count
    deviation = float(np.sqrt(probabilities @ offsets**2))
    return DiceSum(offsets, probabilities, deviation, float(np.ptp(offsets)))


def score_variance(d_k: int, pairs: int = 2000, seed: int = 0) -> tuple[float, float]:
    """Return the variance of q·k over random pairs, unscaled and scaled.

    >>> [round(variance) for variance in score_variance(4)]
    [4, 1]
    """
    rng = np.random.default_rng(seed)
    queries = rng.normal(size=(pairs, d_k))
    scores = np.array([q @ rng.normal(size=d_k) for q in queries])  # one key at a time, for memory
    return float(scores.var()), float((scores / d_k**0.5).var())


def weights_by_width(widths: Sequence[int], n: int = 6, seed: int = 42) -> Array:
    """Return weights of random queries and keys, unscaled then scaled: (2, widths, n, n)."""
    rng = np.random.RandomState(seed)
    grid = np.empty((2, len(widths), n, n))
    for column, d_k in enumerate(widths):
        Q, K = rng.randn(n, d_k), rng.randn(n, d_k)
        grid[0, column] = scaled_dot_product_attention(Q, K, K, scale=1)[1]
        grid[1, column] = scaled_dot_product_attention(Q, K, K)[1]
    return grid


class Saturation(NamedTuple):
    """How close weights are to one-hot. Each field is (2, widths): unscaled, then scaled."""

    top_weight: Array  # mean over rows
    entropy: Array  # mean over rows
    gradient: Array  # the median size of the softmax Jacobian


def saturation(widths: Sequence[int], n: int = 6, draws: int = 40, seed: int = 0) -> Saturation:
    """Measure how close to one-hot random attention is at each width, over many draws."""
    weights = np.concatenate(
        [weights_by_width(widths, n, int(seed) + i) for i in range(draws)], axis=2
    )
    gradient = np.linalg.norm(softmax_jacobian(weights), axis=(-2, -1))
    return Saturation(
        weights.max(axis=-1).mean(axis=-1),
        attention_entropy(weights).mean(axis=-1),
        np.median(gradient, axis=-1),
    )
