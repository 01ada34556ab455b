"""Each function's cases, points, known mistakes and demo: one module per assignment.

A known mistake is an id and an imitation: a function that makes the mistake. Its words are in the
assignment's master in solutions/.
"""

import zlib
from functools import lru_cache
from importlib import import_module

import numpy as np

from attn_course.catalog import ASSIGNMENTS, Assignment
from attn_course.judge.types import Case, Exercise

EXERCISES: dict[str, Exercise] = {
    exercise.name: exercise
    for assignment in ASSIGNMENTS.values()
    for exercise in import_module(f"{__name__}.{assignment.topic}").EXERCISES
}
PUBLIC_SEED = 0


@lru_cache(maxsize=64)
def make_cases(name: str, seed: int = PUBLIC_SEED) -> tuple[Case, ...]:
    """Return a function's cases: a few fixed tiny ones, and others drawn from the seed."""
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    return tuple(EXERCISES[name].cases(rng))


def automatic_points(assignment: Assignment) -> int:
    """Return the points that an assignment's hidden tests are worth."""
    return sum(sum(EXERCISES[name].points.values()) for name in assignment.functions)
