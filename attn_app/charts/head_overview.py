"""Every head of every layer in one grid, on which a click picks a head."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from attn_app.charts.base import (
    Chart,
    NumberRows,
    Spec,
    exprs,
    layer,
    targets,
    template,
    with_params,
)
from attn_app.charts.raster import image_layer, shades_as_url
from attn_core.support.arrays import Array

THUMBNAIL = 40


class Mosaic(NamedTuple):
    """One image that holds a small picture of every head."""

    url: str
    layers: int
    heads: int

    @property
    def is_transposed(self) -> bool:
        """Whether layers run across and not down, which keeps a deep model on one screen."""
        return self.layers > 16


def mosaic(weights: Array) -> Mosaic:
    """Make a mosaic of (layers, heads, n, n) weights.

    Shrinking keeps each patch's largest weight, so that lines survive.
    """
    layers, heads, n, _ = weights.shape
    side = n * math.ceil(THUMBNAIL / n) if n <= THUMBNAIL else THUMBNAIL
    starts = np.arange(side) * n // side
    small = np.maximum.reduceat(np.maximum.reduceat(weights, starts, axis=2), starts, axis=3)
    gap = round(side / 16)
    framed = np.pad(0.07 + 0.93 * small**0.5, [(0, 0), (0, 0), (gap, gap), (gap, gap)])
    shape = Mosaic("", layers, heads)
    grid = framed.swapaxes(0, 1) if shape.is_transposed else framed
    return shape._replace(url=shades_as_url(np.hstack(np.hstack(grid))))  # type: ignore[call-overload]


def head_overview(
    picture: Mosaic, chosen: tuple[int, int], names: tuple[str, str], scores: dict[str, Array]
) -> Chart:
    """Draw a mosaic, on which a click picks (layer, head). `names` are those two words."""
    i, j = (index.ravel() for index in np.indices((picture.layers, picture.heads)))
    row, column = (j, i) if picture.is_transposed else (i, j)
    tips = [f"{names[0]} {a} · {names[1]} {b}" for a, b in zip(i, j, strict=True)]
    cells = {"i": i, "j": j, "row": row, "column": column, "tip": tips}
    down, across = names[::-1] if picture.is_transposed else names
    rows, columns = int(row.max()) + 1, int(column.max()) + 1
    sizes = {"rows": rows, "columns": columns, "layer": chosen[0], "head": chosen[1]}
    spec = with_params(_template(), 300, down=down, across=across, **sizes)

    def numbers() -> NumberRows:
        body = zip(
            i.tolist(), j.tolist(), *(s.ravel().tolist() for s in scores.values()), strict=True
        )
        return [[*names, *scores], *map(list, body)]

    return Chart(spec, {"cells": cells, "image": {"url": [picture.url]}}, numbers)


def head_grid(shares: Array, chosen: tuple[int, int], names: tuple[str, str], what: str) -> Chart:
    """Draw one share for every head of every layer. The largest is darkest."""
    tile = np.pad(np.ones((10, 10)), 1)
    shades = np.kron(0.05 + 0.95 * shares / shares.max(initial=1e-9), tile)
    chart = head_overview(
        Mosaic(shades_as_url(shades), *shares.shape), chosen, names, {what: shares}
    )
    cells = chart.data["cells"]
    cells["tip"] = [f"{tip}:  {s:.0%}" for tip, s in zip(cells["tip"], shares.flat, strict=True)]
    return chart


@cache
def _template() -> Spec:
    x, y = "34 + datum.column * cell", "34 + datum.row * cell"
    box, quiet = exprs(x=x, x2=f"{x} + cell", y=y, y2=f"{y} + cell"), exprs(fill="tone.muted")
    return template(
        image_layer("34", "34", "columns * cell", "rows * cell", smooth=True),
        layer("image").mark_text(
            y=7, fontSize=12, **quiet, **exprs(x="34 + columns * cell / 2", text="across")
        ),
        layer("image").mark_text(
            x=7, angle=270, fontSize=12, **quiet, **exprs(y="34 + rows * cell / 2", text="down")
        ),
        layer("cells", "datum.row == 0 && datum.column % every == 0").mark_text(
            y=25, fontSize=11, **quiet, **exprs(x=f"{x} + cell / 2", text="datum.column")
        ),
        layer("cells", "datum.column == 0").mark_text(
            x=25, fontSize=11, **quiet, **exprs(y=f"{y} + cell / 2", text="datum.row")
        ),
        layer(
            "cells", "(layer < 0 || datum.i == layer) && (head < 0 || datum.j == head)"
        ).mark_rect(
            filled=False, strokeWidth=2, cornerRadius=3, **box, **exprs(stroke="tone.query")
        ),
        targets("cells").mark_rect(opacity=0, cursor="pointer", **box).encode(tooltip="tip:N"),
        cell="clamp((width - 36) / columns, 1, 64)",
        every="cell < 16 ? 3 : 1",
        height="36 + rows * cell",
    )
