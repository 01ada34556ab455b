"""attn_core against PyTorch's values, the worked examples, plain loops and its own promises."""

import itertools
import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

import attn_core as core
from attn_core import probabilities
from attn_core.demos import arithmetic, cost, examples, mistakes, recurrence, scaling

pytestmark = pytest.mark.filterwarnings("error")
DATA = Path(__file__).parents[1] / "data"
TORCH = dict(np.load(DATA / "torch.npz"))
WORKED = json.loads((DATA / "worked-examples.json").read_text())
attention = core.scaled_dot_product_attention
sizes, seeds = st.integers(1, 5), st.integers(0, 2**31)


def torch(names):
    return [TORCH[name] for name in names.split()]


def as_printed(actual, expected):
    assert_allclose(actual, expected, atol=6e-7, rtol=0)


@pytest.mark.parametrize("axis", range(3))
def test_softmax_matches_torch(axis):
    assert_allclose(core.softmax(TORCH["x"], axis), TORCH[f"softmax_{axis}"], rtol=1e-12)


def test_entropy_and_jacobian_match_torch():
    assert_allclose(core.attention_entropy(TORCH["softmax_2"]), TORCH["entropy"], atol=1e-12)
    weights = core.softmax(TORCH["Q"][0, 0, 0])
    assert_allclose(probabilities.softmax_jacobian(weights), TORCH["softmax_jacobian"])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain", {}),
        ("with_bias", {"mask": TORCH["bias"]}),
        ("with_allowed", {"mask": TORCH["allowed"]}),
        ("with_scale", {"scale": 0.3}),
        ("causal_top_left", {"mask": core.causal_mask(4, 6, offset=0)}),
    ],
)
def test_attention_and_its_trace_match_torch(name, options):
    assert_allclose(attention(*torch("Q K V"), **options)[0], TORCH[name], atol=1e-12)
    trace = core.attention_trace(*torch("Q K V"), **options)
    assert_allclose(core.softmax(trace.masked) @ trace.V, TORCH[name], atol=1e-12)


def test_self_attention_matches_torch():
    assert_allclose(core.self_attention(*torch("X W_Q W_K W_V"))[0], TORCH["self"])


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("rnn", "X rnn_W_x rnn_W_h"),
        ("lstm", "X lstm_W_x lstm_W_h lstm_bias"),
        ("attention", "X W_Q W_K W_V"),
    ],
)
def test_gradient_flow_matches_autograd(name, inputs):
    jacobians = getattr(recurrence, f"{name}_jacobians")(*torch(inputs))
    assert_allclose(jacobians, TORCH[name], atol=1e-12)


def test_worked_projections():
    output, weights = core.self_attention(*examples.random_projections()[1:])
    as_printed(weights, WORKED["projections"]["weights"])
    as_printed(output, WORKED["projections"]["output"])


@pytest.mark.parametrize(("row", "kind"), [(0, "unscaled"), (1, "scaled")])
def test_worked_scaling_and_entropy(row, kind):
    grid = scaling.weights_by_width([4, 16, 64, 256, 1024])[row]
    as_printed(grid.max(-1), list(WORKED["scaling_grid"][f"row_maxima_{kind}"].values()))
    entropy = core.attention_entropy(scaling.weights_by_width([4, 64, 256])[row]).mean(-1)
    as_printed(entropy, list(WORKED["entropy"][f"mean_{kind}"].values()))


def test_worked_sentence():
    as_printed(attention(*examples.cat_on_mat(1)[2:])[1], WORKED["hand_set_sentence"]["weights"])
    strong = attention(*examples.cat_on_mat(10)[2:])[1]
    assert strong[[1, 2, 3], [2, 1, 5]].round(2).tolist() == [0.64, 0.41, 0.83]


def test_worked_causal_mask():
    worked = WORKED["causal_mask"]
    vectors = examples.random_words(worked["tokens"])[2:]
    as_printed(attention(*vectors)[1], worked["weights_unmasked"])
    as_printed(attention(*vectors, core.causal_mask(5))[1], worked["weights_causal"])


@given(st.sampled_from([32, 64]), st.data())
def test_softmax_holds_at_any_finite_magnitude(width, data):
    finite = st.floats(allow_nan=False, allow_infinity=False, width=width)
    x = data.draw(arrays(f"float{width}", array_shapes(), elements=finite))
    p = core.softmax(x)
    assert p.dtype == x.dtype
    assert_allclose(p.sum(-1), 1, rtol=1e-5)
    assert_array_equal(np.take_along_axis(p, x.argmax(-1)[..., None], -1)[..., 0], p.max(-1))
    entropy = core.attention_entropy(p)
    assert np.all((entropy >= 0) & (entropy <= math.log(x.shape[-1]) + 1e-5))


@given(sizes, sizes, sizes, seeds)
def test_masked_attention_matches_a_plain_loop(n, m, d_k, seed):
    rng = np.random.default_rng(seed)
    Q, K, V = rng.normal(size=(n, d_k)), rng.normal(size=(m, d_k)), rng.normal(size=(m, 2))
    allowed = rng.random((n, m)) < 0.6
    expected = np.zeros((n, 2))
    for i in range(n):
        e = {j: math.exp(sum(Q[i] * K[j]) / d_k**0.5) for j in range(m) if allowed[i, j]}
        for j in e:
            expected[i] += e[j] / sum(e.values()) * V[j]
    for mask in (allowed, np.where(allowed, 0, -np.inf)):
        assert_allclose(attention(Q, K, V, mask)[0], expected, atol=1e-12)


@given(sizes, sizes, st.integers(-6, 6))
def test_masks_match_their_definitions(n, m, offset):
    causal, padding = core.causal_mask(n, m, offset=offset), core.padding_mask(range(m + 1), m)
    assert padding.shape == (m + 1, 1, m)
    for i, j in itertools.product(range(n), range(m)):
        assert causal[i, j] == (0 if j <= i + offset else -np.inf)
        assert padding[min(i, m), 0, j] == (0 if j < i else -np.inf)


@given(sizes, seeds)
def test_unmasked_self_attention_ignores_order(n, seed):
    rng = np.random.default_rng(seed)
    X, W, order = rng.normal(size=(n, 3)), rng.normal(size=(3, 3, 2)), rng.permutation(n)
    assert_allclose(core.self_attention(X[order], *W)[0], core.self_attention(X, *W)[0][order])


def test_float32_stays_and_arguments_are_left_alone():
    X = np.ones((2, 2), np.float32)
    X.flags.writeable = False
    results = [
        core.softmax(X),
        core.attention_entropy(X),
        core.masked_softmax(X, core.causal_mask(2)),
        *attention(X, X, X, core.causal_mask(2), scale=np.sqrt(2)),
        *core.self_attention(X, X, X, X, X > 0),
    ]
    assert {result.dtype.name for result in results} == {"float32"}


def test_edges():
    assert_array_equal(core.softmax([-np.inf, -np.inf]), [0, 0])
    assert_allclose(core.softmax(np.array([0, 255], np.uint8)), [0, 1], atol=1e-100)
    assert_array_equal(core.masked_softmax([1, np.inf, np.nan], [True, False, False]), [1, 0, 0])
    assert_array_equal(attention([[1]], np.zeros((0, 1)), np.zeros((0, 2)))[0], [[0, 0]])
    assert np.isnan(core.softmax([np.nan, 1])).all()


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (attention, [(2, 3), (4, 5), (4, 6)]),
        (attention, [(2, 3), (4, 3), (5, 6)]),
        (attention, [(3,), (4, 3), (4, 6)]),
        (attention, [(7, 2, 3), (8, 4, 3), (8, 4, 6)]),
        (core.masked_softmax, [(2, 3), (3, 2)]),
        (core.masked_softmax, [(1, 3), (3, 3)]),
        (core.self_attention, [(2, 3), (4, 5), (4, 5), (4, 5)]),
        (core.softmax, [()]),
    ],
)
def test_a_wrong_shape_is_quoted(function, shapes):
    with pytest.raises(ValueError) as error:
        function(*map(np.zeros, shapes))
    assert all(str(shape) in str(error.value) for shape in shapes)


@pytest.mark.parametrize("lengths", [[-1], [4], [1.5], [np.nan]])
def test_impossible_lengths_are_refused(lengths):
    with pytest.raises(ValueError, match="from 0 to n = 3"):
        core.padding_mask(lengths, 3)


def test_dice_match_counting():
    sums = [sum(roll) for roll in itertools.product(range(1, 7), repeat=3)]
    dice = scaling.dice_sum(3)
    assert_allclose(dice.probabilities, np.bincount(sums)[3:] / 216)
    assert dice.deviation == pytest.approx(np.std(sums))


def test_cost_figures():
    pairs = [cost.weight_bytes(n, precision=1) / 1e6 for n in (512, 2048, 8192)]
    assert [float(f"{p:.2g}") for p in pairs] == [0.26, 4.2, 67]
    assert cost.weight_bytes(5, 2, 3, 7) == np.zeros((7, 3, 2, 5, 5), np.float32).nbytes
    short, long = cost.operation_counts(100, 64), cost.operation_counts(400, 64)
    assert [long[step] / short[step] for step in short] == [4, 16, 16, 16]


def test_each_wrong_mask_gives_its_known_result():
    scores, mask = np.zeros(2), np.array([0, -np.inf])
    results = [wrong(scores, mask) for wrong in mistakes.WRONG_MASKS.values()]
    assert_allclose(results, [[0.5, 0.5], [0.731, 0.269], [0.5, 0]], atol=1e-3)


@given(st.floats(0, 3), st.floats(0, 360))
def test_dot_product_is_lengths_times_cosine(length, degrees):
    dot, _ = arithmetic.dot_product([2, 0], arithmetic.polar(length, degrees))
    assert dot == pytest.approx(2 * length * math.cos(math.radians(degrees)))


def test_importing_needs_only_numpy():
    code = (
        "import sys, numpy; before = set(sys.modules); import attn_core;"
        "print({m.split('.')[0] for m in set(sys.modules) - before}"
        " - sys.stdlib_module_names - {'numpy'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'attn_core'}\n"
