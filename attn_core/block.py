"""The Transformer block: attention and a feed-forward network on a residual path."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from attn_core.arrays import Array, as_floats

Layer = Callable[[Array], Array]
_PIECE = 2**15


def layer_norm(x: ArrayLike, eps: float = 1e-5) -> Array:
    """Give each token's features mean 0 and variance 1.

    >>> layer_norm([1, 3]).round(3)
    array([-1.,  1.])
    """
    x = as_floats(x, min_axes=1)
    return rms_norm(x - x.mean(axis=-1, keepdims=True), eps)


def rms_norm(x: ArrayLike, eps: float = 1e-5) -> Array:
    """LayerNorm without the centring, as in Llama."""
    x = as_floats(x, min_axes=1)
    scaled: Array = x / np.sqrt((x * x).mean(axis=-1, keepdims=True) + eps)
    return scaled


def relu(x: Array) -> Array:
    return np.maximum(x, 0)


def gelu(x: Array) -> Array:
    """x Φ(x), where Φ is the normal distribution function.

    >>> gelu(np.array([-1.0, 1.0])).round(6)
    array([-0.158655,  0.841345])
    """
    return _gated(x, _ATANH_OF_ERF)


def gelu_tanh(x: Array) -> Array:
    """The rougher form of GELU that GPT-2 was trained with."""
    return _gated(x, [math.sqrt(2 / math.pi) * c for c in (1, 0.044715)])


def silu(x: Array) -> Array:
    """x times its sigmoid."""
    return _gated(x, [0.5])


# NumPy has no erf. With these, tanh(x (c₀ + c₁x² + …)) is erf(x / √2) to float32's precision.
_ATANH_OF_ERF = [0.797884493, 0.0363339108, -3.29541849e-5, -5.5278134e-5]
_ATANH_OF_ERF += [3.973141e-6, -1.33648641e-7, 1.80940383e-9]


def _gated(x: Array, coefficients: list[float]) -> Array:
    """x (1 + tanh(x p(x²))) / 2. Models spend much time here, so it works in place, on
    pieces that fit the processor's cache."""
    flat = np.ascontiguousarray(x).reshape(-1)
    result = np.full_like(flat, coefficients[-1])
    for start in range(0, len(flat), _PIECE):
        piece, gate = (
            flat[start : start + _PIECE],
            result[start : start + _PIECE],
        )
        square = np.minimum(piece * piece, 36)  # beyond that, tanh is ±1
        for c in coefficients[-2::-1]:
            gate *= square
            gate += c
        gate *= piece
        np.tanh(gate, out=gate)
        gate += 1
        gate *= piece
        gate *= 0.5
    return result.reshape(x.shape)


def feed_forward(
    x: Array,
    up: Layer,
    down: Layer,
    activation: Layer,
    gate: Layer | None = None,
) -> Array:
    """Widen, bend and narrow each token by itself."""
    return down(activation(gate(x)) * up(x) if gate else activation(up(x)))


def transformer_block(
    x: Array,  # (..., n, d_model)
    steps: Iterable[tuple[Layer, Layer]],
    norm_first: bool = True,
    residual: bool = True,
) -> Array:
    """Each step, attention or feed-forward, comes with its own norm.

    >>> transformer_block(np.array([1.0, 3.0]), [(relu, layer_norm)]).round(2)
    array([1., 4.])
    """
    for step, norm in steps:
        change = step(norm(x) if norm_first else x)
        x = x + change if residual else change
        x = x if norm_first else norm(x)
    return x
