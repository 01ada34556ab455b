"""The lessons' inputs. All are hand-set or random: nothing here was learned."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from attn_core.support.arrays import Array, as_floats


class HeadInput(NamedTuple):
    """What goes into one attention head, with a name for each query and each key."""

    queries: tuple[str, ...]
    keys: tuple[str, ...]
    Q: Array
    K: Array
    V: Array


class Projections(NamedTuple):
    """Named tokens, and the three matrices that make their queries, keys and values."""

    tokens: tuple[str, ...]
    X: Array
    W_Q: Array
    W_K: Array
    W_V: Array


def tired_cat() -> HeadInput:
    """Return a sentence in which a word's key says what it is, and its query what it looks for."""
    kinds = ("article", "animal", "action", "place", "thing", "link", "pronoun", "state")
    words: dict[str, tuple[str, dict[str, float]]] = {
        "The": ("article", {"animal": 7, "thing": 3}),
        "cat": ("animal", {"action": 8, "state": 6}),
        "sat": ("action", {"animal": 8, "thing": 6, "place": 4}),
        "on": ("place", {"thing": 9, "action": 5}),
        "the": ("article", {"thing": 8, "animal": 2}),
        "mat": ("thing", {"place": 8, "action": 6}),
        "because": ("link", {"state": 7, "action": 7}),
        "it": ("pronoun", {"animal": 9, "thing": 5, "state": 3}),
        "was": ("link", {"pronoun": 7, "state": 8}),
        "tired": ("state", {"pronoun": 7, "animal": 8}),
        ".": ("link", {"action": 3}),
    }
    Q = as_floats([[query.get(kind, 0) for kind in kinds] for _, query in words.values()])
    K = as_floats([[own == kind for kind in kinds] for own, _ in words.values()])
    return HeadInput(tuple(words), tuple(words), Q, K, K)


def library() -> tuple[Array, Array]:
    """Return five books' spines (animals, cooking, space) and pages (facts, pictures, stories)."""
    spines = [[1.0, 0.0, 0.0], [0.6, 0.8, 0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.6, 0, 0.8]]
    contents = [[30, 60, 10], [70, 20, 10], [50, 50, 0], [90, 10, 0], [10, 20, 70]]
    return as_floats(spines), as_floats(contents)


def small_projections() -> Projections:
    """Return tokens of three features (noun, verb, size) whose nouns and verb seek each other."""
    X = [[1, 0, 1], [0, 1, 0], [1, 0, -1]]
    W_Q = [[0, 2], [2, 0], [0.5, 0]]
    W_K = [[1, 0], [0, 1], [0.5, -0.5]]
    W_V = [[1, 0], [0, 2], [1, 1]]
    return Projections(
        ("cats", "chase", "mice"),
        *(np.array(M, float) for M in (X, W_Q, W_K, W_V)),
    )


def random_projections() -> Projections:
    """Return small random matrices, as before training: the weights are nearly flat."""
    rng = np.random.RandomState(42)
    X = rng.randn(4, 8)
    W_Q, W_K, W_V = (0.1 * rng.randn(8, 4) for _ in range(3))
    return Projections(("I", "love", "deep", "learning"), X, W_Q, W_K, W_V)


def small_self() -> HeadInput:
    """Return self-attention inputs small enough to check with a pencil."""
    tokens = ("cats", "chase", "mice")
    Q = [[0, 2], [2, 1], [-1, 1]]
    K = [[1, 0], [0, 1], [1, -1]]
    V = [[3, 0], [0, 3], [-2, -1]]
    return HeadInput(tokens, tokens, as_floats(Q), as_floats(K), as_floats(V))


def small_cross() -> HeadInput:
    """Return cross-attention inputs: two words of a translation read three of the original."""
    source = small_self()
    return source._replace(queries=("猫が", "ネズミを"), Q=as_floats([[3, 1], [1, -2]]))


def cat_on_mat(strength: float = 10) -> HeadInput:
    """Return random vectors, with three queries pointed at the keys that they should find."""
    tokens = ("The", "cat", "sat", "on", "the", "mat")
    cat, sat, on, mat = 1, 2, 3, 5
    rng = np.random.RandomState(0)
    Q, K = 0.5 * rng.randn(6, 8), 0.5 * rng.randn(6, 8)
    Q[cat] = strength * 0.7 * K[sat] + 0.2 * rng.randn(8)
    Q[sat] = strength * (0.6 * K[cat] + 0.4 * K[mat]) + 0.2 * rng.randn(8)
    Q[on] = strength * 0.8 * K[mat] + 0.15 * rng.randn(8)
    return HeadInput(tokens, tokens, Q, K, rng.randn(6, 2))


MASK_SENTENCE = ("I", "love", "deep", "learning", "!")


@lru_cache(maxsize=512)  # seeding a generator takes longer than the attention that follows
def _random_word(token: str) -> Array:
    if token in MASK_SENTENCE:
        table = np.random.RandomState(42).randn(3, len(MASK_SENTENCE), 8)
        return table[:, MASK_SENTENCE.index(token)]
    seed = zlib.crc32(token.encode(errors="replace"))
    return np.random.default_rng(seed).normal(size=(3, 8))


def random_words(tokens: Sequence[str]) -> HeadInput:
    """Return a random query, key and value for each word, always the same for the same word."""
    vectors = np.empty((3, len(tokens), 8))
    for position, token in enumerate(tokens):
        vectors[:, position] = _random_word(token)
    return HeadInput(tuple(tokens), tuple(tokens), *vectors)
