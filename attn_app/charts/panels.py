"""A grid of small weight matrices, for comparing them at a glance."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from attn_app.charts.base import Chart, NumberRows, Spec, exprs, layer, template, with_params
from attn_core.support.arrays import Array

SIDE, BAND = 86, 150


def panels(
    weights: Array, rows: Sequence[str], columns: Sequence[str], captions: Sequence[Sequence[str]]
) -> Chart:
    """Draw (rows, columns, n, m) weights as a grid of panels, each with a caption."""
    r, c, i, j = (index.ravel() for index in np.indices(weights.shape))
    first = (i == 0) & (j == 0)
    cells = {"r": r, "c": c, "i": i, "j": j, "weight": weights.ravel()}
    titles = {
        "r": r[first],
        "c": c[first],
        "row": np.array(rows)[r[first]],
        "column": np.array(columns)[c[first]],
        "caption": [caption for line in captions for caption in line],
    }

    def numbers() -> NumberRows:
        head = ["", "", "i", *(f"j = {key}" for key in range(weights.shape[3]))]
        return [head] + [
            [rows[a], columns[b], query, *weights[a, b, query].tolist()]
            for a, b, query in np.ndindex(weights.shape[:3])
        ]

    _, count, n, m = weights.shape
    spec = with_params(_template(), BAND * len(rows), across=count, n=n, m=m)
    return Chart(spec, {"cells": cells, "titles": titles}, numbers)


@cache
def _template() -> Spec:
    middle, top = "(datum.c + 0.5) * slot", f"datum.r * {BAND} + 40"
    x, y = f"{middle} + side * (datum.j / m - 0.5)", f"{top} + side * datum.i / n"
    return template(
        layer("cells")
        .mark_rect(
            cornerRadius=1.5,
            **exprs(x=x, x2=f"{x} + side / m - 1", y=y, y2=f"{y} + side / n - 1"),
            **exprs(fill="tone.weight", opacity="0.05 + 0.95 * pow(datum.weight, 0.75)"),
        )
        .encode(tooltip={"field": "weight", "type": "quantitative", "format": ".3f"}),
        layer("titles", "datum.c == 0").mark_text(
            align="left",
            x=0,
            fontSize=14,
            fontWeight=600,
            **exprs(y=f"{top} - 31", text="datum.row", fill="tone.ink"),
        ),
        layer("titles").mark_text(
            fontSize=12, **exprs(x=middle, y=f"{top} - 10", text="datum.column", fill="tone.muted")
        ),
        layer("titles").mark_text(
            fontSize=12,
            **exprs(x=middle, y=f"{top} + side + 10", text="datum.caption", fill="tone.ink"),
        ),
        slot="width / across",
        side=f"min({SIDE}, slot - 8)",
    )
