"""Random inputs that several exercises use."""

import numpy as np
from numpy.random import Generator

from attn_core.support.arrays import Array


def sizes(rng: Generator, count: int) -> list[int]:
    """Return small axis sizes, all different, so that no axis can stand in for another."""
    return [int(size) for size in rng.permutation(np.arange(2, max(8, count + 2)))[:count]]


def long_size(rng: Generator) -> int:
    """Return an axis size past any at which an answer might stop looking."""
    return int(rng.integers(130, 160))


def both_signs(rng: Generator, count: int) -> Array:
    """Return as many 1s as -1s, give or take one, in random order."""
    return rng.permutation(np.resize([1.0, -1.0], count))


def random_mask(rng: Generator, *shape: int) -> Array:
    """Return a mask with no pattern. Each row allows a key and, if it has two, blocks one."""
    rank = rng.random(shape).argsort(axis=-1)
    allowed = rng.integers(1, max(2, shape[-1]), size=(*shape[:-1], 1))
    return np.where(rank < allowed, 0.0, -np.inf)
