"""Lesson: why attention has several heads, and how they are split and merged."""

import numpy as np
import streamlit as st

from attn_app.charts import heatmap, panels, percent_bars
from attn_app.ui.lesson import Lesson, chart_and_controls
from attn_core import merge_heads, multi_head_attention, split_heads
from attn_core.attention import project
from attn_core.demos import experiments
from attn_core.demos.cost import cache_bytes

WORDS, D_MODEL = ["The", "cat", "sat", "on", "mats"], 8
page = Lesson("heads")
t = page.t
two_neighbours = st.cache_resource(max_entries=2, show_spinner=False)(experiments.two_neighbours)

both, two_miss = two_neighbours(2)
for column, key, weights in zip(st.columns(2), ("left", "right"), both, strict=True):
    with column:
        page.figure(key, page.attention_heatmap(weights, WORDS, focus=2))
page.markdown("task")

if card := page.quiz(right="b"):
    single, one_miss = two_neighbours(1)
    with card:
        left, right = st.columns(2)
        with left:
            page.figure("single", page.attention_heatmap(single[0], WORDS, focus=2))
        with right:
            page.figure("miss", percent_bars([t("one"), t("two")], [one_miss, two_miss]))
            page.markdown("why", miss=one_miss)

page.markdown("steps")


@page.fragment
def steps() -> None:
    """Draw the four stages of multi-head attention, for a chosen number of heads."""
    view, side = chart_and_controls()
    with side, page.control_panel():
        n_heads = page.select("heads", [1, 2, 4], 2, resets=["shared"])
        key_heads = page.select("shared", [h for h in (1, 2, 4) if h <= n_heads], n_heads)
    X, W_Q, W_K, W_V, W_O = experiments.random_heads(len(WORDS), D_MODEL, n_heads, key_heads)
    output, weights = multi_head_attention(X, W_Q, W_K, W_V, W_O, n_heads)
    d_k, numbers = D_MODEL // n_heads, range(n_heads)
    with view:
        owners = [f"{head}:{feature}" for head in numbers for feature in range(d_k)]
        page.figure(
            "split",
            heatmap(project(X, W_Q), WORDS, owners, tone="query", every=d_k),
            heads=n_heads,
            d_k=d_k,
        )
        captions = [[t("keys_of", number=head * key_heads // n_heads) for head in numbers]]
        page.figure(
            "attend", panels(weights[None], [""], [t("head", number=h) for h in numbers], captions)
        )
        merged = multi_head_attention(X, W_Q, W_K, W_V, np.eye(D_MODEL), n_heads)[0]
        page.figure("merge", heatmap(merged, WORDS, owners, tone="value", every=d_k))
        page.figure(
            "project", heatmap(output, WORDS, [str(f) for f in range(D_MODEL)], tone="value")
        )
    with side:
        page.markdown(
            "sharing", share=cache_bytes(1, 1, key_heads, d_k) / cache_bytes(1, 1, n_heads, d_k)
        )
        page.caption("random")


page.formula_and_code(split_heads, merge_heads, multi_head_attention)
page.finish()
