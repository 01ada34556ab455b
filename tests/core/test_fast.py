"""Each fast path equals the textbook's plain form."""

import inspect
import pkgutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

from attn_core import block, causal_mask, fast, scaled_dot_product_attention, tiled
from attn_core.fast import activations
from attn_core.fast import tiled as fast_tiled
from attn_core.pretrained import load
from attn_core.pretrained.trace import Trace
from tests.support.hub import CHECKPOINTS

pytestmark = pytest.mark.filterwarnings("error")
ACTIVATIONS = ["gelu", "gelu_tanh", "silu"]
floats = st.sampled_from([np.float32, np.float64])
counts, sides = st.integers(0, 9), st.integers(1, 9)


def test_every_fast_path_is_tested_here():
    found = set()
    for listed in pkgutil.iter_modules(fast.__path__, "attn_core.fast."):
        for name, function in inspect.getmembers(pkgutil.resolve_name(listed.name)):
            if getattr(function, "__module__", None) == listed.name and not name.startswith("_"):
                found.add(name)
    assert found == {*ACTIVATIONS, "tiled_attention"}


@pytest.mark.parametrize("name", ACTIVATIONS)
@given(floats, st.data())
def test_activations_for_any_shape_and_size(name, dtype, data):
    numbers = st.floats(-8, 8, width=32) | st.floats(-1e6, 1e6, width=32)
    x = data.draw(arrays(dtype, array_shapes(min_side=0), elements=numbers)).T  # not contiguous
    x.flags.writeable = False
    result = getattr(activations, name)(x)
    assert (result.dtype, result.shape) == (x.dtype, x.shape)
    assert_allclose(result, getattr(block, name)(x.astype(float)), rtol=3e-7, atol=1e-6)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_across_chunks(name):
    x = np.linspace(-12, 12, 2 * activations._CHUNK + 7)
    assert_allclose(getattr(activations, name)(x), getattr(block, name)(x), rtol=0, atol=1e-7)


# A size of 1 needs no shift by the maximum; the others do.
@pytest.mark.parametrize(("query_size", "value_size"), [(1, 1), (40, 1), (1, 1e30), (1, 1e-30)])
@given(st.integers(0, 99), counts, counts, sides, sides, st.booleans(), floats)
def test_tiled_attention(query_size, value_size, seed, n, m, rows, columns, causal, dtype):
    rng = np.random.default_rng(seed)
    Q = (query_size * rng.normal(size=(2, 1, n, 3))).astype(dtype)
    K = rng.normal(size=(3, m, 3)).astype(dtype)
    V = (value_size * rng.normal(size=(m, 4))).astype(dtype)
    before = [x.copy() for x in (Q, K, V)]
    exact = scaled_dot_product_attention(Q, K, V, causal_mask(n, m) if causal else None)[0]
    for form in (fast_tiled, tiled):
        output = form.tiled_attention(Q, K, V, causal=causal, tile=(rows, columns))
        assert output.dtype == dtype
        assert_allclose(output, exact, rtol=0, atol=500 * np.finfo(dtype).eps * value_size)
    for x, copy in zip((Q, K, V), before, strict=True):
        assert_array_equal(x, copy)


@pytest.mark.parametrize("score", [-1e4, -90, -24.9, 24.9, 90, 1e4])
def test_tiled_attention_on_both_sides_of_the_need_for_a_shift(score):
    Q, K, V = np.float32([[score]]), np.float32([[1], [1]]), np.float32([[1], [3]])
    assert_allclose(fast_tiled.tiled_attention(Q, K, V, tile=(1, 1)), [[2]], rtol=1e-6)


@pytest.mark.parametrize("family", ["bert", "llama"])
def test_a_lean_pass_gives_the_same_output(family):
    transformer = load(CHECKPOINTS / family).transformer
    x, causal = transformer.embed([5, 9, 7, 5]), transformer.architecture.causal
    full, lean = (Trace(transformer.run(x, lean=flag), causal) for flag in (False, True))
    assert_allclose(lean.output, full.output, atol=1e-5)
    assert_allclose(lean.attentions, full.attentions, atol=1e-5)
