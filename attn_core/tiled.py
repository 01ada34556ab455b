"""Exact attention one tile at a time, as in FlashAttention: the n x m table never exists."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from attn_core.arrays import Array, as_floats, as_qkv, broadcasts, check_count
from attn_core.attention import score_scale

State = tuple[Array, Array, Array]


def online_softmax_step(
    state: tuple[ArrayLike, ArrayLike, ArrayLike],  # (n,), (n,), (n, d_v)
    scores: ArrayLike,  # (..., n, tile)
    V: ArrayLike,  # (..., tile, d_v)
    *,
    overwrite: bool = False,  # save memory by reusing `scores`
) -> State:
    """Fold one tile into (running_max, total, accumulator).

    >>> state = online_softmax_step((-np.inf, 0, 0), [[0]], [[1]])
    >>> _, total, accumulator = online_softmax_step(state, [[1]], [[1]])
    >>> accumulator / total
    array([[1.]])
    """
    (old_max, total, accumulator), scores, V = _checked(state, scores, V)
    running_max = np.maximum(old_max, scores.max(-1, initial=-np.inf))
    shift = np.where(running_max == -np.inf, 0, running_max)
    e = np.subtract(scores, shift[..., None], out=scores if overwrite else None)
    np.exp(e, out=e)
    shrink = np.exp(old_max - shift)  # what was summed used the old maximum
    total = shrink * total + e @ np.ones(e.shape[-1], e.dtype)
    return running_max, total, shrink[..., None] * accumulator + e @ V


def _unshifted_step(
    state: tuple[ArrayLike, ArrayLike, ArrayLike],
    scores: Array,
    V: Array,
    *,
    overwrite: bool,
) -> State:
    """The same for scores known to be small: with 0 as the shift, two passes are saved."""
    (top, total, accumulator), scores, V = _checked(state, scores, V)
    e = np.exp(scores, out=scores if overwrite else None)
    return top, total + e @ np.ones(e.shape[-1], e.dtype), accumulator + e @ V


@np.errstate(over="ignore", invalid="ignore")
def _is_mild(Q: Array, K: Array, V: Array) -> bool:
    """Whether exp needs no shift, since |q·k| is at most |q| |k|."""
    q, k, v = (
        np.einsum("...d,...d", x, x).max(initial=0) ** 0.5 for x in (Q, K, V)
    )
    return bool(q * k * score_scale(Q.shape[-1]) < 25 and 1e-15 < v < 1e15)


class Tile(NamedTuple):
    queries: slice
    keys: slice
    state: State  # of these queries, after these keys

    @property
    def output(self) -> Array:
        _, total, accumulator = self.state
        return accumulator / np.where(total == 0, 1, total)[..., None]


def tiles(
    Q: Array,
    K: Array,
    V: Array,
    causal: bool,
    size: tuple[int, int],
    fold: Callable[..., State] = online_softmax_step,
) -> Iterator[Tile]:
    """For each band of queries, walk along the keys."""
    n, m = Q.shape[-2], K.shape[-2]
    for top in range(0, n, size[0]):
        rows = slice(top, min(top + size[0], n))
        q = Q[..., rows, :] * score_scale(Q.shape[-1])
        last_key = np.arange(rows.start, rows.stop)[:, None] + m - n
        end = int(last_key.max()) + 1 if causal else m  # skip the future
        state: tuple[ArrayLike, ArrayLike, ArrayLike] = (-np.inf, 0, 0)
        for left in range(0, end, size[1]):
            keys = slice(left, min(left + size[1], end))
            scores = q @ K[..., keys, :].mT
            if causal and keys.stop - 1 > last_key.min():
                future = np.arange(keys.start, keys.stop) > last_key
                np.copyto(scores, -np.inf, where=future)
            state = fold(state, scores, V[..., keys, :], overwrite=True)
            yield Tile(rows, keys, state)


def tiled_attention(
    Q: ArrayLike,
    K: ArrayLike,
    V: ArrayLike,
    *,
    causal: bool = False,
    tile: tuple[int, int] = (256, 512),
) -> Array:
    """The output of scaled_dot_product_attention, holding one tile of scores at a time.

    >>> tiled_attention([[1]], [[1], [0]], [[10], [0]], tile=(1, 1)).round(2)
    array([[7.31]])
    """
    Q, K, V = as_qkv(Q, K, V)
    check_count("a tile's side", min(tile), minimum=1)
    batch = np.broadcast_shapes(Q.shape[:-2], K.shape[:-2], V.shape[:-2])
    output = np.zeros(
        (*batch, Q.shape[-2], V.shape[-1]), np.result_type(Q, K, V)
    )
    fold = _unshifted_step if _is_mild(Q, K, V) else online_softmax_step
    for step in tiles(Q, K, V, causal, tile, fold):
        reach = K.shape[-2] - (Q.shape[-2] - step.queries.stop) * causal
        if step.keys.stop == reach:
            output[..., step.queries, :] = step.output
    return output


def _checked(
    state: tuple[ArrayLike, ArrayLike, ArrayLike],
    scores: ArrayLike,
    V: ArrayLike,
) -> tuple[State, Array, Array]:
    scores, V = as_floats(scores, min_axes=2), as_floats(V, min_axes=2)
    top, total, accumulator = (np.asarray(part, scores.dtype) for part in state)
    rows = scores.shape[:-1]
    fits = all(part.shape in ((), rows) for part in (top, total))
    if not (
        fits
        and scores.shape[-1] == V.shape[-2]
        and broadcasts(accumulator.shape, (*rows, V.shape[-1]))
    ):
        shapes = [part.shape for part in (top, total, accumulator)]
        raise ValueError(
            f"a state of {shapes} does not fit scores {scores.shape} and V {V.shape}"
        )
    return (top, total, accumulator), scores, V
