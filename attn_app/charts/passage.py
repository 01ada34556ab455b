"""One query's weights on running text of any length, and its q·k term by term."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from attn_app.charts.base import Chart, Spec, at, fill, layer, number, pick, segment, template
from attn_app.charts.heatmap import LINE_EMS, TEXT_ON_SHADE, wrap
from attn_core.support.arrays import Array

STRIP = 62


def passage(weights: Array, words: Sequence[str], focus: int, relative: bool = False) -> Chart:
    """`weights` is the row of word `focus`. A click picks another word.

    If `relative`, the largest weight is fully shaded.
    """
    line, start, width = wrap(words)
    table = {"i": np.arange(len(words)), "line": line, "start": start, "ems": width}
    table |= {"word": list(words), "shade": (weights / (weights.max() if relative else 1)) ** 0.75}
    table["tip"] = [f"{word}:  {weight:.3f}" for word, weight in zip(words, weights, strict=True)]
    spec = fill(_passage_template(), 100, focus=focus, lines=int(line[-1]) + 1)
    body = [[word, weight] for word, weight in zip(words, weights.tolist(), strict=True)]
    return Chart(spec, {"words": table}, lambda: [["", words[focus]], *body])


@cache
def _passage_template() -> Spec:
    top = "2 + datum.line * 1.9 * font"
    box = at(
        x="2 + datum.start * font",
        x2="2 + (datum.start + datum.ems) * font",
        y=top,
        y2=f"{top} + 1.65 * font",
    )
    return template(
        layer("words").mark_rect(
            cornerRadius=5, **box, **at(fill="tone.weight", opacity="datum.shade")
        ),
        layer("words", "datum.i == focus").mark_rect(
            cornerRadius=5, filled=False, strokeWidth=2, **box, **at(stroke="tone.query")
        ),
        layer("words").mark_text(
            **at(x="2 + (datum.start + datum.ems / 2) * font", y=f"{top} + 0.85 * font"),
            **at(text="datum.word", fontSize="font", limit="10.6 * font", fill=TEXT_ON_SHADE),
        ),
        layer("words")
        .mark_rect(opacity=0, cursor="pointer", **box)
        .encode(tooltip="tip:N")
        .add_params(pick()),
        font=f"min(18, (width - 4) / {LINE_EMS})",
        height="lines * 1.9 * font + 2",
    )


def strips(rows: Array, names: Sequence[str], tones: Sequence[str]) -> Chart:
    """Vectors of one length, each as a row of bars on a scale of its own."""
    i, j = (index.ravel() for index in np.indices(rows.shape))
    sizes = np.abs(rows).max(axis=1, keepdims=True)
    table: dict[str, Any] = {"i": i, "j": j, "size": (rows / np.where(sizes, sizes, 1)).ravel()}
    table |= {"tone": np.array(tones)[i], "name": np.array(names)[i]}
    table["tip"] = [
        f"[{b}]  {number(value)}" for b, value in zip(j, rows.ravel().tolist(), strict=True)
    ]
    spec = fill(_strips_template(), STRIP * len(rows), d=rows.shape[1])
    body = [[place, *column] for place, column in enumerate(rows.T.tolist())]
    return Chart(spec, {"bars": table}, lambda: [["", *names], *body])


@cache
def _strips_template() -> Spec:
    zero, x, first = (
        f"(datum.i + 1) * {STRIP} - 24",
        "datum.j * width / d",
        layer("bars", "datum.j == 0"),
    )
    return template(
        segment(first, "0", zero, "width", zero, stroke="tone.muted", opacity="0.4"),
        first.mark_text(
            align="left",
            x=0,
            fontSize=13,
            fontWeight=600,
            **at(y=f"{zero} - 31", text="datum.name", fill="tone[datum.tone]"),
        ),
        layer("bars")
        .mark_rect(
            **at(
                x=x,
                x2=f"{x} + 0.8 * width / d",
                y=zero,
                y2=f"{zero} - 22 * datum.size",
                fill="tone[datum.tone]",
            )
        )
        .encode(tooltip="tip:N"),
    )
