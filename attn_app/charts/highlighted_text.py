"""One query's weights as shading on running text of any length."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from attn_app.charts.base import (
    Chart,
    Spec,
    exprs,
    labelled_rows,
    layer,
    targets,
    template,
    with_params,
)
from attn_app.charts.heatmap import LINE_EMS, TEXT_ON_SHADE, wrap
from attn_core.support.arrays import Array


def highlighted_text(
    weights: Array, words: Sequence[str], focus: int, relative: bool = False
) -> Chart:
    """Shade words by `weights`, the row of word `focus`. A click picks another word.

    If `relative`, the largest weight is fully shaded.
    """
    line, start, width = wrap(words)
    table = {"i": np.arange(len(words)), "line": line, "start": start, "ems": width}
    table |= {"word": list(words), "shade": (weights / (weights.max() if relative else 1)) ** 0.75}
    table["tip"] = [f"{word}:  {weight:.3f}" for word, weight in zip(words, weights, strict=True)]
    spec = with_params(_template(), 100, focus=focus, lines=int(line[-1]) + 1)
    return Chart(spec, {"words": table}, labelled_rows([words[focus]], words, weights))


@cache
def _template() -> Spec:
    top = "2 + datum.line * 1.9 * font"
    box = exprs(
        x="2 + datum.start * font",
        x2="2 + (datum.start + datum.ems) * font",
        y=top,
        y2=f"{top} + 1.65 * font",
    )
    return template(
        layer("words").mark_rect(
            cornerRadius=5, **box, **exprs(fill="tone.weight", opacity="datum.shade")
        ),
        layer("words", "datum.i == focus").mark_rect(
            cornerRadius=5, filled=False, strokeWidth=2, **box, **exprs(stroke="tone.query")
        ),
        layer("words").mark_text(
            **exprs(x="2 + (datum.start + datum.ems / 2) * font", y=f"{top} + 0.85 * font"),
            **exprs(text="datum.word", fontSize="font", limit="10.6 * font", fill=TEXT_ON_SHADE),
        ),
        targets("words").mark_rect(opacity=0, cursor="pointer", **box).encode(tooltip="tip:N"),
        font=f"min(18, (width - 4) / {LINE_EMS})",
        height="lines * 1.9 * font + 2",
    )
