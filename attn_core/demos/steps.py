"""One attention call with every step kept, for lessons that draw the steps."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from attn_core.attention import scaled_dot_product_attention, score_scale
from attn_core.masks import apply_mask
from attn_core.support.arrays import Array, as_qkv


class AttentionTrace(NamedTuple):
    """Every step of one attention call, in order."""

    Q: Array
    K: Array
    V: Array
    scale: float
    scores: Array
    scaled: Array
    masked: Array
    weights: Array
    output: Array


def attention_trace(
    Q: ArrayLike,
    K: ArrayLike,
    V: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    scale: float | None = None,
) -> AttentionTrace:
    """Run scaled_dot_product_attention, and keep the steps that led to its result.

    >>> attention_trace([[1, 1, 1, 1]], [[1, 2, 3, 4]], [[1]]).scaled
    array([[5.]])
    """
    Q, K, V = as_qkv(Q, K, V)
    output, weights = scaled_dot_product_attention(Q, K, V, mask, scale=scale)
    scale = score_scale(Q.shape[-1], scale)
    scores = Q @ K.mT
    scaled = scores * scale
    masked = apply_mask(scaled, mask)
    return AttentionTrace(Q, K, V, scale, scores, scaled, masked, weights, output)
