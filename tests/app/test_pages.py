"""Every page, in both languages, on ordinary and on awkward input."""

import csv
import io
import json
import re

import altair as alt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attn_app.ui import lesson, page_text
from attn_app.ui.figure import as_csv, as_html
from attn_app.ui.words import split_words
from attn_course.catalog import ASSIGNMENTS, PAGES
from attn_course.translation import LANGUAGES, PLACEHOLDER
from tests.support.pages import charts, printed, prose, sound, table, visit

JAPANESE = re.compile("[ぁ-んァ-ン一-龥]")
LESSONS = [name for name, page in PAGES.items() if page.section != "coursework"]
VALID_KINDS = set()


def controls_of(name):
    return [
        key.split(".")[1]
        for key in page_text.page_messages("en", name)
        if key.startswith("control.")
    ]


def assert_whole(app, name, lang):
    assert app.title[0].value == page_text.translator(lang, name)("title")
    assert not app.warning and "{{" not in prose(app) and app.query_params == {"lang": lang}
    figures = charts(app)
    assert figures or name == "glossary"
    for chart in figures.values():
        assert bool(JAPANESE.search(chart["alt"])) == (lang == "ja")
        kind = json.dumps([part["mark"]["type"] for part in chart["spec"]["layer"]])
        if kind not in VALID_KINDS:
            alt.LayerChart.validate(chart["spec"])
            VALID_KINDS.add(kind)


@pytest.mark.parametrize(
    ("name", "lang"),
    [(name, lang) for name in PAGES for lang in LANGUAGES if lang == "ja" or name not in LESSONS],
)
def test_a_page_runs_and_its_charts_are_valid_and_have_alt_text(name, lang):
    assert_whole(visit(name, lang), name, lang)


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_has_every_part(name, monkeypatch):
    app, picks = visit(name, answered=False), set()
    before, figure = set(charts(app)), lesson.figure
    monkeypatch.setattr(lesson, "figure", lambda *parts: picks.update(parts[-1]) or figure(*parts))
    sound(app.button(key="guess-b").click().run())
    assert set(charts(app)) > before > set(), "the experiment waits for a prediction"
    assert_whole(app, name, "en")

    widgets = (*app.selectbox, *app.slider, *app.pills)
    controls = {widget.key.removeprefix(f"{name}-").split("-")[0] for widget in widgets}
    assert picks <= controls, "whatever a click picks has an ordinary control too"
    code = app.code[-1].value
    assert "def " in code and ">>>" not in code and max(map(len, code.splitlines())) <= 80


def test_the_first_answer_stands():
    app = sound(visit("cost", answered=False).button(key="guess-b").click().run())
    sound(app.button(key="guess-c").click().run())
    assert app.session_state.predictions == {"cost": "b"}


@pytest.mark.parametrize("name", ["common", *PAGES])
def test_both_languages_have_the_same_keys_and_values(name):
    english, japanese = (page_text.page_messages(lang, name) for lang in LANGUAGES)
    assert english.keys() == japanese.keys()
    for key in english:
        found = [set(PLACEHOLDER.findall(text[key])) for text in (english, japanese)]
        assert found[0] == found[1], key


@pytest.mark.parametrize("name", PAGES)
def test_every_button_choice_and_slider_end_works(name):
    app = visit(name)
    options = [
        key.split(".")[1:]
        for key in page_text.page_messages("en", name)
        if key.startswith("option.")
    ]
    for control, option in options:
        assert not visit(name, "ja", **{control: option}).warning
    for switch in app.toggle:
        assert not visit(name, **{switch.key.split("-")[-2]: str(not switch.value).lower()}).warning
    for end in ("min", "max") if app.slider else ():
        query = {s.key.split("-")[-2]: f"{getattr(s, end):g}" for s in app.slider}
        assert not visit(name, **query).warning


@pytest.mark.parametrize("junk", ["nan", "-7000", "1e999", "1_2_3_4_5", "![](x)<b>", "9" * 5000])
def test_each_kind_of_control_rejects_junk_and_shows_its_default(junk):
    names = controls_of("softmax")  # both kinds of slider, a choice and a matrix
    app = visit("softmax", **dict.fromkeys(names, junk))
    assert all(f"`{name}`" in app.warning[0].value for name in names) and junk not in prose(app)
    assert charts(app) == charts(visit("softmax"))
    warning = visit("explorer", model="distilgpt2", off=junk, words=junk).warning[0].value
    assert "`off`" in warning and "`words`" in warning


@pytest.mark.parametrize("name", [name for name in PAGES if name != "glossary"])
def test_a_mangled_link_says_so(name):
    junk = "![](x)<b>"
    query = {control: junk for control in controls_of(name) if control not in ("text", "name")}
    app = visit(name, unknown="x", **query)
    assert "cannot use" in app.warning[0].value and junk not in prose(app)


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_every_assignment_is_described(assignment):
    assert not visit("exercises", "ja", assignment=assignment).warning


def test_an_unknown_language_falls_back_and_a_regional_one_is_understood():
    assert visit("masks", "xx").title[0].value == "Masks"
    assert visit("masks", "ja-JP").title[0].value == "マスク"


def test_a_link_reproduces_the_view_in_the_other_language():
    app = visit("masks")
    app.text_input[0].set_value("one two one").run()
    app.pills(key="masks-mask-en").set_value("both").run()
    query = dict(app.query_params)
    assert query == {"lang": "en", "mask": "both", "text": "one two one"}
    other = visit("masks", **query | {"lang": "ja"})
    assert charts(other)["weights"]["cells"] == charts(app)["weights"]["cells"]
    sound(app.button(key="reset-mask").click().run())
    assert app.query_params == {"lang": "en"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("the the the", ["the"] * 3),
        ("👨‍👩‍👧 🇯🇵", ["👨‍👩‍👧", "🇯🇵"]),
        ("猫はサカナが好き", ["猫", "は", "サカナ", "が", "好", "き"]),
        ("<b>evil</b>", ["<", "b", ">", "evil", "<", "/", "b", ">"]),
        ("![evil](x)", ["!", "[", "evil", "]", "(", "x", ")"]),
        ("evil" * 50, ["evil" * 50]),
    ],
)
def test_awkward_text_stays_text(text, words):
    app = visit("masks", text=text)
    chart = charts(app)["weights"]
    assert chart["cells"]["column"][: len(words)] == words
    assert table(chart).shape == (len(words), len(words))
    assert "evil" not in prose(app) + json.dumps([c["spec"] for c in charts(app).values()])


@pytest.mark.parametrize(
    ("text", "says"), [("", "no words"), (" \u200b", "no words"), ("a " * 11, "first 10")]
)
def test_too_little_or_too_much_text_is_explained(text, says):
    assert says in visit("masks", text=text).info[0].value


@settings(max_examples=15)
@given(st.text(max_size=30), st.sampled_from(["none", "both", "own"]))
def test_any_text_gives_rows_that_add_up_to_one(text, mask):
    weights = table(charts(visit("masks", text=text, mask=mask))["weights"])
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=0.005 * len(weights))


@given(st.text())
def test_splitting_loses_no_letter(text):
    letters = [c for c in text if c.isascii() and c.isalnum()]
    assert [c for c in "".join(split_words(text)) if c.isascii() and c.isalnum()] == letters


def test_a_fully_blocked_row_is_zeros_and_is_explained():
    app = visit("masks", mask="own", text="a b", own="0_0_1_1")
    assert table(charts(app)["weights"])[0].tolist() == [0, 0]
    assert "every key blocked" in app.info[0].value


@pytest.mark.parametrize("cell", ["99", "-99", "0"])
def test_extreme_matrices_give_finite_charts(cell):
    six = "_".join([cell] * 6)
    for app in (
        visit("qkv", X="_".join([cell] * 9), W_Q=six, W_K=six, W_V=six),
        visit("four-steps", Q=six, K=six, V=six, step="softmax"),
    ):
        assert not app.warning
        assert table(charts(app)["weights"]).tolist() == [[0.33] * 3] * 3
        json.dumps(charts(app), allow_nan=False)


def test_numbers_keep_a_visitors_text_as_text():
    rows = [["", "=cmd()", "<img>"], ["猫", -1.5, 2]]
    assert "<img>" not in as_html(rows, '"><img>')
    read = list(csv.reader(io.StringIO(as_csv(rows).decode("utf-8-sig"))))
    assert read == [["", "'=cmd()", "<img>"], ["猫", "-1.5", "2"]]


def test_the_overflow_is_printed_as_nan_and_draws_no_bar():
    naive = charts(visit("softmax"))["naive_softmax"]
    assert printed(naive) == ["NaN"] * 4 and naive["bars"]["end"] == [0] * 4
