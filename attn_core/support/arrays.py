"""Array types and general input checks, kept apart so that the textbook reads as its formulas."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


def as_floats(x: ArrayLike, min_axes: int = 0) -> Array:
    """Return x as floats. float32 stays float32; lists and integers become float64."""
    array = np.asarray(x)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"expected real numbers, got an array of {array.dtype}")
    if array.ndim < min_axes:
        raise ValueError(f"expected at least {min_axes} axes, got shape {array.shape}")
    if array.dtype.kind != "f":
        return array.astype(np.float64)
    return array.astype(np.promote_types(array.dtype, np.float32), copy=False)


def as_single(x: ArrayLike, axes: int) -> Array:
    """Return x as floats with exactly this many axes, for a function that takes no batch."""
    x = as_floats(x)
    if x.ndim != axes:
        raise ValueError(f"expected {axes} axes, with no batch, got {x.shape}")
    return x


def check_axis(x: Array, axis: int) -> None:
    """Check that x has this axis."""
    if not -x.ndim <= axis < x.ndim:
        raise ValueError(f"shape {x.shape} has no axis {axis}")


def as_count(name: str, value: int, minimum: int = 0) -> int:
    """Check a size and return it as a Python int, since NumPy's integers can wrap round."""
    if not isinstance(value, int | np.integer) or value < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, got {value!r}")
    return int(value)


def check_divides(name: str, count: int, x: Array, axis: int) -> int:
    """Check that `count` divides the length of an axis, and return it as a Python int."""
    count = as_count(name, count, minimum=1)
    if x.shape[axis] % count:
        raise ValueError(f"axis {axis} of shape {x.shape} does not divide by {count}, for {name}")
    return count


def check_gradient(gradient: Array, shape: tuple[int, ...]) -> None:
    """Check that a gradient has the shape of the result that it belongs to."""
    if gradient.shape != shape:
        raise ValueError(f"a gradient of shape {gradient.shape} does not fit a result of {shape}")


def summed_to(gradient: Array, x: Array) -> Array:
    """Sum a gradient over the axes along which x was broadcast on the way forward."""
    extra = gradient.ndim - x.ndim
    axes = tuple(
        a for a, size in enumerate(gradient.shape) if a < extra or size != x.shape[a - extra]
    )
    return gradient.sum(axes).reshape(x.shape) if axes else gradient


def broadcasts(*shapes: tuple[int, ...]) -> bool:
    """Tell whether these shapes broadcast together."""
    try:
        np.broadcast_shapes(*shapes)
    except ValueError:
        return False
    return True


def as_qkv(Q: ArrayLike, K: ArrayLike, V: ArrayLike) -> tuple[Array, Array, Array]:
    """Return queries (..., n, d_k), keys (..., m, d_k) and values (..., m, d_v) that fit."""
    Q, K, V = as_floats(Q), as_floats(K), as_floats(V)
    if min(Q.ndim, K.ndim, V.ndim) < 2:
        problem = "Q, K and V each need a token axis and a feature axis"
    elif Q.shape[-1] != K.shape[-1] or Q.shape[-1] == 0:
        problem = "Q and K need the same width d_k, of at least 1"
    elif K.shape[-2] != V.shape[-2]:
        problem = "K and V need the same number of rows m"
    elif not broadcasts(Q.shape[:-2], K.shape[:-2], V.shape[:-2]):
        problem = "the batch axes do not broadcast"
    else:
        return Q, K, V
    raise ValueError(f"{problem}: Q is {Q.shape}, K is {K.shape}, V is {V.shape}")


def as_factors(X: ArrayLike, W: ArrayLike) -> tuple[Array, Array]:
    """Return tokens (..., n, d_model) and a matrix (..., d_model, d) that can multiply them."""
    X, W = as_floats(X), as_floats(W)
    fits = min(X.ndim, W.ndim) >= 2 and X.shape[-1] == W.shape[-2]
    if not (fits and broadcasts(X.shape[:-2], W.shape[:-2])):
        raise ValueError(
            f"X must be (..., n, d_model) and W (d_model, d): X is {X.shape}, W is {W.shape}"
        )
    return X, W
