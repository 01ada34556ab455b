"""How much each input can still influence the last output: RNN, LSTM and attention.

Each *_jacobians function returns (n, d_out, d): the derivative of the last
output with respect to each of the n inputs.
"""

import numpy as np

from attn_core.block import sigmoid
from attn_core.demos.steps import attention_trace
from attn_core.probabilities import softmax_jacobian
from attn_core.support.arrays import Array, as_count


def rnn_jacobians(X: Array, W_x: Array, W_h: Array) -> Array:
    """Differentiate h_t = tanh(x_t W_x + h_(t-1) W_h) by the chain rule."""
    h, slopes = np.zeros(len(W_h)), []
    for x in X:
        h = np.tanh(x @ W_x + h @ W_h)
        slopes.append(1 - h**2)
    grad_h, jacobians = np.eye(len(h)), []
    for slope in reversed(slopes):
        jacobians.append((grad_h * slope) @ W_x.T)
        grad_h = (grad_h * slope) @ W_h.T  # one more factor per step
    return np.array(jacobians[::-1])


def lstm_jacobians(X: Array, W_x: Array, W_h: Array, bias: Array) -> Array:
    """Differentiate c_t = f c_(t-1) + i g and h_t = o tanh(c_t). W's columns hold i, f, g, o."""
    d = len(W_h)
    h, c, steps = np.zeros(d), np.zeros(d), []
    for x in X:
        z = (x @ W_x + h @ W_h + bias).reshape(4, d)
        i, f, o = sigmoid(z[[0, 1, 3]])
        g = np.tanh(z[2])
        c_before, c = c, f * c + i * g
        h = o * np.tanh(c)
        steps.append((i, f, g, o, c_before, np.tanh(c)))
    grad_h, grad_c, jacobians = np.eye(d), np.zeros((d, d)), []
    for i, f, g, o, c_before, tanh_c in reversed(steps):
        grad_c = grad_c + grad_h * (o * (1 - tanh_c**2))
        grad_z = np.hstack(
            [
                grad_c * (g * i * (1 - i)),
                grad_c * (c_before * f * (1 - f)),
                grad_c * (i * (1 - g**2)),
                grad_h * (tanh_c * o * (1 - o)),
            ]
        )
        jacobians.append(grad_z @ W_x.T)
        grad_h = grad_z @ W_h.T
        grad_c = grad_c * f  # the cell's path only meets f
    return np.array(jacobians[::-1])


def attention_jacobians(X: Array, W_Q: Array, W_K: Array, W_V: Array) -> Array:
    """Differentiate attention, where each token reaches the last output as a value and as a key."""
    step = attention_trace(X[-1:] @ W_Q, X @ W_K, X @ W_V)
    weights, q = step.weights[0], step.Q[0]
    grad_scores = step.scale * softmax_jacobian(weights) @ step.V  # (n, d_v)
    as_value = weights[:, None, None] * W_V.T
    as_key = grad_scores[:, :, None] * (W_K @ q)
    jacobians: Array = as_value + as_key
    jacobians[-1] += grad_scores.T @ step.K @ W_Q.T  # the last token is also the query
    return jacobians


def gradient_flow(
    n: int,
    *,
    gain: float = 1.0,
    forget_bias: float = 1.0,
    seed: int = 0,
    d: int = 16,
) -> dict[str, Array]:
    """Return the gradient's size 0, 1, ... n - 1 tokens back, in three untrained models.

    gain multiplies the recurrent weights; forget_bias opens the LSTM's forget gate.
    """
    n, d = as_count("n", n, minimum=1), as_count("d", d, minimum=1)
    rng = np.random.default_rng(seed)

    def matrix(columns: int) -> Array:
        return rng.normal(scale=d**-0.5, size=(d, columns))

    rnn = matrix(d), gain * matrix(d)
    lstm = (
        matrix(4 * d),
        gain * matrix(4 * d),
        np.repeat([0, forget_bias, 0, 0], d),
    )
    attention = matrix(d), matrix(d), matrix(d)
    X = rng.normal(size=(n, d))[::-1]  # a longer text keeps the same ending
    jacobians = {
        "rnn": rnn_jacobians(X, *rnn),
        "lstm": lstm_jacobians(X, *lstm),
        "attention": attention_jacobians(X, *attention),
    }
    return {name: np.linalg.norm(J, axis=(1, 2))[::-1] for name, J in jacobians.items()}


def share_kept(distance: int, draws: int = 100) -> dict[str, float]:
    """Return the typical gradient this far back, as a share of the one at the previous token."""
    flows = [gradient_flow(int(distance) + 1, seed=seed) for seed in range(draws)]
    typical = {name: np.median([flow[name] for flow in flows], axis=0) for name in flows[0]}
    return {name: float(size[-1] / size[1]) for name, size in typical.items()}


def routes(source: int, target: int) -> dict[str, list[int]]:
    """List the positions that information visits on its way from one token to a later one.

    >>> routes(1, 4)
    {'recurrent': [1, 2, 3, 4], 'attention': [1, 4]}
    """
    if not 0 <= source < target:
        raise ValueError(f"expected 0 <= source < target, got {source} and {target}")
    return {
        "recurrent": list(range(source, int(target) + 1)),
        "attention": [source, target],
    }


def sequential_steps(n: int) -> dict[str, int]:
    """Count the steps of one layer that must wait for the step before, over n tokens."""
    return {"rnn": n, "lstm": n, "attention": 1}
