"""Self-attention in NumPy, short enough to be read as the textbook.

Read in this order: probabilities.py, masks.py, attention.py, heads.py, positions.py, block.py.
Every function takes any leading batch axes, keeps float32 as float32, and leaves its
arguments unchanged. There are n queries (rows) and m keys (columns).
"""

from attn_core.attention import (
    AttentionTrace,
    attention_trace,
    scaled_dot_product_attention,
    self_attention,
)
from attn_core.heads import merge_heads, multi_head_attention, split_heads
from attn_core.masks import causal_mask, masked_softmax, padding_mask
from attn_core.positions import rope, sinusoidal_encoding
from attn_core.probabilities import attention_entropy, softmax

__all__ = [
    "AttentionTrace",
    "attention_entropy",
    "attention_trace",
    "causal_mask",
    "masked_softmax",
    "merge_heads",
    "multi_head_attention",
    "padding_mask",
    "rope",
    "scaled_dot_product_attention",
    "self_attention",
    "sinusoidal_encoding",
    "softmax",
    "split_heads",
]
