"""The KV cache: keep the keys and values of earlier tokens, which never change."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from attn_core.arrays import Array, as_floats, as_qkv, check_count
from attn_core.attention import scaled_dot_product_attention
from attn_core.block import layer_norm
from attn_core.masks import causal_mask
from attn_core.positions import rope


def cached_attention(
    Q: ArrayLike,  # (..., n, d_k), for the new tokens
    K: ArrayLike,
    V: ArrayLike,
    K_cache: ArrayLike,  # (..., past, d_k)
    V_cache: ArrayLike,
) -> tuple[Array, Array, Array]:
    """Causal attention for new tokens, and the longer caches.

    >>> cached_attention([[0]], [[0]], [[4]], [[0]], [[2]])[0]
    array([[3.]])
    """
    Q, K, V = as_qkv(Q, K, V)
    K, V = _extended(K_cache, K), _extended(V_cache, V)
    mask = causal_mask(Q.shape[-2], K.shape[-2])  # lined up at the last key
    return scaled_dot_product_attention(Q, K, V, mask)[0], K, V


def _extended(cache: ArrayLike, new: Array) -> Array:
    cache = as_floats(cache, min_axes=1)
    if cache.size == 0:
        return new.copy()
    if (cache.shape[:-2], cache.shape[-1], cache.ndim) != (
        new.shape[:-2],
        new.shape[-1],
        new.ndim,
    ):
        raise ValueError(
            f"a cache of shape {cache.shape} cannot take {new.shape}"
        )
    return np.concatenate([cache, new], axis=-2)


def cache_bytes(
    n: int, layers: int, key_heads: int, d_k: int, precision: int = 2
) -> int:
    """A key and a value for every token, in every layer and key head."""
    return 2 * n * layers * key_heads * d_k * precision


class Generation(NamedTuple):
    tokens: list[int]  # the new ones
    logits: Array  # (steps, vocabulary)
    projected: list[int]  # tokens that went through the model, by step
    scored: list[int]  # query-key pairs, by step


class SmallDecoder:
    """Two untrained layers with RoPE. It writes nonsense, the same way as a large one."""

    def __init__(
        self, vocabulary: int = 26, d: int = 16, seed: int = 0
    ) -> None:
        rng = np.random.default_rng(seed)
        self.embeddings, self.readout = rng.normal(size=(2, vocabulary, d))
        self.layers = rng.normal(scale=1.5 / d**0.5, size=(2, 3, d, d))

    def empty_cache(self) -> list[tuple[Array, Array]]:
        return [(self.embeddings[:0], self.embeddings[:0])] * len(self.layers)

    def step(
        self, tokens: list[int], cache: list[tuple[Array, Array]], start: int
    ) -> Array:
        """Logits after each new token. The cache grows. `start` is the first one's position."""
        x, positions = self.embeddings[tokens], start + np.arange(len(tokens))
        for layer, matrices in enumerate(self.layers):
            Q, K, V = layer_norm(x) @ matrices
            output, K, V = cached_attention(
                rope(Q, positions), rope(K, positions), V, *cache[layer]
            )
            x, cache[layer] = x + output, (K, V)
        logits: Array = layer_norm(x) @ self.readout.T
        return logits

    def generate(
        self,
        prompt: list[int],
        count: int,
        use_cache: bool,
        forget_position: bool = False,
    ) -> Generation:
        """Greedy. `forget_position` is the usual slip: every new token thinks that it is first."""
        check_count("count", count, minimum=1)
        tokens, cache, logits, projected, scored = (
            list(prompt),
            self.empty_cache(),
            [],
            [],
            [],
        )
        for _ in range(count):
            cache = cache if use_cache else self.empty_cache()
            past = len(cache[0][0])
            new = tokens[past:]
            logits.append(
                self.step(new, cache, 0 if forget_position else past)[-1]
            )
            projected.append(len(new))
            scored.append(len(new) * len(cache[0][0]))
            tokens.append(int(logits[-1].argmax()))
        return Generation(
            tokens[len(prompt) :], np.array(logits), projected, scored
        )
