"""Heads, positions, the cache, tiles, approximations and gradients, against other ways."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import attn_core as core
from attn_core import approximate, block
from attn_core.demos import approximations, measure, training
from attn_core.demos.small_decoder import SmallDecoder
from attn_core.pretrained import load
from tests.support.hub import CHECKPOINTS

TORCH = np.load(Path(__file__).parents[1] / "data" / "torch.npz")
small, seeds = st.integers(1, 9), st.integers(0, 99)


def draws(seed, *shapes):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=shape) for shape in shapes]


def test_heads_norms_and_gradients_match_pytorch():
    X, W, padding = TORCH["heads_X"], TORCH["heads_W"], core.padding_mask([3, 2], 3)
    output, weights = core.multi_head_attention(X, *W, 2, padding)
    assert_allclose(output, TORCH["heads_output"], atol=1e-12)
    assert_allclose(weights, TORCH["heads_weights"], atol=1e-12)
    assert_allclose(block.layer_norm(X), TORCH["layer_norm"], atol=1e-12)
    grads = core.attention_backward(TORCH["Q"], TORCH["K"], TORCH["V"], TORCH["upstream"])
    for name, grad in zip("QKV", grads, strict=True):
        assert_allclose(grad, TORCH[f"grad_{name}"], atol=1e-12)


def test_shared_heads_are_repeated_heads():
    X, W_Q, W_K, W_V, W_O = draws(0, (5, 8), (8, 8), (8, 4), (8, 4), (8, 8))
    wide = (W[:, [0, 1, 0, 1, 2, 3, 2, 3]] for W in (W_K, W_V))
    shared = core.multi_head_attention(X, W_Q, W_K, W_V, W_O, 4)[0]
    assert_allclose(shared, core.multi_head_attention(X, W_Q, *wide, W_O, 4)[0])


@given(seeds, st.integers(0, 9999), st.booleans())
def test_rope_keeps_lengths_and_depends_only_on_distance(seed, shift, interleaved):
    Q, K = draws(seed, (4, 6), (4, 6))
    near, far = (
        [core.rope(x, np.arange(4) + s, interleaved=interleaved) for x in (Q, K)]
        for s in (0, shift)
    )
    assert_allclose(near[0] @ near[1].T, far[0] @ far[1].T, atol=1e-9)
    assert_allclose(np.linalg.norm(far[0], axis=-1), np.linalg.norm(Q, axis=-1))


@given(
    seeds,
    st.integers(0, 9),
    st.integers(0, 9),
    small,
    small,
    st.booleans(),
    st.sampled_from([1, 300]),
)
def test_tiles_are_exact_for_any_sizes(seed, n, m, rows, columns, causal, size):
    Q, K, V = draws(seed, (2, 1, n, 3), (3, m, 3), (2, 1, 1, m, 4))
    mask = core.causal_mask(n, m) if causal else None
    tiled = core.tiled_attention(size * Q, K, V, causal=causal, tile=(rows, columns))
    assert_allclose(tiled, core.scaled_dot_product_attention(size * Q, K, V, mask)[0], atol=1e-9)


@given(seeds, st.lists(small, min_size=1, max_size=4))
def test_a_cache_gives_the_same_for_any_chunks(seed, chunks):
    Q, K, V = draws(seed, *[(2, sum(chunks), 4)] * 3)
    cache, outputs = ([], []), []
    for parts in zip(
        *(np.split(x, np.cumsum(chunks)[:-1], axis=1) for x in (Q, K, V)), strict=True
    ):
        output, *cache = core.cached_attention(*parts, *cache)
        outputs.append(output)
    whole = core.scaled_dot_product_attention(Q, K, V, core.causal_mask(sum(chunks)))[0]
    assert_allclose(np.concatenate(outputs, axis=1), whole, atol=1e-12)


def test_a_decoder_with_rope_gives_the_same_logits_in_chunks():
    model, tokens = SmallDecoder(), [3, 1, 4, 1, 5, 9, 2]
    cache = model.empty_cache()
    pieces = [model.step(tokens[a:b], cache, a) for a, b in ((0, 3), (3, 4), (4, 7))]
    assert_allclose(np.vstack(pieces), model.step(tokens, model.empty_cache(), 0), atol=1e-12)


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_real_decoders_generate_the_same_with_a_cache(family):
    kept, redone = (load(CHECKPOINTS / family).generate("the cat", 8, c) for c in (True, False))
    assert kept.tokens == redone.tokens and kept.projected[1:] == [1] * 7
    assert_allclose(kept.logits, redone.logits, atol=1e-4)


@given(seeds, st.integers(1, 150), st.integers(1, 80), small, st.integers(0, 5))
def test_approximations_equal_their_dense_forms(seed, n, window, stride, n_global):
    Q, K, V = draws(seed, (2, n, 3), (2, n, 3), (2, n, 4))
    back = np.subtract.outer(np.arange(n), np.arange(n))
    masks = {
        "window": core.sliding_window_mask(n, window),
        "global": (back >= 0) & ((back < window) | (np.arange(n) < n_global)),
        "strided": (back >= 0) & (back % stride == 0),
    }
    ways = approximations.methods(window, stride, n_global)
    counts = approximations.multiplications(n, 1, window, stride, n_global)
    for name, mask in masks.items():
        output, weights = core.scaled_dot_product_attention(Q, K, V, mask)
        assert_allclose(ways[name](Q, K, V), output, atol=1e-12)
        assert counts[name] == np.count_nonzero(weights)  # two texts, and two products a pair
    table = np.where(Q > 0, Q + 1, np.exp(Q)) @ np.where(K > 0, K + 1, np.exp(K)).mT
    for causal, dense in {False: table, True: np.tril(table)}.items():
        expected = dense @ V / dense.sum(-1, keepdims=True)
        assert_allclose(approximate.kernel_attention(Q, K, V, causal=causal), expected, atol=1e-12)


@pytest.mark.parametrize("way", ["tiled", "window", "global", "strided", "kernel"])
def test_the_whole_table_is_never_built_and_float32_stays(way):
    method = (approximations.methods(16, 4, 2) | {"tiled": core.tiled_attention})[way]
    assert measure.peak_bytes(3000, 8, method) < 3000**2  # not even one byte a pair
    assert method(*measure.random_head(70, 8)).dtype == np.float32


def slope(loss, array, index, step=1e-6):
    array[index] += step
    above = loss()
    array[index] -= 2 * step
    below = loss()
    array[index] += step
    return (above - below) / (2 * step)


def test_gradients_of_broadcast_batches_by_finite_differences():
    Q, K, V, G = draws(0, (2, 1, 2, 3), (4, 3), (3, 4, 2), (2, 3, 2, 2))
    for array, grad in zip((Q, K, V), core.attention_backward(Q, K, V, G), strict=True):
        numeric = [
            slope(lambda: (core.scaled_dot_product_attention(Q, K, V)[0] * G).sum(), array, index)
            for index in np.ndindex(array.shape)
        ]
        assert_allclose(grad, np.reshape(numeric, array.shape), atol=1e-7)


@pytest.mark.parametrize("setup", [training.Setup(scaled=False), training.Setup("cycles", 2)])
def test_the_models_gradients_by_finite_differences(setup):
    rng = np.random.default_rng(0)
    p = {name: value.astype(float) for name, value in training.initial(setup, rng).items()}
    batch = training.examples(setup.task, 8, rng)
    grads = training.backward(p, *batch, setup)[1]
    for name, array in p.items():
        for index in zip(*(rng.integers(size, size=5) for size in array.shape), strict=True):
            numeric = slope(lambda: training.backward(p, *batch, setup)[0], array, index)
            assert grads[name][index] == pytest.approx(numeric, abs=1e-7)


@pytest.mark.parametrize(
    "call",
    [
        lambda: core.split_heads(np.ones((2, 5)), 2),
        lambda: core.rope(np.ones((2, 5)), [0, 1]),
        lambda: core.rope(np.ones((2, 4)), [0, 1, 2]),
        lambda: core.cached_attention(*np.ones((3, 1, 4)), np.ones((2, 5)), np.ones((2, 4))),
        lambda: core.online_softmax_step((0, 0, 0), np.ones((2, 5)), np.ones((4, 1))),
        lambda: core.softmax_backward(np.ones((2, 5)), np.ones(5)),
        lambda: core.attention_backward(*np.ones((3, 2, 4)), np.ones((2, 5))),
    ],
)
def test_a_wrong_shape_is_quoted(call):
    with pytest.raises(ValueError, match=r"\(2, [45]\)"):
        call()
