"""What a page keeps of one run: each layer's queries and keys, and a few facts."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from attn_core import scaled_dot_product_attention
from attn_core.support.arrays import Array

FOLDER = Path(__file__).parent / "data"


class Layer(NamedTuple):
    """Without the tokens that are not drawn: start marks, end marks and padding."""

    Q: Array  # (heads, n, d_k)
    K: Array  # (heads, m, d_k)
    shares: Array  # (heads, n): how much of each query's weight the drawn keys get

    def weights(self, head: int | slice = slice(None)) -> Array:
        Q, K = self.Q[head].astype(np.float32), self.K[head].astype(np.float32)
        return scaled_dot_product_attention(Q, K, K[..., :1])[1] * self.shares[head, :, None]


@dataclass(frozen=True, eq=False)
class Study:
    layers: dict[str, Layer]  # by kind and number, such as "cross2"
    facts: dict[str, Any]

    @property
    def nbytes(self) -> int:
        parts = [*(part for layer in self.layers.values() for part in layer), *self.facts.values()]
        return sum(getattr(part, "nbytes", 1000) for part in parts)

    def aligned(self) -> Array:
        """Of speech: the mean of the cross-attention heads that follow time."""
        heads = [self.layers[f"cross{a}"].weights(b) for a, b in self.facts["aligned"]]
        mean: Array = np.mean(heads, axis=0)
        return mean

    def save(self, name: str, layers: Collection[str]) -> None:
        """Only some layers, and one byte for each number, or the recordings would be too large."""
        arrays: dict[str, Any] = {k: v for k, v in self.facts.items() if isinstance(v, np.ndarray)}
        notes = json.dumps({key: value for key, value in self.facts.items() if key not in arrays})
        for key in layers:
            arrays[f"{key}/shares"] = self.layers[key].shares
            for part, exact in zip("QK", self.layers[key], strict=False):
                low = exact.min(axis=1, keepdims=True)
                step = np.maximum(np.ptp(exact, axis=1, keepdims=True) / 200, 1e-4)
                arrays[f"{key}/{part}"] = np.round((exact - low) / step).astype(np.uint8)
                arrays[f"{key}/{part}_range"] = np.array([low, step])
        FOLDER.mkdir(exist_ok=True)
        np.savez_compressed(FOLDER / f"{name}.npz", notes=notes, **arrays)


@cache
def recording(name: str) -> Study:
    with np.load(FOLDER / f"{name}.npz") as file:

        def numbers(key: str) -> Array:
            low, step = file[f"{key}_range"].astype(np.float32)
            return np.asarray(low + step * file[key], np.float16)

        keys = [key.removesuffix("/shares") for key in file.files if key.endswith("/shares")]
        layers = {k: Layer(numbers(f"{k}/Q"), numbers(f"{k}/K"), file[f"{k}/shares"]) for k in keys}
        facts = {key: file[key] for key in file.files if "/" not in key}
        return Study(layers, json.loads(str(facts.pop("notes"))) | facts)
