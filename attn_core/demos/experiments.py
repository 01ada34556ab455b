"""Small experiments on heads and on positions."""

from collections.abc import Sequence

import numpy as np

from attn_core.attention import scaled_dot_product_attention
from attn_core.demos.arithmetic import distance_moved
from attn_core.heads import multi_head_attention
from attn_core.masks import causal_mask
from attn_core.positions import rope, sinusoidal_encoding
from attn_core.support.arrays import Array


def two_neighbours(n_heads: int, n: int = 5, sentences: int = 200) -> tuple[Array, float]:
    """Test whether heads can fetch each token's left and right neighbour, and keep them apart.

    The matrices are hand-set, and the same for one head and for two. Returns the weights,
    and the share of the answer's variance that even the best W_O misses.
    """
    n, d = int(n), 4
    one_hot = np.eye(n)
    content = np.random.default_rng(0).normal(size=(sentences, n, d))
    X = np.concatenate([np.broadcast_to(one_hot, (sentences, n, n)), content], axis=-1)
    offsets = 20 * np.hstack([np.roll(one_hot, -1, axis=1), np.roll(one_hot, 1, axis=1)])
    W_Q, W_K = (np.vstack([top, np.zeros((d, 2 * n))]) for top in (offsets, np.tile(one_hot, 2)))
    W_V = np.vstack([np.zeros((n, 2 * d)), np.tile(np.eye(d), 2)])
    merged, weights = multi_head_attention(X, W_Q, W_K, W_V, np.eye(2 * d), n_heads)
    wanted = np.concatenate([np.roll(content, 1, axis=1), np.roll(content, -1, axis=1)], -1)
    got, wanted = merged.reshape(-1, 2 * d), wanted.reshape(-1, 2 * d)
    missed = got @ np.linalg.lstsq(got, wanted)[0] - wanted
    return weights[0], float((missed**2).sum() / (wanted**2).sum())


def random_heads(n: int, d_model: int, n_heads: int, key_heads: int) -> tuple[Array, ...]:
    """Return random X, W_Q, W_K, W_V and W_O for multi-head attention."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, d_model))
    W_Q, W_K, W_V, W_O = rng.normal(size=(4, d_model, d_model)) * 1.3 / d_model**0.5
    shared = d_model // n_heads * key_heads
    return X, W_Q, W_K[:, :shared], W_V[:, :shared], W_O


def moved_by_shuffling(order: Sequence[int], clue: str, d: int = 8) -> Array:
    """Return how far each token's output moves when the tokens are put in another order."""
    rng, n = np.random.default_rng(3), len(order)
    tokens, W = rng.normal(size=(n, d)), rng.normal(size=(3, d, d)) / d**0.5

    def attend(X: Array) -> Array:
        if clue == "sinusoid":
            X = X + sinusoidal_encoding(n, d)
        Q, K, V = X @ W
        if clue == "rope":
            Q, K = rope(Q, np.arange(n)), rope(K, np.arange(n))
        return scaled_dot_product_attention(Q, K, V, causal_mask(n) if clue == "mask" else None)[0]

    return distance_moved(attend(tokens), attend(tokens[list(order)])[np.argsort(order)])
