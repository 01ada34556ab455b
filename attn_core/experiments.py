"""Small experiments on heads, positions and depth, for the lessons."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from attn_core.arithmetic import distance_moved
from attn_core.arrays import Array
from attn_core.attention import scaled_dot_product_attention, self_attention
from attn_core.block import (
    Layer,
    feed_forward,
    gelu,
    layer_norm,
    transformer_block,
)
from attn_core.heads import multi_head_attention
from attn_core.inspection import cosines
from attn_core.masks import causal_mask
from attn_core.positions import rope, sinusoidal_encoding


def two_neighbours(
    n_heads: int, n: int = 5, sentences: int = 200
) -> tuple[Array, float]:
    """Each token must fetch its left and its right neighbour, and keep them apart.

    The matrices are hand-set, and the same for one head and for two. Returns the weights,
    and the share of the answer's variance that even the best W_O misses.
    """
    place, d = np.eye(n), 4
    content = np.random.default_rng(0).normal(size=(sentences, n, d))
    X = np.concatenate(
        [np.broadcast_to(place, (sentences, n, n)), content], axis=-1
    )
    wishes = 20 * np.hstack(
        [np.roll(place, -1, axis=1), np.roll(place, 1, axis=1)]
    )
    W_Q, W_K = (
        np.vstack([top, np.zeros((d, 2 * n))])
        for top in (wishes, np.tile(place, 2))
    )
    W_V = np.vstack([np.zeros((n, 2 * d)), np.tile(np.eye(d), 2)])
    merged, weights = multi_head_attention(
        X, W_Q, W_K, W_V, np.eye(2 * d), n_heads
    )
    wanted = np.concatenate(
        [np.roll(content, 1, axis=1), np.roll(content, -1, axis=1)], -1
    )
    got, wanted = merged.reshape(-1, 2 * d), wanted.reshape(-1, 2 * d)
    missed = got @ np.linalg.lstsq(got, wanted)[0] - wanted
    return weights[0], float((missed**2).sum() / (wanted**2).sum())


def random_heads(
    n: int, d_model: int, n_heads: int, key_heads: int
) -> tuple[Array, ...]:
    """X, W_Q, W_K, W_V and W_O."""
    rng = np.random.default_rng(1)
    X, (W_Q, W_K, W_V, W_O) = (
        rng.normal(size=(n, d_model)),
        rng.normal(size=(4, d_model, d_model)) * 1.3 / d_model**0.5,
    )
    shared = d_model // n_heads * key_heads
    return X, W_Q, W_K[:, :shared], W_V[:, :shared], W_O


def moved_by_shuffling(order: Sequence[int], clue: str, d: int = 8) -> Array:
    """How far each token's output moves when the tokens are put in another order."""
    rng, n = np.random.default_rng(3), len(order)
    tokens, W = rng.normal(size=(n, d)), rng.normal(size=(3, d, d)) / d**0.5

    def attend(X: Array) -> Array:
        Q, K, V = (
            X + sinusoidal_encoding(n, d) if clue == "sinusoid" else X
        ) @ W
        if clue == "rope":
            Q, K = rope(Q, np.arange(n)), rope(K, np.arange(n))
        return scaled_dot_product_attention(
            Q, K, V, causal_mask(n) if clue == "mask" else None
        )[0]

    return distance_moved(
        attend(tokens), attend(tokens[list(order)])[np.argsort(order)]
    )


class Depths(NamedTuple):
    """Each has one entry for the input, and one after each block."""

    likeness: Array  # the mean cosine between two tokens
    size: Array  # the root mean square of a feature
    tables: Array  # every pair's cosine


def deep_stack(
    depth: int,
    residual: bool,
    norm: bool,
    feed: bool,
    seed: int = 0,
    n: int = 6,
    d: int = 48,
) -> Depths:
    """Random tokens through untrained blocks, normalised after each step as in BERT."""
    rng = np.random.default_rng(seed)
    states: list[Array] = [rng.normal(size=(n, d))]
    tidy: Layer = layer_norm if norm else np.asarray
    for _ in range(depth):
        W_Q, W_K, W_V, W_up, W_down = rng.normal(size=(5, d, d)) / d**0.5
        attend = partial(_attend, W_Q=W_Q, W_K=W_K, W_V=0.3 * W_V)
        think = partial(
            feed_forward,
            up=W_up.__rmatmul__,
            down=W_down.__rmatmul__,
            activation=gelu,
        )
        steps = [(attend, tidy), (think, tidy)][: 1 + feed]
        states.append(
            transformer_block(
                states[-1], steps, norm_first=False, residual=residual
            )
        )
    tables = cosines(states)
    likeness = tables[:, ~np.eye(n, dtype=bool)].mean(-1)
    return Depths(
        likeness, np.sqrt(np.mean(np.square(states), axis=(1, 2))), tables
    )


def _attend(x: Array, W_Q: Array, W_K: Array, W_V: Array) -> Array:
    return self_attention(x, W_Q, W_K, W_V)[0]
