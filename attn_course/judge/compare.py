"""When two results count as the same."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from attn_course.judge.types import Case, Exercise, Result

RTOL = 1e-5
FLOAT32_ATOL = 2e-5
Floats = NDArray[np.float64]


def as_array(value: Any) -> Floats | None:
    """Real numbers as plain floats, so that no object can answer `==` for itself."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        return None
    return array.astype(np.float64) if array.dtype.kind in "biuf" else None


def as_outputs(exercise: Exercise, value: Any) -> list[Floats] | None:
    """The arrays that a call returned, or None if it returned something else."""
    count = len(exercise.outputs)
    if count and not (isinstance(value, tuple | list) and len(value) == count):
        return None
    arrays = [as_array(part) for part in (value if count else [value])]
    found = [array for array in arrays if array is not None]
    return found if len(found) == len(arrays) else None


def matches(exercise: Exercise, case: Case, a: Floats, b: Floats) -> NDArray[np.bool]:
    """Entry by entry, for arrays of one shape."""
    is_float32 = any(getattr(value, "dtype", None) == np.float32 for value in case.inputs)
    atol = max(exercise.atol, FLOAT32_ATOL * is_float32)
    with np.errstate(all="ignore"):
        return np.asarray(np.isclose(a, b, rtol=RTOL, atol=atol, equal_nan=True))


def same(exercise: Exercise, case: Case, actual: Result, expected: Result) -> bool:
    if actual.error or expected.error:
        return actual.error == expected.error
    ours, theirs = as_outputs(exercise, expected.value), as_outputs(exercise, actual.value)
    if ours is None or theirs is None:
        return False
    # Shapes first: broadcasting would let a wrong shape through.
    return all(
        a.shape == b.shape and matches(exercise, case, a, b).all()
        for a, b in zip(theirs, ours, strict=True)
    )


def changed_input(case: Case, result: Result) -> int | None:
    """The position of the first argument that the call changed."""
    for position, (before, after) in enumerate(zip(case.inputs, result.after, strict=False)):
        if _differs(before, after):
            return position
    return None


def _differs(before: Any, after: Any) -> bool:
    if isinstance(before, tuple):
        return not isinstance(after, tuple) or any(map(_differs, before, after))
    return isinstance(before, np.ndarray) and not np.array_equal(before, after)
