"""Random inputs that several exercises use."""

import numpy as np
from numpy.random import Generator

from attn_core.support.arrays import Array


def sizes(rng: Generator, count: int) -> list[int]:
    """All different, so that no axis can stand in for another."""
    return [int(size) for size in rng.permutation(np.arange(2, max(8, count + 2)))[:count]]


def long_size(rng: Generator) -> int:
    """Past any size at which an answer might stop looking."""
    return int(rng.integers(130, 160))


def both_signs(rng: Generator, count: int) -> Array:
    return rng.permutation(np.resize([1.0, -1.0], count))


def some_mask(rng: Generator, *shape: int) -> Array:
    """No pattern to guess. Each row allows a key and, if it has two, blocks one."""
    rank = rng.random(shape).argsort(axis=-1)
    allowed = rng.integers(1, max(2, shape[-1]), size=(*shape[:-1], 1))
    return np.where(rank < allowed, 0.0, -np.inf)
