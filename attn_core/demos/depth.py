"""What a deep stack of untrained blocks does to its tokens when parts are switched off."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from attn_core.attention import self_attention
from attn_core.block import Sublayer, feed_forward, gelu, layer_norm, post_norm_block
from attn_core.demos.inspection import cosines
from attn_core.support.arrays import Array


def transformer_block(
    x: Array,
    steps: Iterable[tuple[Sublayer, Sublayer]],
    norm_first: bool = True,
    residual: bool = True,
) -> Array:
    """Run a block of any sublayers, each with its norm, with or without the residual path."""
    for sublayer, norm in steps:
        skip = x if residual else 0
        x = skip + sublayer(norm(x)) if norm_first else norm(skip + sublayer(x))
    return x


class Depths(NamedTuple):
    """Statistics of the tokens, with one entry for the input and one after each block."""

    likeness: Array  # the mean cosine between two tokens
    size: Array  # the root mean square of a feature
    tables: Array  # every pair's cosine


def deep_stack(
    depth: int, residual: bool, norm: bool, feed: bool, seed: int = 0, n: int = 6, d: int = 48
) -> Depths:
    """Send random tokens through untrained blocks with the norm last, as in BERT."""
    rng = np.random.default_rng(seed)
    normalise: Sublayer = layer_norm if norm else np.asarray

    def random_block(x: Array) -> Array:
        W_Q, W_K, W_V, W_up, W_down = rng.normal(size=(5, d, d)) / d**0.5

        def attention(x: Array) -> Array:
            return self_attention(x, W_Q, W_K, 0.3 * W_V)[0]

        def mlp(x: Array) -> Array:
            return feed_forward(x, lambda x: x @ W_up, lambda x: x @ W_down, gelu)

        if residual and feed:
            return post_norm_block(x, attention, mlp, normalise, normalise)
        steps = [(sublayer, normalise) for sublayer in ([attention, mlp] if feed else [attention])]
        return transformer_block(x, steps, norm_first=False, residual=residual)

    states: list[Array] = [rng.normal(size=(n, d))]
    for _ in range(depth):
        states.append(random_block(states[-1]))
    tables = cosines(states)
    likeness = tables[:, ~np.eye(n, dtype=bool)].mean(-1)
    return Depths(likeness, np.sqrt(np.mean(np.square(states), axis=(1, 2))), tables)
