"""The one Transformer that runs every family, made of attn_core's own parts."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from attn_core.arrays import Array
from attn_core.attention import scaled_dot_product_attention
from attn_core.block import Layer, feed_forward, transformer_block
from attn_core.heads import merge_heads, share_heads, split_heads
from attn_core.masks import causal_mask
from attn_core.positions import rotate
from attn_core.pretrained.families import Design
from attn_core.pretrained.tensors import Tensors

Heads = Collection[tuple[int, int]]  # (layer, head)
_ROWS_AT_ONCE = 4096


class Seen(NamedTuple):
    """One layer's attention. Keys and values include the cached ones."""

    Q: Array  # (heads, n, d_k)
    K: Array  # (key heads, m, d_k)
    V: Array
    weights: Array  # (heads, n, m)


class Pass(NamedTuple):
    hidden: list[Array]  # before the first layer, and after each
    seen: list[Seen]


class Transformer:
    def __init__(self, design: Design, tensors: Tensors) -> None:
        self.design, self.tensors = design, tensors

    def embed(self, ids: list[int], start: int = 0) -> Array:
        """(n, d_model), for tokens whose positions begin at `start`."""
        names, rows = self.design.names, self.tensors.rows
        x = np.concatenate([rows(f"{names['words']}.weight", i, i + 1) for i in ids])
        if "types" in names:
            x += rows(f"{names['types']}.weight", 0, 1)
        if "positions" in names:
            x += rows(f"{names['positions']}.weight", start, start + len(ids))
        return self.norm(names["first_norm"], x) if "first_norm" in names else x

    def run(self, x: Array, off: Heads = (), cache: list[Seen] | None = None) -> Pass:
        """`cache` is what an earlier pass saw of the tokens before these."""
        design, result = self.design, Pass([x], [])
        for layer in range(design.n_layers):
            names = {role: design.layer.format(layer) + n for role, n in design.parts.items()}
            parts: dict[str, Layer] = {
                role: partial(self.norm if role.endswith("norm") else self.linear, name)
                for role, name in names.items()
            }
            silent = [head for its_layer, head in off if its_layer == layer]
            past = cache[layer] if cache else None
            attend = partial(self._attend, parts, layer, silent, past, result.seen)
            up, down, gate = parts["up"], parts["down"], parts.get("gate")
            feed = partial(feed_forward, up=up, down=down, activation=design.activation, gate=gate)
            steps = [(attend, parts["attention_norm"]), (feed, parts["feed_norm"])]
            result.hidden.append(transformer_block(result.hidden[-1], steps, design.norm_first))
        if "last_norm" in design.names:
            result.hidden[-1] = self.norm(design.names["last_norm"], result.hidden[-1])
        return result

    def _attend(
        self,
        parts: dict[str, Layer],
        layer: int,
        silent: list[int],
        past: Seen | None,
        seen: list[Seen],
        x: Array,
    ) -> Array:
        design = self.design
        if "qkv" in parts:
            Q, K, V = np.split(parts["qkv"](x), 3, axis=-1)
        else:
            Q, K, V = (parts[role](x) for role in "qkv")
        d_k = Q.shape[-1] // design.n_heads
        Q, K, V = (split_heads(part, part.shape[-1] // d_k) for part in (Q, K, V))
        n, start = len(x), past.K.shape[-2] if past else 0
        if design.rope_speeds is not None:
            positions = np.arange(start, start + n, dtype=np.float32)
            angles = positions[:, None] * design.rope_speeds.astype(np.float32)
            Q, K = rotate(Q, angles, interleaved=False), rotate(K, angles, interleaved=False)
        if past:
            K, V = np.concatenate([past.K, K], axis=-2), np.concatenate([past.V, V], axis=-2)
        heads, weights = scaled_dot_product_attention(
            Q,
            share_heads(K, design.n_heads),
            share_heads(V, design.n_heads),
            causal_mask(n, start + n) if design.causal else None,
            scale=design.scale(d_k, layer),
        )
        seen.append(Seen(Q, K, V, weights))
        heads[silent] = 0
        return parts["o"](merge_heads(heads))

    def linear(self, name: str, x: Array) -> Array:
        W = self.tensors[f"{name}.weight"]
        W = W.T if self.design.inputs_first else W
        # The same product either way, but for a few tokens OpenBLAS is quicker at the first.
        y: Array = (W @ x.T).T if len(x) < 32 and W.flags.c_contiguous else x @ W.T
        return self._biased(name, y)

    def norm(self, name: str, x: Array) -> Array:
        y = self.design.norm(x, self.design.eps)
        y *= self.tensors[f"{name}.weight"]
        return self._biased(name, y)

    def _biased(self, name: str, y: Array) -> Array:
        if f"{name}.bias" in self.tensors:
            y += self.tensors[f"{name}.bias"]
        return y

    def logits(self, x: Array) -> Array:
        """(..., d_model) -> (..., vocabulary)."""
        name = f"{self.design.names['output']}.weight"
        if self.tensors.keep:
            return x @ self.tensors[name].T
        starts = range(0, self.tensors.shape(name)[0], _ROWS_AT_ONCE)
        blocks = (self.tensors.rows(name, start, start + _ROWS_AT_ONCE) for start in starts)
        return np.concatenate([x @ block.T for block in blocks], axis=-1)
