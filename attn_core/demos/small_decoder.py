"""An untrained decoder that is small enough to watch its KV cache grow."""

from itertools import islice

import numpy as np

from attn_core.block import layer_norm
from attn_core.cache import Generation, cached_attention, greedy_decode
from attn_core.positions import rope
from attn_core.support.arrays import Array, as_count


class SmallDecoder:
    """Two untrained layers with RoPE. It writes nonsense, in the same way as a large model."""

    def __init__(self, vocabulary: int = 26, d: int = 16, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        self.embeddings, self.readout = rng.normal(size=(2, vocabulary, d))
        self.layers = rng.normal(scale=1.5 / d**0.5, size=(2, 3, d, d))

    def empty_cache(self) -> list[tuple[Array, Array]]:
        """Return keys and values of no tokens, for each layer."""
        return [(self.embeddings[:0], self.embeddings[:0])] * len(self.layers)

    def step(self, tokens: list[int], cache: list[tuple[Array, Array]], start: int) -> Array:
        """Return the logits after each new token, and grow the cache. `start` is a position."""
        x, positions = self.embeddings[tokens], start + np.arange(len(tokens))
        for layer, matrices in enumerate(self.layers):
            Q, K, V = layer_norm(x) @ matrices
            Q, K = rope(Q, positions), rope(K, positions)
            output, K, V = cached_attention(Q, K, V, *cache[layer])
            x, cache[layer] = x + output, (K, V)
        logits: Array = layer_norm(x) @ self.readout.T
        return logits

    def generate(
        self, prompt: list[int], count: int, use_cache: bool, forget_position: bool = False
    ) -> Generation:
        """Generate greedily. `forget_position` is a usual bug: every new token gets position 0."""
        count, cache = as_count("count", count, minimum=1), self.empty_cache()

        def next_logits(new: list[int], past: int) -> Array:
            if past == 0:
                cache[:] = self.empty_cache()
            return self.step(new, cache, 0 if forget_position else past)[-1, :]

        return Generation.from_steps(islice(greedy_decode(next_logits, prompt, use_cache), count))
