"""Self-attention in NumPy, short enough to be read as the textbook.

Read in this order: probabilities.py, masks.py, attention.py. Every function takes any
leading batch axes, keeps float32 as float32, and leaves its arguments unchanged.
There are n queries (rows) and m keys (columns).
"""

from attn_core.attention import (
    AttentionTrace,
    attention_trace,
    scaled_dot_product_attention,
    self_attention,
)
from attn_core.masks import causal_mask, masked_softmax, padding_mask
from attn_core.probabilities import attention_entropy, softmax

__all__ = [
    "AttentionTrace",
    "attention_entropy",
    "attention_trace",
    "causal_mask",
    "masked_softmax",
    "padding_mask",
    "scaled_dot_product_attention",
    "self_attention",
    "softmax",
]
