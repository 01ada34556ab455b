"""GELU and SiLU for real models, which spend much of their time in them."""

import math

import numpy as np

from attn_core.support.arrays import Array

_CHUNK = 2**15  # numbers that fit the processor's cache
# With these, tanh(x (c₀ + c₁x² + …)) is erf(x / √2) to float32's precision.
_ATANH_OF_ERF = [0.797884493, 0.0363339108, -3.29541849e-5, -5.5278134e-5]
_ATANH_OF_ERF += [3.973141e-6, -1.33648641e-7, 1.80940383e-9]


def gelu(x: Array) -> Array:
    """Return `block.gelu(x)`, to float32's precision."""
    return _tanh_gate(x, _ATANH_OF_ERF)


def gelu_tanh(x: Array) -> Array:
    """Return `block.gelu_tanh(x)`."""
    return _tanh_gate(x, [math.sqrt(2 / math.pi) * c for c in (1, 0.044715)])


def silu(x: Array) -> Array:
    """Return `block.silu(x)`."""
    return _tanh_gate(x, [0.5])


def _tanh_gate(x: Array, coefficients: list[float]) -> Array:
    """Compute x (1 + tanh(x p(x²))) / 2 for a polynomial p, in place and a chunk at a time."""
    flat = np.ascontiguousarray(x).reshape(-1)
    result = np.full_like(flat, coefficients[-1])
    for start in range(0, len(flat), _CHUNK):
        chunk, gate = flat[start : start + _CHUNK], result[start : start + _CHUNK]
        square = np.minimum(chunk * chunk, 36)  # beyond that, tanh is ±1
        for coefficient in reversed(coefficients[:-1]):
            gate *= square
            gate += coefficient
        gate *= chunk
        np.tanh(gate, out=gate)
        gate += 1
        gate *= chunk
        gate *= 0.5
    return result.reshape(x.shape)
