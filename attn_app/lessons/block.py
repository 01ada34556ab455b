"""Lesson: what the residual path, the norm and the feed-forward network do in a deep stack."""

import streamlit as st

from attn_app.charts import Series, block_diagram, heatmap, lines
from attn_app.ui.lesson import Lesson, chart_and_controls
from attn_core import block
from attn_core.demos import depth

DEPTH, TOKENS = 16, list("ABCDEF")
page = Lesson("block")
t = page.t
deep_stack = st.cache_resource(max_entries=80, show_spinner=False)(depth.deep_stack)
depths = range(DEPTH + 1)

view, side = chart_and_controls()
with side, page.control_panel():
    parts = {part: page.toggle(part, part != "norm") for part in ("residual", "norm", "feed")}
    seed = page.slider("seed", 0, 9, 0, 1)
whole, yours = (
    deep_stack(DEPTH, True, True, True, seed),
    deep_stack(DEPTH, parts["residual"], parts["norm"], parts["feed"], seed),
)


def against_whole_block(field: str, other: depth.Depths, name: str) -> list[Series]:
    """Return one statistic by depth, for the whole block and for another."""
    return [
        Series(t("whole"), depths, getattr(whole, field), "muted", "dashed"),
        Series(t(name), depths, getattr(other, field), "weight", "dots"),
    ]


with view:
    page.figure("diagram", block_diagram(**parts))
    page.figure(
        "size",
        lines(
            against_whole_block("size", yours, "yours"), t("depth"), t("size"), log="y", height=260
        ),
    )
with side:
    page.markdown("parts", first=f"{yours.size[0]:.2g}", last=f"{yours.size[-1]:.3g}")
    page.caption("random")

if card := page.quiz(right="c"):
    bare = deep_stack(DEPTH, False, True, True, seed)
    with card:
        page.figure(
            "collapse",
            lines(
                against_whole_block("likeness", bare, "no_residual"),
                t("depth"),
                t("likeness"),
                height=260,
            ),
        )
        page.markdown("why", likeness=bare.likeness[3], kept=whole.likeness[3])

page.markdown("apart")
left, right = st.columns(2)
with left:
    page.figure(
        "likeness",
        lines(
            against_whole_block("likeness", yours, "yours"), t("depth"), t("likeness"), height=260
        ),
    )
with right:
    page.figure("pairs", heatmap(yours.tables[4], TOKENS, TOKENS, largest=1))
page.markdown("try")

page.formula_and_code(block.post_norm_block, block.feed_forward, block.layer_norm)
page.finish()
