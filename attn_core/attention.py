"""Attention: n queries each take a weighted average of m values."""

import math

from numpy.typing import ArrayLike

from attn_core.masks import masked_softmax
from attn_core.probabilities import softmax_backward, tempered_softmax
from attn_core.support.arrays import (
    Array,
    as_factors,
    as_floats,
    as_qkv,
    check_gradient,
    summed_to,
)
from attn_core.support.checks import output_shape


def scaled_dot_product_attention(
    Q: ArrayLike,  # (..., n, d_k)
    K: ArrayLike,  # (..., m, d_k)
    V: ArrayLike,  # (..., m, d_v)
    mask: ArrayLike | None = None,
    *,
    scale: float | None = None,
) -> tuple[Array, Array]:
    """Return softmax(Q Kᵀ / √d_k + mask) V, and the weights that it used.

    As in PyTorch, a NaN in V reaches the output even if its key is blocked,
    since 0 × NaN is NaN.

    >>> output, weights = scaled_dot_product_attention([[1]], [[1], [0]], [[10], [0]])
    >>> output.round(2), weights.round(3)
    (array([[7.31]]), array([[0.731, 0.269]]))
    """
    Q, K, V = as_qkv(Q, K, V)
    scores = Q @ K.mT  # (..., n, m)
    scaled = scores * score_scale(Q.shape[-1], scale)
    weights = masked_softmax(scaled, mask)  # each row sums to 1
    output = weights @ V  # (..., n, d_v)
    return output, weights


def attention_backward(
    Q: ArrayLike,
    K: ArrayLike,
    V: ArrayLike,
    grad_output: ArrayLike,  # (..., n, d_v)
    *,
    weights: Array | None = None,  # the forward pass's, masked or not
    scale: float | None = None,
) -> tuple[Array, Array, Array]:
    """Return the gradients for Q, K and V: the four steps in reverse.

    >>> attention_backward([[1]], [[0], [0]], [[1], [0]], [[1]])[1]
    array([[ 0.25],
           [-0.25]])
    """
    Q, K, V = as_qkv(Q, K, V)
    grad_output = as_floats(grad_output)
    if weights is None:
        weights = scaled_dot_product_attention(Q, K, V, scale=scale)[1]
    check_gradient(grad_output, output_shape(weights, K, V))
    grad_V = weights.mT @ grad_output
    grad_weights = summed_to(grad_output @ V.mT, weights)
    grad_scaled = softmax_backward(weights, grad_weights)
    grad_scores = grad_scaled * score_scale(Q.shape[-1], scale)
    grad_Q, grad_K = grad_scores @ K, grad_scores.mT @ Q
    return summed_to(grad_Q, Q), summed_to(grad_K, K), summed_to(grad_V, V)


def score_scale(d_k: int, scale: float | None = None) -> float:
    """Return 1 / √d_k, unless another scale is given."""
    # A plain float, because a NumPy one would turn float32 into float64.
    return 1 / math.sqrt(d_k) if scale is None else float(scale)


def project(X: ArrayLike, W: ArrayLike) -> Array:
    """Apply one linear map to every token: (..., n, d_model) -> (..., n, d)."""
    X, W = as_factors(X, W)
    return X @ W


def self_attention(
    X: ArrayLike,  # (..., n, d_model)
    W_Q: ArrayLike,  # (d_model, d_k)
    W_K: ArrayLike,  # (d_model, d_k)
    W_V: ArrayLike,  # (d_model, d_v)
    mask: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """Attend with queries, keys and values made from the same tokens.

    >>> self_attention([[1], [0]], [[1]], [[1]], [[10]])[0].round(2)
    array([[7.31],
           [5.  ]])
    """
    Q, K, V = project(X, W_Q), project(X, W_K), project(X, W_V)
    return scaled_dot_product_attention(Q, K, V, mask)


def look_up(
    query: ArrayLike, K: ArrayLike, V: ArrayLike, temperature: float
) -> tuple[Array, Array, Array]:
    """Return one query's scores, weights and output at a temperature.

    >>> look_up([1, 0], [[1, 0], [0, 1]], [[10], [20]], temperature=0)[-1]
    array([10.])
    """
    Q, K, V = as_qkv(as_floats(query)[None], K, V)
    scores = K @ Q[0]  # how well each key matches
    weights = tempered_softmax(scores, temperature)
    return scores, weights, weights @ V
