"""Which residues of a folded protein touch, and how well attention tells."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from attn_core.support.arrays import Array, Flags, as_floats

TOUCHING = 8.0  # ångströms
APART = 6  # nearer neighbours on the chain touch whatever the fold


def distances(coordinates: ArrayLike) -> Array:
    """Return the distance between every two points: (n, 3) -> (n, n)."""
    places = as_floats(coordinates, min_axes=2)
    gaps = places[..., :, None, :] - places[..., None, :, :]
    lengths: Array = np.linalg.norm(gaps, axis=-1)
    return lengths


def true_contacts(coordinates: ArrayLike) -> Flags:
    """Tell which residues lie close together in space.

    >>> true_contacts([[0, 0, 0], [0, 0, 7], [0, 0, 14]])[0]
    array([ True,  True, False])
    """
    return distances(coordinates) < TOUCHING


def pair_scores(weights: Array) -> Array:
    """Turn attention weights into a score for each pair of residues.

    Touching is mutual, so both directions are added. Then what a pair gets only
    because its residues are popular is taken away.

    >>> pair_scores(np.full((2, 2), 0.5))
    array([[0., 0.],
           [0., 0.]])
    """
    both = weights + weights.mT
    totals: Array = both.sum(axis=-1, keepdims=True)
    expected: Array = totals * totals.mT / totals.sum(axis=-2, keepdims=True)
    return both - expected


def best_pairs(scores: Array) -> tuple[NDArray[np.intp], ...]:
    """Return the n pairs i < j with the highest scores, for n residues."""
    i, j = np.triu_indices(len(scores), APART)
    best = np.argsort(-scores[i, j], kind="stable")[: len(scores)]
    return i[best], j[best]


def precision(scores: Array, touching: Flags) -> float:
    """Return the share of the best pairs that really touch."""
    return float(touching[best_pairs(scores)].mean())


def chance(touching: Flags) -> float:
    """Return the precision to expect of pairs drawn at random."""
    return float(touching[np.triu_indices(len(touching), APART)].mean())


def flattened(coordinates: Array) -> Array:
    """Project (n, 3) points to (n, 2), seen from their widest side."""
    centred = coordinates - coordinates.mean(axis=0)
    view: Array = centred @ np.linalg.svd(centred)[2][:2].T
    return view
