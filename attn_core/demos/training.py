"""A small attention model that learns in a second, with its backward pass written out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attn_core.attention import attention_backward, scaled_dot_product_attention
from attn_core.masks import causal_mask
from attn_core.probabilities import softmax
from attn_core.support.arrays import Array

Tokens = NDArray[np.integer[Any]]
Parameters = dict[str, Array]
SYMBOLS, D_MODEL, BATCH, FRAMES, PROMPT = 16, 32, 32, 25, 7


@dataclass(frozen=True)
class Setup:
    """The task, the model's shape and the settings of one training run."""

    task: str = "reverse"  # or "cycles"
    layers: int = 1
    steps: int = 150
    d_k: int = 32
    scaled: bool = True
    positions: bool = True
    masked: bool = True  # cycles only; reversing must look ahead
    spread: float = 0.3  # of the embeddings, at the start
    seed: int = 0

    def mask(self, n: int) -> Array | None:
        """Return the mask for n tokens, if the task has one."""
        return causal_mask(n) if self.task == "cycles" and self.masked else None

    @property
    def scale(self) -> float | None:
        """The scale to pass to attention; None is the usual 1 / √d_k."""
        return None if self.scaled else 1.0


def examples(task: str, count: int, rng: np.random.Generator) -> tuple[Tokens, Tokens]:
    """Draw inputs and targets: 8 tokens reversed, or the next token of a cycle of 3 to 6."""
    if task == "reverse":
        tokens = rng.integers(SYMBOLS, size=(count, 8))
        return tokens, tokens[:, ::-1]
    symbols = rng.random((count, SYMBOLS)).argsort(-1)
    periods = rng.integers(3, 7, (count, 1))
    tokens = np.take_along_axis(symbols, np.arange(13) % periods, -1)
    return tokens[:, :-1], tokens[:, 1:]


def initial(setup: Setup, rng: np.random.Generator) -> Parameters:
    """Draw the parameters that training starts from."""

    def normal(deviation: float, *shape: int) -> Array:
        return rng.normal(0, deviation, shape).astype(np.float32)

    p = {"tokens": normal(setup.spread, SYMBOLS, D_MODEL)}
    p["positions"] = normal(setup.spread if setup.positions else 0, 12, D_MODEL)
    p["readout"] = normal(D_MODEL**-0.5, D_MODEL, SYMBOLS)
    for layer in range(setup.layers):
        for name, width in {"Q": setup.d_k, "K": setup.d_k, "V": D_MODEL}.items():
            p[f"{name}{layer}"] = normal(D_MODEL**-0.5, D_MODEL, width)
    return p


def forward(p: Parameters, tokens: Tokens, setup: Setup) -> tuple[Array, list[Any]]:
    """Return each position's probabilities for its target, and what `backward` needs."""
    n, saved = tokens.shape[-1], []
    x = p["tokens"][tokens] + p["positions"][:n]
    for layer in range(setup.layers):
        Q, K, V = (x @ p[f"{name}{layer}"] for name in "QKV")
        change, weights = scaled_dot_product_attention(Q, K, V, setup.mask(n), scale=setup.scale)
        saved.append((x, Q, K, V, weights))
        x = x + change
    return softmax(x @ p["readout"]), [*saved, x]


def backward(
    p: Parameters, tokens: Tokens, targets: Tokens, setup: Setup
) -> tuple[float, Parameters]:
    """Return the cross-entropy loss, and its gradient for every parameter."""
    probabilities, (*saved, x) = forward(p, tokens, setup)
    wanted = np.eye(SYMBOLS, dtype=x.dtype)[targets]
    loss = -np.log((probabilities * wanted).sum(-1) + 1e-30).mean()
    grad_logits = (probabilities - wanted) / targets.size
    grads = {"readout": _weight_gradient(x, grad_logits)}
    grad_x = grad_logits @ p["readout"].T
    for layer, (x, Q, K, V, weights) in reversed(list(enumerate(saved))):
        parts = attention_backward(Q, K, V, grad_x, weights=weights, scale=setup.scale)
        for name, grad in zip("QKV", parts, strict=True):
            grads[f"{name}{layer}"] = _weight_gradient(x, grad)
            grad_x = grad_x + grad @ p[f"{name}{layer}"].T  # joins the residual path's
    grads["tokens"] = _weight_gradient(np.eye(SYMBOLS, dtype=x.dtype)[tokens], grad_x)
    grads["positions"] = np.zeros_like(p["positions"])
    if setup.positions:
        grads["positions"][: tokens.shape[-1]] = grad_x.sum(0)
    return float(loss), grads


def _weight_gradient(inputs: Array, grads: Array) -> Array:
    return inputs.reshape(-1, inputs.shape[-1]).T @ grads.reshape(-1, grads.shape[-1])


class Run(NamedTuple):
    """The history and the result of one training run."""

    steps: list[int]
    losses: list[float]  # each the mean since the one before
    patterns: Array  # (frames, layers, n, n), for `example`
    example: Tokens
    accuracy: float

    @property
    def nbytes(self) -> int:
        """About how much memory it holds."""
        return self.patterns.nbytes + 2000


def train(setup: Setup, report: Callable[[list[int], list[float]], None] | None = None) -> Run:
    """Train with Adam, on fresh examples at every step."""
    rng = np.random.default_rng(setup.seed)
    p, (example, _) = initial(setup, rng), examples(setup.task, 1, rng)
    mean, square = ({name: np.zeros_like(value) for name, value in p.items()} for _ in range(2))
    steps, losses, patterns, recent = [], [], [], []
    for step in range(int(setup.steps) + 1):
        loss, grads = backward(p, *examples(setup.task, BATCH, rng), setup)
        recent.append(loss)
        if step % max(1, int(setup.steps) // FRAMES) == 0:
            steps.append(step)
            losses.append(float(np.mean(recent)))
            patterns.append([layer[-1][0] for layer in forward(p, example, setup)[1][:-1]])
            recent = []
            if report:
                report(steps, losses)
        rate = 1e-2 * (1 - 0.999 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))
        for name, grad in grads.items():
            mean[name] += 0.1 * (grad - mean[name])
            square[name] += 0.001 * (grad * grad - square[name])
            p[name] -= rate * mean[name] / (np.sqrt(square[name]) + 1e-8)
    return Run(steps, losses, np.array(patterns), example[0], accuracy(p, setup))


def accuracy(p: Parameters, setup: Setup) -> float:
    """Measure accuracy on new examples. A cycle is continued with no later token to see."""
    tokens, targets = examples(setup.task, 200, np.random.default_rng(10**6))
    if setup.task == "reverse":
        return float((forward(p, tokens, setup)[0].argmax(-1) == targets).mean())
    ends = range(PROMPT, tokens.shape[-1] + 1)
    guesses = [forward(p, tokens[:, :end], setup)[0][:, -1].argmax(-1) for end in ends]
    return float((np.transpose(guesses) == targets[:, PROMPT - 1 :]).mean())


_CYCLES = {"task": "cycles", "layers": 2}
RACES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {  # the usual setup, and the change
    "positions": ({}, {"positions": False}),
    "scale": (
        _CYCLES | {"steps": 200, "d_k": 128, "spread": 0.71},
        {"scaled": False},
    ),
    "layers": (_CYCLES | {"steps": 600}, {"layers": 1}),
    "mask": (_CYCLES | {"steps": 400}, {"masked": False}),
}


def contestants(race: str, seed: int) -> tuple[Setup, Setup]:
    """Return the two setups of a race: the usual one, and the one with a change."""
    usual, change = RACES[race]
    return Setup(**usual, seed=seed), Setup(**usual | change, seed=seed)
