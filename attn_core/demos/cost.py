"""Count the operations and the bytes that attention needs."""

import math

QUADRATIC_STEPS = ("scores", "softmax", "weighted_sum")


def operation_counts(
    n: int, d_model: int, n_heads: int = 1, layers: int = 1, batch: int = 1
) -> dict[str, int]:
    """Count the operations of each step; a multiply and an add are two.

    >>> operation_counts(n=2, d_model=4)["scores"]
    32
    """
    n, d_model, n_heads = int(n), int(d_model), int(n_heads)
    one_layer = {
        "projections": 4 * 2 * n * d_model**2,  # Q, K, V and the output
        "scores": 2 * n**2 * d_model,
        "softmax": 6 * n**2 * n_heads,  # ×, max, −, exp, sum, ÷
        "weighted_sum": 2 * n**2 * d_model,
    }
    repeats = int(layers) * int(batch)
    return {step: ops * repeats for step, ops in one_layer.items()}


def weight_bytes(
    n: int,
    n_heads: int = 1,
    layers: int = 1,
    batch: int = 1,
    precision: int = 4,
) -> int:
    """Return the memory of all n x n weights, at `precision` bytes each.

    >>> weight_bytes(8192) // 2**20
    256
    """
    return pairs(n) * math.prod(map(int, (n_heads, layers, batch, precision)))


def pairs(n: int) -> int:
    """Count the query-key pairs of n tokens."""
    return int(n) ** 2


def growth(n: int, longer: int, d_model: int, n_heads: int) -> dict[str, float]:
    """Return how many times each step's work, and the total, grows from n to a longer text."""
    before, after = (operation_counts(size, d_model, n_heads) for size in (n, longer))
    total = sum(after.values()) / sum(before.values())
    return {step: after[step] / before[step] for step in before} | {"total": total}


def quadratic_share(counts: dict[str, int]) -> float:
    """Return the share of the work that grows as n²."""
    return sum(counts[step] for step in QUADRATIC_STEPS) / sum(counts.values())


def cache_bytes(n: int, layers: int, key_heads: int, d_k: int, precision: int = 2) -> int:
    """Return the size of a KV cache: a key and a value for each token, layer and key head."""
    return 2 * math.prod(map(int, (n, layers, key_heads, d_k, precision)))
