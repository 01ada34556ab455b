"""Ways to read a trained model's weights. They are (..., n, n), with queries as rows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from attn_core.probabilities import attention_entropy
from attn_core.support.arrays import Array, as_floats


def head_scores(weights: Array, ids: Sequence[int]) -> dict[str, Array]:
    """Score what each head does, averaged over queries that could do it.

    >>> head_scores(np.eye(3, k=-1), [7, 8, 7])["induction"]
    np.float64(1.0)
    """
    n, tokens = len(ids), np.asarray(ids)
    earlier_copy = np.tril(tokens[:, None] == tokens, -1)
    first = np.zeros((n, n), bool)
    first[1:, 0] = True
    targets = {
        "previous": np.eye(n, k=-1, dtype=bool),
        "induction": np.roll(earlier_copy, 1, axis=1),  # what came next
        "sink": first,
    }
    scores = {
        name: weights[..., target].sum(-1) / max(target.any(-1).sum(), 1)
        for name, target in targets.items()
    }
    return scores | {"entropy": attention_entropy(weights).mean(axis=-1)}


def regroup(weights: Array, groups: ArrayLike) -> Array:
    """Turn weights between tokens into weights between groups of them, such as words.

    It adds over a group's keys, and averages over its queries. Tokens of group -1 are left out,
    and each row is scaled to add up to 1 again.

    >>> regroup(np.array([[0.5, 0.2, 0.3]] * 3), [0, 1, 1])
    array([[0.5, 0.5],
           [0.5, 0.5]])
    """
    groups = np.asarray(groups)
    member = (groups[:, None] == np.arange(int(groups.max()) + 1)).astype(weights.dtype)
    return as_shares(member.T @ weights @ member)


def as_shares(amounts: Array) -> Array:
    """Scale each row to add up to 1, leaving a row of zeros as it is."""
    total: Array = amounts.sum(axis=-1, keepdims=True)
    return amounts / np.where(total == 0, 1, total)


def contributions(weights: Array, value_lengths: Array) -> Array:
    """Return each key's share of weight × |value|: what it really adds to the output.

    >>> contributions(np.array([0.8, 0.2]), np.array([1.0, 4.0]))
    array([0.5, 0.5])
    """
    return as_shares(weights * value_lengths)


def cosines(vectors: ArrayLike) -> Array:
    """Return the cosine between every two rows: (..., n, d) -> (..., n, n)."""
    vectors = as_floats(vectors, min_axes=2)
    units: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return units @ units.mT


def similarity_by_group(
    vectors: Array,
    groups: Sequence[int],
) -> tuple[Array, Array]:
    """Return the mean cosine within a group, and between groups."""
    same, table = np.equal.outer(groups, groups), cosines(vectors)
    within = same & ~np.eye(len(groups), dtype=bool)
    return table[..., within].mean(axis=-1), table[..., ~same].mean(axis=-1)


def score_variances(Q: Array, K: Array) -> Array:
    """Return the variance of each query's q·k over the keys, averaged over the queries."""
    variances: Array = (Q @ K.mT).var(axis=-1).mean(axis=-1)
    return variances
