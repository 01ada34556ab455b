"""Lesson: how a real model tells what "it" and "bank" mean from their context."""

import numpy as np
import streamlit as st

from attn_app.charts import Series, animated, bars, heatmap, lines
from attn_app.inference.example_texts import BANKS, PAIRS
from attn_app.inference.recording import load_recording
from attn_app.ui.lesson import Lesson, chart_and_controls
from attn_core.demos.inspection import cosines, similarity_by_group
from attn_core.support.arrays import Array

page = Lesson("context")
t = page.t
saved = load_recording("context").outputs


def noun_weights(model: str, pair: int, layer: int, head: int) -> Array:
    """Return the weights from "it", by ending and by noun."""
    rows = []
    for key in (f"{model}-{pair}-{side}" for side in (0, 1)):
        places = [saved[f"{key}-tokens"].index(noun) for noun in PAIRS[pair][1]]
        rows.append(saved[key][layer, head, places])
    return np.array(rows)


def draw_endings(key: str, model: str, pair: int, layer: int, head: int) -> None:
    """Draw how the weights from "it" change with the sentence's ending."""
    _, nouns, endings = PAIRS[pair]
    labels = [f"{ending}:  it → {noun}" for ending in endings for noun in nouns]
    weights = noun_weights(model, pair, layer, head).ravel()
    chart = bars(labels, weights, tone=["weight", "muted", "muted", "weight"], largest=0.35)
    page.figure(key, chart, layer=layer, head=head)


@page.fragment
def pronouns() -> None:
    """Draw one head on a chosen pair of sentences, and its tally on all pairs."""
    view, side = chart_and_controls()
    with side, page.control_panel():
        pair = page.select(
            "pair", range(len(PAIRS)), widget="menu", label=lambda n: " / ".join(PAIRS[n][1])
        )
        layer, head = page.slider("layer", 0, 5, 5, 1), page.slider("head", 0, 11, 3, 1)
    sentence, _, endings = PAIRS[pair]
    with view:
        page.markdown(
            "pair",
            **{key: sentence.format(f"**{e}**") for key, e in zip("ab", endings, strict=True)},
        )
        draw_endings("bert", "distilbert", pair, layer, head)
        page.caption("picked")

    page.markdown("failures")
    weights = np.array(
        [noun_weights("distilbert", number, layer, head) for number in range(len(PAIRS))]
    )
    follows = (weights.argmax(axis=-1) == [0, 1]).all(axis=-1)
    view, side = chart_and_controls()
    with view:
        rows = [
            f"{'✓' if ok else '✗'} {' / '.join(p[1])}" for p, ok in zip(PAIRS, follows, strict=True)
        ]
        columns = [t("column", ending=e, noun=n) for e in "AB" for n in (1, 2)]
        chart = heatmap(weights.reshape(-1, 4), rows, columns, focus=pair)
        page.figure("pairs", chart, click_sets=("pair",), count=follows.sum(), total=len(PAIRS))
    with side:
        page.markdown("tally", count=follows.sum(), total=len(PAIRS))


if card := page.quiz(right="c"):
    with card:
        draw_endings("gpt", "distilgpt2", 0, layer=2, head=3)
        page.markdown("why")

page.markdown("bank")
senses = [sense for sense, sentences in enumerate(BANKS.values()) for _ in sentences]
same, other = similarity_by_group(saved["bank"], senses)
view, side = chart_and_controls()
names = [
    f"{t(f'sense.{sense}')} {n + 1}" for sense, texts in BANKS.items() for n in range(len(texts))
]
with side:
    sentences = (text.replace("bank", "**bank**") for texts in BANKS.values() for text in texts)
    st.caption("  \n".join(f"{name}: {text}" for name, text in zip(names, sentences, strict=True)))
    page.markdown("senses", same=same[-1], other=other[-1])
with view:
    frames = [heatmap(table, names, names, smallest=0.5) for table in cosines(saved["bank"])]
    page.figure("bank", animated(frames, "depth", t("slider"), 0, 1, start=-1))
    series = [
        Series(t("same"), range(7), same, "weight", "dots"),
        Series(t("other"), range(7), other, "other", "dashed"),
    ]
    page.figure("layers", lines(series, t("slider"), t("cosine"), height=240))

page.formula_and_code(cosines, similarity_by_group)
page.finish()
