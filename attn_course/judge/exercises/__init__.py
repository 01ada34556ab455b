"""Each function's cases, points and known mistakes: one module per assignment."""

import zlib
from functools import lru_cache

import numpy as np

from attn_course.judge.exercises import attention, backward, efficient, heads, masking, softmax
from attn_course.judge.model import Case

_MODULES = softmax, masking, attention, heads, efficient, backward
EXERCISES = {e.name: e for module in _MODULES for e in module.EXERCISES}
PUBLIC_SEED = 0


@lru_cache(maxsize=64)
def make_cases(name: str, seed: int = PUBLIC_SEED) -> tuple[Case, ...]:
    """The first step: a few fixed tiny calls, and others drawn from the seed."""
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    return tuple(EXERCISES[name].cases(rng))
