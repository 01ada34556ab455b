"""What a page prints stays true wherever its controls are."""

import re
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from attn_app.charts.base import format_number, format_whole
from attn_app.inference import work_queue
from attn_app.ui.page_text import translator
from attn_app.ui.worked_arithmetic import RESULTS, cell_arithmetic
from attn_core import attention_trace
from attn_core.demos import examples, measure, scaling
from attn_course.translation import LANGUAGES
from tests.support.pages import charts, curve, printed, prose, table, visit, without_errors

TYPED = st.one_of(st.decimals(-3, 3, places=1), st.decimals(-99, 99, places=4))
MATRICES = st.lists(TYPED, min_size=18, max_size=18)


def pencil(side):
    """Work out one side of a printed equation, in decimal arithmetic."""
    code = re.sub(r":[a-z]+\[|\]", "", side).translate(str.maketrans("×÷−", "*/-"))
    code = re.sub(r"[\d.]+", r"D('\g<0>')", code).replace("√D", "root")
    return eval(code, {"D": Decimal, "exp": Decimal.exp, "root": lambda n: Decimal(n).sqrt()})


def assert_a_pencil_agrees(line):
    """Sides joined by = are equal, and every side rounds to the result."""
    parts = re.split(" ([=≈]) ", line.strip("*"))
    values, signs = [pencil(side) for side in parts[::2]], parts[1::2]
    assert signs, line
    for left, sign, right in zip(values, signs, values[1:], strict=False):
        assert (left == right) == (sign == "="), line
        assert abs(left - values[-1]) <= Decimal("0.0050001"), line
    return values[-1]


def test_the_pencil_catches_a_false_line():
    for line in ("0.5 × 3 + 0.25 × 0 + 0.25 × (−2) = 1.01", "0.5 × 3 + 0.25 × (−2) ≈ 1.01"):
        with pytest.raises(AssertionError):
            assert_a_pencil_agrees(line)


@given(MATRICES, st.integers(0, 2), st.integers(0, 1))
def test_a_pencil_reproduces_every_line_and_typed_numbers_are_whole(numbers, i, j):
    typed = np.reshape(numbers, (3, 3, 2))
    trace = attention_trace(*typed.astype(float))
    for step, field in RESULTS.items():
        result = assert_a_pencil_agrees(cell_arithmetic(trace, step, i, j))
        assert float(result) == pytest.approx(getattr(trace, field)[i, j], abs=0.00501)
    lines = cell_arithmetic(trace, "score", i, j) + cell_arithmetic(trace, "sum", i, j)
    for colour, row in {
        "orange": typed[0, i],
        "blue": typed[1, j],
        "green": typed[2, :, j],
    }.items():
        assert [*map(pencil, re.findall(rf":{colour}\[(.*?)\]", lines))] == row.tolist()


@given(st.integers(1, 20), st.sampled_from(list(RESULTS)), st.integers(0, 5), st.integers(0, 1))
def test_a_pencil_reproduces_the_lines_of_random_vectors(strength, step, i, j):
    trace = attention_trace(*examples.cat_on_mat(strength)[2:])
    assert_a_pencil_agrees(cell_arithmetic(trace, step, i, j))


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_pencil_reproduces_the_dice(lang):
    one = scaling.dice_sum(1).deviation
    for count in range(1, 37):
        many = scaling.dice_sum(count)
        values = {"one": one, "count": count, "deviation": many.deviation, "span": many.span}
        text = translator(lang, "scaling")("spread", **values)
        assert_a_pencil_agrees(re.search(r"[\d.]+ × √.*≈ [\d.]+", text)[0])


@given(TYPED, st.integers(-20, 20))
def test_a_typed_score_is_labelled_whole(score, steps):
    assert pencil(format_whole(float(score) + 50 * steps)) == score + 50 * steps


@given(st.floats(-9e4, 9e4))
def test_a_cell_is_right_to_its_last_digit(value):
    shown = pencil(format_number(value))
    assert abs(float(shown) - value) <= 0.5001 * 10.0 ** shown.as_tuple().exponent
    assert shown or "." in format_number(value) or abs(value) < 1e-9


def test_softmax_labels_scores_whole_and_its_bars_add_up_to_one():
    shown = charts(visit("softmax", scores="0.5_1.125_-1_0", add="100"))
    assert printed(shown["scores"]) == ["100.5", "101.125", "99", "100"]
    np.testing.assert_allclose(np.reshape(shown["weights"]["bars"]["end"], (-1, 5)).sum(axis=1), 1)


@pytest.mark.parametrize(("lang", "reader"), [("en", 2), ("ja", 7), ("en", 10)])
def test_the_library_describes_the_chosen_reader(lang, reader):
    app = visit("library", lang, reader=str(reader))
    chart = charts(app)["readers"]
    words, row = chart["cells"]["column"][:11], table(chart)[reader]
    line = next(m.value for m in app.markdown if re.search(r"[“「]\*\*", m.value))
    named = re.findall(r"\*\*([a-z]+)\*\* (?:が )?(\d+)%", line)
    assert re.search(r"\*\*(.*?)\*\*", line)[1] == words[reader]
    assert named == [(words[j], f"{100 * row[j]:.0f}") for j in np.argsort(-row)[: len(named)]]
    assert named


@pytest.mark.parametrize(
    ("name", "claim", "moved"),
    [
        ("qkv", "favours the key of", {"W_Q": "2_0_0_2_0_0"}),
        ("masks", "of its weight to the future", {"text": "cat"}),
        ("images", "One eye finds the other", {"row": "0"}),
    ],
)
def test_a_claim_about_the_first_view_goes_with_it(name, claim, moved):
    assert claim in prose(visit(name)) and claim not in prose(visit(name, **moved))


def test_the_block_states_the_size_that_it_draws():
    app = visit("block", residual="false")
    stated = float(re.search(r"goes from \S+ to \*\*(.*?)\*\*", prose(app))[1])
    assert stated == pytest.approx(curve(charts(app)["size"], "Your block")[-1], rel=0.01)


@pytest.mark.parametrize(("power", "says"), [(2.1, "2.1, close to"), (4.1, "4.1, which does not")])
def test_flash_judges_the_slope_that_it_measured(power, says, monkeypatch):
    monkeypatch.setattr(measure, "time_attention", lambda n, **_: n**power / 1e9)
    monkeypatch.setattr(measure, "peak_bytes", lambda n, **_: n * n)
    work_queue.forget("flash")
    app = without_errors(visit("flash").button(key="measure").click().run())
    work_queue.forget("flash")
    assert says in prose(app)


@pytest.mark.parametrize(("cache", "line"), [("true", "With the cache"), ("false", "Without")])
def test_the_cache_lesson_fills_as_many_cells_as_it_counts(cache, line):
    shown = charts(visit("kv-cache", cache=cache))
    filled = (~np.reshape(shown["work"]["cells"]["blocked"], (7, -1))).sum(axis=1)
    assert filled.tolist() == curve(shown["scored"], line)[:7].tolist()


@pytest.mark.parametrize(
    ("text", "term"),
    [
        *((text, "softmax") for text in ("そふと", "ｓｏｆｔｍａｘ", "ｿﾌﾄ")),
        ("ないせき", "dot product"),
        ("エンコーダー", "encoder"),
        ("Self attention", "self-attention"),
    ],
)
def test_the_glossary_finds_a_term_however_it_is_typed(text, term):
    found = prose(visit("glossary", "ja", text=text))
    assert f"| **{term}** |" in found and "**residue**" not in found


@pytest.mark.parametrize("query", [{}, {"words": "true"}, {"layer": "2", "head": "5"}])
def test_the_explorer_opens_an_own_text_on_words(minilm, query):
    app = visit("explorer", text="Dogs chase cats.", **query)
    chosen = {
        box.label: box.options[box.index].split(". ")[1].lower() for box in app.selectbox[-2:]
    }
    assert chosen["Query"] == "cats" and chosen["Key"] in ("dogs", "chase", "cats")
