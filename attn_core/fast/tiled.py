"""Tiled attention with fewer passes over each tile. `attn_core.tiled_attention` is this one."""

from collections import deque
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from attn_core.attention import score_scale
from attn_core.support.arrays import Array, as_qkv
from attn_core.support.checks import OnlineState, output_shape
from attn_core.tiled import tiles


def tiled_attention(
    Q: ArrayLike,
    K: ArrayLike,
    V: ArrayLike,
    *,
    causal: bool = False,
    tile: tuple[int, int] = (256, 512),
) -> Array:
    """Return what `attn_core.tiled.tiled_attention` returns, sooner."""
    Q, K, V = as_qkv(Q, K, V)
    output = np.zeros(output_shape(Q, K, V), np.result_type(Q, K, V))
    fold = _unshifted_step if _scores_are_small(Q, K, V) else _shifted_step
    for queries, band in groupby(tiles(Q, K, V, causal, tile, fold), lambda step: step.queries):
        (last,) = deque(band, maxlen=1)
        output[..., queries, :] = last.output
    return output


def _shifted_step(state: OnlineState, scores: Array, V: Array, overwrite: bool) -> OnlineState:
    """Do `online_softmax_step` in place."""
    old_max, total, accumulator = state
    running_max = np.maximum(old_max, scores.max(-1))
    shift = np.where(running_max == -np.inf, 0, running_max)
    scores -= shift[..., None]
    rescale = np.exp(old_max - shift)
    rescaled = running_max, rescale * total, rescale[..., None] * accumulator
    return _unshifted_step(rescaled, scores, V, overwrite)


def _unshifted_step(state: OnlineState, scores: Array, V: Array, overwrite: bool) -> OnlineState:
    """Add a tile whose scores are too small to overflow, so that no maximum is needed."""
    running_max, total, accumulator = state
    e = np.exp(scores, out=scores if overwrite else None)
    row_sums = e @ np.ones(e.shape[-1], e.dtype)  # quicker than sum
    return running_max, total + row_sums, accumulator + e @ V


@np.errstate(over="ignore", invalid="ignore")
def _scores_are_small(Q: Array, K: Array, V: Array) -> bool:
    """Tell whether exp is safe without a shift, since |q·k| is at most |q| |k|."""
    q, k, v = (np.einsum("...d,...d", x, x).max(initial=0) ** 0.5 for x in (Q, K, V))
    return bool(q * k * score_scale(Q.shape[-1]) < 25 and 1e-15 < v < 1e15)
