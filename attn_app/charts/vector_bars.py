"""A few vectors as rows of bars, to compare them term by term."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from attn_app.charts.base import (
    Chart,
    Spec,
    exprs,
    format_number,
    labelled_rows,
    layer,
    segment,
    template,
    with_params,
)
from attn_core.support.arrays import Array

STRIP = 62


def vector_bars(rows: Array, names: Sequence[str], tones: Sequence[str]) -> Chart:
    """Draw vectors of one length, each as a row of bars on a scale of its own."""
    i, j = (index.ravel() for index in np.indices(rows.shape))
    sizes = np.abs(rows).max(axis=1, keepdims=True)
    table: dict[str, Any] = {"i": i, "j": j, "size": (rows / np.where(sizes, sizes, 1)).ravel()}
    table |= {"tone": np.array(tones)[i], "name": np.array(names)[i]}
    table["tip"] = [
        f"[{b}]  {format_number(value)}" for b, value in zip(j, rows.ravel().tolist(), strict=True)
    ]
    spec = with_params(_template(), STRIP * len(rows), d=rows.shape[1])
    return Chart(spec, {"bars": table}, labelled_rows(names, range(rows.shape[1]), rows.T))


@cache
def _template() -> Spec:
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
            **exprs(y=f"{zero} - 31", text="datum.name", fill="tone[datum.tone]"),
        ),
        layer("bars")
        .mark_rect(
            **exprs(
                x=x,
                x2=f"{x} + 0.8 * width / d",
                y=zero,
                y2=f"{zero} - 22 * datum.size",
                fill="tone[datum.tone]",
            )
        )
        .encode(tooltip="tip:N"),
    )
