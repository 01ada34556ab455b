"""Ways to turn a result into attention weights, which several exercises' demos share."""

from attn_core import AttentionTrace, masked_softmax, scaled_dot_product_attention
from attn_core.support.arrays import Array
from attn_course.judge.types import Function


def weights_of(Q: Array, K: Array) -> Array:
    """Return the attention weights of these queries and keys."""
    return scaled_dot_product_attention(Q, K, K)[1]


def weights_under_mask(head: AttentionTrace) -> Function:
    """Return a function from a mask to the weights that this head has under it."""
    return lambda mask: masked_softmax(head.scaled, mask)
