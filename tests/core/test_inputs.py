"""Inputs that are easy to get wrong: masks, head axes and sizes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import attn_core as core
from attn_core import approximate, heads, masks, positions, tiled
from attn_core.demos import (
    approximations,
    cost,
    depth,
    experiments,
    inspection,
    recurrence,
    scaling,
    training,
)
from attn_core.demos.small_decoder import SmallDecoder
from attn_core.modalities import patches, spectrograms

pytestmark = pytest.mark.filterwarnings("error")
attention = core.scaled_dot_product_attention


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


X, W = normal(3, 4), normal(4, 4, 4)
TAKES_A_MASK = {
    "apply_mask": lambda mask: masks.apply_mask(X @ X.T, mask),
    "masked_softmax": lambda mask: core.masked_softmax(X @ X.T, mask),
    "attention": lambda mask: attention(X, X, X, mask),
    "attention_trace": lambda mask: core.attention_trace(X, X, X, mask),
    "self_attention": lambda mask: core.self_attention(X, *W[:3], mask),
    "multi_head_attention": lambda mask: core.multi_head_attention(X, *W, 2, mask),
}


@pytest.mark.parametrize("name", TAKES_A_MASK)
@pytest.mark.parametrize("mask", [[1, 1, 0], [1, 1, 1], np.tri(3, dtype=np.uint8)], ids=str)
def test_a_tokenizers_integer_mask_is_refused(name, mask):
    with pytest.raises(ValueError, match=r"booleans.*0 and -inf"):
        TAKES_A_MASK[name](mask)


@pytest.mark.parametrize("bias", [[1.0, 1.0, 0.0], [0, 0, -10_000], [0, 0, 0], [2, 1, 0]])
def test_any_other_numbers_are_a_bias(bias):
    assert_array_equal(masks.apply_mask([5, 6, 7], bias), np.add([5, 6, 7], bias))


@pytest.mark.parametrize("batch", [1, 2, 3])  # 2 is also the number of heads
@pytest.mark.parametrize("shape", ["b1n", "bnn", "b11n", "b1nn", "bhnn"])
def test_each_sentence_gets_its_own_mask_in_multi_head_attention(batch, shape):
    X, lengths = normal(batch, 5, 4), [2, 5, 3][:batch]
    mask = core.padding_mask(lengths, 5)
    if len(shape) == 4:
        mask = mask[:, None]
    mask = np.broadcast_to(mask, [{"b": batch, "1": 1, "h": 2, "n": 5}[axis] for axis in shape])
    output, weights = core.multi_head_attention(X, *W, 2, mask)
    assert (output.shape, weights.shape) == ((batch, 5, 4), (batch, 2, 5, 5))
    for x, padded, length in zip(X, output, lengths, strict=True):
        assert_allclose(padded[:length], core.multi_head_attention(x[:length], *W, 2)[0])


def test_a_mask_without_a_head_axis_says_which_to_add():
    mask, three_heads, two_heads = (
        core.padding_mask([2, 5], 5),
        normal(2, 3, 5, 4),
        normal(2, 2, 5, 4),
    )
    with pytest.raises(ValueError, match=r"\(2, 1, 5\).*mask\[:, None\]"):
        attention(three_heads, three_heads, three_heads, mask)
    with pytest.warns(UserWarning, match=r"mask\[:, None\]"):  # it fits, but as one mask a head
        attention(two_heads, two_heads, two_heads, mask)
    weights = attention(two_heads, two_heads, two_heads, mask[:, None])[1]
    assert not weights[0, :, :, 2:].any() and weights[1].all()
    assert "padding_mask(lengths, n)[:, None]" in core.padding_mask.__doc__


def test_a_bias_for_each_head_gives_no_warning():
    x, bias = normal(2, 2, 5, 4), normal(2, 5, 5)
    assert_array_equal(attention(x, x, x, bias)[0], attention(x, x, x, bias[None])[0])


def test_positions_without_a_head_axis_say_which_to_add():
    places, x = np.arange(10).reshape(2, 5), normal(2, 2, 5, 4)
    with pytest.raises(ValueError, match=r"\(2, 5\).*positions\[:, None\]"):
        core.rope(normal(2, 3, 5, 4), places)
    with pytest.warns(UserWarning, match=r"positions\[:, None\]"):
        core.rope(x, places)
    one_by_one = [core.rope(sentence, own) for sentence, own in zip(x, places, strict=True)]
    assert_allclose(core.rope(x, places[:, None]), one_by_one)
    assert "rope(x, positions[:, None])" in core.rope.__doc__


def test_a_nan_in_a_blocked_value_reaches_the_output_as_the_docstring_says():
    output, weights = attention([[1]], [[1], [1]], [[2, 3], [np.nan, 4]], [True, False])
    assert_array_equal(weights, [[1, 0]])
    assert_array_equal(output, [[np.nan, 3]])
    assert "NaN in V" in attention.__doc__


LONG = normal(3, 300, 2)
# Each call makes its sizes with `size`. They are chosen so that 8 bits would wrap round.
TAKES_SIZES = {
    "causal_mask": lambda size: core.causal_mask(size(3), size(2)),
    "causal_mask offset": lambda size: core.causal_mask(size(3), offset=size(255)),
    "sliding_window_mask": lambda size: core.sliding_window_mask(size(5), size(2)),
    "padding_mask": lambda size: core.padding_mask([size(1), size(255)], size(255)),
    "split_heads": lambda size: core.split_heads(normal(2, 600), size(2)),
    "share_heads": lambda size: heads.share_heads(normal(2, 1, 1), size(200)),
    "multi_head_attention": lambda size: core.multi_head_attention(X, *W, size(2)),
    "frequencies": lambda size: positions.frequencies(size(254), size(100)),
    "sinusoidal_encoding": lambda size: core.sinusoidal_encoding(size(255), size(255)),
    "rope": lambda size: core.rope(X, [size(0), size(1), size(255)]),
    "fast tiles": lambda size: core.tiled_attention(*LONG, causal=True, tile=(size(200),) * 2),
    "plain tiles": lambda size: tiled.tiled_attention(*LONG, causal=True, tile=(size(200),) * 2),
    "window_attention": lambda size: approximate.window_attention(*LONG, size(200), size(100)),
    "strided_attention": lambda size: approximate.strided_attention(*LONG, size(200)),
    "multiplications": lambda size: approximations.multiplications(*map(size, [255] * 5)),
    "operation_counts": lambda size: cost.operation_counts(*map(size, [200] * 5)),
    "weight_bytes": lambda size: cost.weight_bytes(*map(size, [200] * 5)),
    "cache_bytes": lambda size: cost.cache_bytes(*map(size, [200] * 5)),
    "growth": lambda size: cost.growth(*map(size, [100, 200, 64, 8])),
    "dice_sum": lambda size: scaling.dice_sum(size(50)),
    "score_variance": lambda size: scaling.score_variance(size(200), size(200)),
    "saturation": lambda size: scaling.saturation([size(200)], size(3), size(2), size(255)),
    "gradient_flow": lambda size: recurrence.gradient_flow(size(2), d=size(64)),
    "share_kept": lambda size: recurrence.share_kept(size(255), size(1)),
    "routes": lambda size: recurrence.routes(size(250), size(255)),
    "two_neighbours": lambda size: experiments.two_neighbours(size(2), size(130), size(2)),
    "random_heads": lambda size: experiments.random_heads(*map(size, [2, 200, 4, 2])),
    "moved_by_shuffling": lambda size: experiments.moved_by_shuffling([1, 0], "rope", size(200)),
    "deep_stack": lambda size: depth.deep_stack(size(1), True, True, True, n=size(20), d=size(20)),
    "regroup": lambda size: inspection.regroup(np.eye(2), [size(0), size(255)]),
    "generate": lambda size: SmallDecoder().generate([size(1)], size(3), use_cache=True),
    "train": lambda size: training.train(training.Setup(steps=size(255), d_k=size(2))).steps,
    "patchify": lambda size: patches.patchify(normal(32, 32, 3), size(16)),
    "attention_distance": lambda size: patches.attention_distance(np.ones((4, 4)), size(2)),
    "bicubic_matrix": lambda size: patches.bicubic_matrix(size(200), size(100)),
    "mel_filters": lambda size: spectrograms.mel_filters(size(255)),
    "neighbourhoods": lambda size: spectrograms.neighbourhoods(LONG[0], size(200)),
    "envelope": lambda size: spectrograms.envelope(LONG.ravel(), size(200), size(200)),
}


@pytest.mark.parametrize("name", TAKES_SIZES)
def test_unsigned_sizes_work_as_int_does(name):
    expected = TAKES_SIZES[name](int)
    for unsigned in (np.uint8, np.uint64):
        assert_equal(TAKES_SIZES[name](unsigned), expected)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("n_global", lambda bad: approximate.window_attention(X, X, X, 2, bad)),
        ("window", lambda bad: approximate.window_attention(X, X, X, bad)),
        ("window", lambda bad: core.sliding_window_mask(3, bad)),
        ("stride", lambda bad: approximate.strided_attention(X, X, X, bad)),
        ("n", lambda bad: core.sliding_window_mask(bad, 2)),
        ("n", lambda bad: core.padding_mask([1], bad)),
        ("m", lambda bad: core.causal_mask(3, bad)),
        ("d", lambda bad: core.sinusoidal_encoding(3, bad)),
        ("n_heads", lambda bad: core.multi_head_attention(X, *W, bad)),
        ("n_heads", lambda bad: heads.share_heads(W, bad)),
        ("a tile's side", lambda bad: core.tiled_attention(X, X, X, tile=(2, bad))),
    ],
)
@pytest.mark.parametrize("bad", [-1, 1.5])
def test_a_bad_size_is_named(name, call, bad):
    with pytest.raises(ValueError, match=f"^{name} must be a whole number.*{bad}$"):
        call(bad)
