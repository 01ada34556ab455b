"""Checks of masks, positions, heads and caches, with messages that quote the shapes."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from attn_core.support.arrays import Array, as_count, as_floats, as_qkv, broadcasts, check_divides

OnlineState = tuple[Array, Array, Array]
OnlineStateLike = tuple[ArrayLike, ArrayLike, ArrayLike]


def as_additive(mask: ArrayLike, scores: Array) -> Array:
    """Return a mask that can be added to these scores. In a boolean mask, True means allowed."""
    mask = np.asarray(mask)
    if mask.dtype.kind in "iu" and mask.any() and np.isin(mask, (0, 1)).all():
        raise ValueError(
            "an integer mask of 0s and 1s would be added to the scores and block nothing: "
            "pass booleans (mask == 1, where True means allowed), or 0 and -inf"
        )
    # A mask may add batch axes, but never queries or keys.
    last_two = zip(reversed(mask.shape[-2:]), reversed(scores.shape[-2:]), strict=False)
    advice = _head_axis_advice("mask", mask.shape[:-2], scores.shape[:-2])
    if not broadcasts(mask.shape, scores.shape) or any(a not in (1, b) for a, b in last_two):
        raise ValueError(
            f"a mask of shape {mask.shape} does not fit scores of {scores.shape}{advice}"
        )
    additive = np.where(mask, 0.0, -np.inf) if mask.dtype == bool else as_floats(mask)
    if advice and np.isneginf(additive).any():
        message = f"a mask of shape {mask.shape} meets the heads of scores {scores.shape}{advice}"
        warnings.warn(message, stacklevel=2)
    with np.errstate(over="ignore"):
        return additive.astype(scores.dtype, copy=False)


def check_angles(x: Array, angles: Array) -> None:
    """Check that x has pairs of features, and that there is one position for each token."""
    check_divides("a pair", 2, x, axis=-1)
    tokens, positions = x.shape[:-1], angles.shape[:-1]
    advice = _head_axis_advice("positions", positions[:-1], tokens[:-1])
    if not broadcasts(tokens, positions) or np.broadcast_shapes(tokens, positions) != tokens:
        raise ValueError(f"positions of shape {positions} do not fit x of shape {x.shape}{advice}")
    if advice:
        message = f"positions of shape {positions} meet the heads of x {x.shape}{advice}"
        warnings.warn(message, stacklevel=2)


def _head_axis_advice(name: str, given: tuple[int, ...], needed: tuple[int, ...]) -> str:
    """Say which axis to add, if (batch,) was given where the leading axes are (batch, heads)."""
    if len(given) == 1 and len(needed) == 2 and given[0] == needed[0] > 1:
        return f". If its first axis is the batch, add a head axis: {name}[:, None]"
    return ""


def with_head_axis(mask: ArrayLike | None, X: ArrayLike) -> ArrayLike | None:
    """Give a batch's mask an axis for the heads, unless it has one already."""
    if mask is not None and 3 <= np.ndim(mask) <= max(np.ndim(X), 3):
        return np.expand_dims(mask, -3)
    return mask


def count_key_heads(Q: Array, K: Array) -> int:
    """Return how many heads as wide as those of Q fit into K."""
    if not Q.shape[-1] or not K.shape[-1] or K.shape[-1] % Q.shape[-1]:
        raise ValueError(f"keys {K.shape} do not split into heads like the queries' {Q.shape}")
    return int(K.shape[-1] // Q.shape[-1])


def as_lengths(lengths: ArrayLike, n: int) -> Array:
    """Return sentence lengths as an array, having checked that they lie from 0 to n."""
    n, lengths = as_count("n", n), as_floats(lengths, min_axes=1)
    if not np.all((lengths >= 0) & (lengths <= n) & (lengths == lengths.round())):
        raise ValueError(f"lengths must be whole numbers from 0 to n = {n}, got {lengths}")
    return lengths


def as_cache(cache: ArrayLike, new: Array) -> Array:
    """Return a cache to which `new` can be appended. An empty one may have any shape."""
    cache = as_floats(cache, min_axes=1)
    if cache.size == 0:
        return new[..., :0, :]
    same_batch = cache.ndim == new.ndim and cache.shape[:-2] == new.shape[:-2]
    if not same_batch or cache.shape[-1] != new.shape[-1]:
        raise ValueError(f"a cache of shape {cache.shape} cannot take {new.shape}")
    return cache


def as_one_sequence(Q: ArrayLike, K: ArrayLike, V: ArrayLike) -> tuple[Array, Array, Array]:
    """Return Q, K and V, having checked that they belong to the same tokens."""
    Q, K, V = as_qkv(Q, K, V)
    if Q.shape[-2] != K.shape[-2] or not Q.shape[-2]:
        raise ValueError(f"expected as many queries as keys, and some: {Q.shape} and {K.shape}")
    return Q, K, V


def as_online_inputs(
    state: OnlineStateLike, scores: ArrayLike, V: ArrayLike
) -> tuple[OnlineState, Array, Array]:
    """Return the arguments of an online softmax step as arrays that fit each other."""
    scores, V = as_floats(scores, min_axes=2), as_floats(V, min_axes=2)
    top, total, accumulator = (np.asarray(part, scores.dtype) for part in state)
    rows = scores.shape[:-1]
    if not (
        all(part.shape in ((), rows) for part in (top, total))
        and scores.shape[-1] == V.shape[-2]
        and broadcasts(accumulator.shape, (*rows, V.shape[-1]))
    ):
        shapes = [part.shape for part in (top, total, accumulator)]
        raise ValueError(f"a state of {shapes} does not fit scores {scores.shape} and V {V.shape}")
    return (top, total, accumulator), scores, V


def output_shape(Q: Array, K: Array, V: Array) -> tuple[int, ...]:
    """Return the shape of attention's output: the batch axes, n and d_v."""
    batch = np.broadcast_shapes(Q.shape[:-2], K.shape[:-2], V.shape[:-2])
    return (*batch, Q.shape[-2], V.shape[-1])
