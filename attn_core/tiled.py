"""Exact attention one tile of scores at a time, as in FlashAttention."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from attn_core.attention import score_scale
from attn_core.support.arrays import Array, as_count, as_qkv
from attn_core.support.checks import (
    OnlineState,
    OnlineStateLike,
    as_online_inputs,
    output_shape,
)


def online_softmax_step(
    state: OnlineStateLike,  # (..., n), (..., n), (..., n, d_v)
    scores: ArrayLike,  # (..., n, tile)
    V: ArrayLike,  # (..., tile, d_v)
    *,
    overwrite: bool = False,  # save memory by reusing `scores`
) -> OnlineState:
    """Fold one tile into the state (running_max, total, accumulator).

    >>> state = online_softmax_step((-np.inf, 0, 0), [[0]], [[1]])
    >>> _, total, accumulator = online_softmax_step(state, [[1]], [[1]])
    >>> accumulator / total
    array([[1.]])
    """
    state, scores, V = as_online_inputs(state, scores, V)
    old_max, total, accumulator = state
    running_max = np.maximum(old_max, scores.max(-1, initial=-np.inf))
    # A row with no allowed key so far must not compute -inf + inf.
    shift = np.where(running_max == -np.inf, 0, running_max)
    e = np.exp(scores - shift[..., None], out=scores if overwrite else None)
    rescale = np.exp(old_max - shift)  # the sums so far used the old maximum
    total = rescale * total + e.sum(-1)
    accumulator = rescale[..., None] * accumulator + e @ V
    return running_max, total, accumulator


class Tile(NamedTuple):
    """A rectangle of scores, and the state of its queries after it."""

    queries: slice
    keys: slice
    state: OnlineState

    @property
    def output(self) -> Array:
        """The output of these queries, from the keys so far."""
        _, total, accumulator = self.state
        return accumulator / np.where(total == 0, 1, total)[..., None]


def tiles(
    Q: Array,
    K: Array,
    V: Array,
    causal: bool,
    size: tuple[int, int],
    fold: Callable[..., OnlineState] = online_softmax_step,
) -> Iterator[Tile]:
    """Yield every tile: for each band of queries, from left to right."""
    n, m = Q.shape[-2], K.shape[-2]
    height, width = (as_count("a tile's side", side, 1) for side in size)
    for top in range(0, n, height):
        rows = slice(top, min(top + height, n))
        q = Q[..., rows, :] * score_scale(Q.shape[-1])
        # Under a causal mask, the last key that each of these queries sees.
        last_key = np.arange(rows.start, rows.stop)[:, None] + m - n
        end = int(last_key.max()) + 1 if causal else m  # skip the future
        state: OnlineStateLike = (-np.inf, 0, 0)
        for left in range(0, end, width):
            keys = slice(left, min(left + width, end))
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
    """Return attention's output without ever holding all n x m scores.

    >>> tiled_attention([[1]], [[1], [0]], [[10], [0]], tile=(1, 1)).round(2)
    array([[7.31]])
    """
    Q, K, V = as_qkv(Q, K, V)
    output = np.zeros(output_shape(Q, K, V), np.result_type(Q, K, V))
    for step in tiles(Q, K, V, causal, tile):
        output[..., step.queries, :] = step.output  # a band's last tile stays
    return output
