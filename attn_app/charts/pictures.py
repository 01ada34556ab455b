"""Many cells as one image: a browser draws it a hundred times sooner than rectangles."""

import base64
import io
import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from attn_app.charts.base import Chart, Spec, Table, at, fill, layer, pick, template
from attn_core.support.arrays import Array

VIOLET = (141, 104, 240)  # between the two themes' colours, since an image cannot follow them
THUMBNAIL = 40


class Mosaic(NamedTuple):
    url: str
    layers: int
    heads: int

    @property
    def is_turned(self) -> bool:
        """A deep model has its layers side by side, to stay on one screen."""
        return self.layers > 16


def as_url(shades: Array, colour: tuple[int, int, int] = VIOLET) -> str:
    """A PNG of one colour, as opaque as each shade from 0 to 1."""
    image = Image.fromarray((255 * shades.clip(0, 1)).round().astype(np.uint8))
    image.putpalette(bytes(colour) * 256)
    return _png_url(image, transparency=bytes(range(256)))


def pixels_as_url(pixels: Array) -> str:
    return _png_url(Image.fromarray(pixels.astype(np.uint8)))


def _png_url(image: Image.Image, **options: Any) -> str:
    out = io.BytesIO()
    image.save(out, "png", compress_level=3, **options)
    return "data:image/png;base64," + base64.b64encode(out.getvalue()).decode()


def mosaic(weights: Array) -> Mosaic:
    """Of (layers, heads, n, n). Shrinking keeps each patch's largest weight, so lines survive."""
    layers, heads, n, _ = weights.shape
    side = n * math.ceil(THUMBNAIL / n) if n <= THUMBNAIL else THUMBNAIL
    starts = np.arange(side) * n // side
    small = np.maximum.reduceat(np.maximum.reduceat(weights, starts, axis=2), starts, axis=3)
    gap = round(side / 16)
    framed = np.pad(0.07 + 0.93 * small**0.5, [(0, 0), (0, 0), (gap, gap), (gap, gap)])
    shape = Mosaic("", layers, heads)
    grid = framed.swapaxes(0, 1) if shape.is_turned else framed
    return shape._replace(url=as_url(np.hstack(np.hstack(grid))))  # type: ignore[call-overload]


def overview(
    picture: Mosaic, chosen: tuple[int, int], names: tuple[str, str], scores: dict[str, Array]
) -> Chart:
    """Every head of every layer. A click picks (layer, head); `names` are those two words."""
    i, j = (index.ravel() for index in np.indices((picture.layers, picture.heads)))
    row, column = (j, i) if picture.is_turned else (i, j)
    tips = [f"{names[0]} {a} · {names[1]} {b}" for a, b in zip(i, j, strict=True)]
    cells = {"i": i, "j": j, "row": row, "column": column, "tip": tips}
    down, across = names[::-1] if picture.is_turned else names
    rows, columns = int(row.max()) + 1, int(column.max()) + 1
    sizes = {"rows": rows, "columns": columns, "layer": chosen[0], "head": chosen[1]}
    spec = fill(_overview_template(), 300, down=down, across=across, **sizes)

    def numbers() -> Table:
        body = zip(
            i.tolist(), j.tolist(), *(s.ravel().tolist() for s in scores.values()), strict=True
        )
        return [[*names, *scores], *map(list, body)]

    return Chart(spec, {"cells": cells, "image": {"url": [picture.url]}}, numbers)


def head_grid(shares: Array, chosen: tuple[int, int], names: tuple[str, str], what: str) -> Chart:
    """One share for every head of every layer. The largest is darkest."""
    tile = np.pad(np.ones((10, 10)), 1)
    shades = np.kron(0.05 + 0.95 * shares / shares.max(initial=1e-9), tile)
    chart = overview(Mosaic(as_url(shades), *shares.shape), chosen, names, {what: shares})
    cells = chart.data["cells"]
    cells["tip"] = [f"{tip}:  {s:.0%}" for tip, s in zip(cells["tip"], shares.flat, strict=True)]
    return chart


def picture_layer(
    x: str, y: str, width: str, height: str, data: str = "image", smooth: bool = False
) -> Any:
    box = at(x=x, y=y, width=width, height=height)
    image = layer(data).mark_image(aspect=False, smooth=smooth, align="left", baseline="top", **box)
    return image.encode(url="url:N")


@cache
def _overview_template() -> Spec:
    x, y = "34 + datum.column * cell", "34 + datum.row * cell"
    box, quiet = at(x=x, x2=f"{x} + cell", y=y, y2=f"{y} + cell"), at(fill="tone.muted")
    return template(
        picture_layer("34", "34", "columns * cell", "rows * cell", smooth=True),
        layer("image").mark_text(
            y=7, fontSize=12, **quiet, **at(x="34 + columns * cell / 2", text="across")
        ),
        layer("image").mark_text(
            x=7, angle=270, fontSize=12, **quiet, **at(y="34 + rows * cell / 2", text="down")
        ),
        layer("cells", "datum.row == 0 && datum.column % every == 0").mark_text(
            y=25, fontSize=11, **quiet, **at(x=f"{x} + cell / 2", text="datum.column")
        ),
        layer("cells", "datum.column == 0").mark_text(
            x=25, fontSize=11, **quiet, **at(y=f"{y} + cell / 2", text="datum.row")
        ),
        layer(
            "cells", "(layer < 0 || datum.i == layer) && (head < 0 || datum.j == head)"
        ).mark_rect(filled=False, strokeWidth=2, cornerRadius=3, **box, **at(stroke="tone.query")),
        layer("cells")
        .mark_rect(opacity=0, cursor="pointer", **box)
        .encode(tooltip="tip:N")
        .add_params(pick()),
        cell="clamp((width - 36) / columns, 1, 64)",
        every="cell < 16 ? 3 : 1",
        height="36 + rows * cell",
    )


def large_heatmap(
    weights: Array, labels: Sequence[str], axes: tuple[str, str], focus: int, marked: int
) -> Chart:
    """Too many tokens for numbers in cells. A click picks a row, and then a cell in that row."""
    n, places = len(labels), np.arange(len(labels))
    rows = {"i": places, "label": list(labels)}
    tips = [
        f"{labels[focus]} → {key}:  {w:.3f}" for key, w in zip(labels, weights[focus], strict=True)
    ]
    tips[:0] = [
        f"{query} → {labels[row.argmax()]}:  {row.max():.2f}"
        for query, row in zip(labels, weights, strict=True)
    ]
    targets = {"i": np.r_[places, [focus] * n], "j": np.r_[weights.argmax(axis=1), places]}
    targets |= {"tip": tips, "is_cell": [False] * n + [True] * n}
    spec = fill(
        _large_template(), 500, n=n, focus=focus, marked=marked, down=axes[0], across=axes[1]
    )
    image = {"url": [as_url(0.04 + 0.96 * weights**0.6)]}

    def numbers() -> Table:
        return [
            ["", *labels],
            *([label, *row] for label, row in zip(labels, weights.tolist(), strict=True)),
        ]

    return Chart(spec, {"rows": rows, "targets": targets, "image": image}, numbers)


@cache
def _large_template() -> Spec:
    place, edge = "70 + (datum.i + 0.5) * cell", "70 + n * cell"
    labels = "(datum.i % every == 0 && abs(datum.i - {0}) >= every) || datum.i == {0}"
    small = at(text="datum.label", fontSize="11", limit="52")
    x, y = "70 + datum.j * cell", "70 + datum.i * cell"
    line = at(y="70 + focus * cell - 1", y2="70 + (focus + 1) * cell + 1")
    return template(
        picture_layer("70", "70", "n * cell", "n * cell"),
        layer("image").mark_text(
            y=7, fontSize=12, **at(x="70 + n * cell / 2", text="across", fill="tone.key")
        ),
        layer("image").mark_text(
            x=7, angle=270, fontSize=12, **at(y="70 + n * cell / 2", text="down", fill="tone.query")
        ),
        layer("rows", labels.format("focus")).mark_text(
            align="right",
            x=66,
            **small,
            **at(y=place, fill="tone.query", fontWeight="datum.i == focus ? 700 : 400"),
        ),
        layer("rows", labels.format("marked")).mark_text(
            align="left",
            y=66,
            angle=270,
            **small,
            **at(x=place, fill="tone.key", fontWeight="datum.i == marked ? 700 : 400"),
        ),
        layer("image").mark_rect(
            filled=False, strokeWidth=1, x=70, **line, **at(x2=edge, stroke="tone.query")
        ),
        layer("image").mark_rect(
            filled=False,
            strokeWidth=2,
            **line,
            **at(x="70 + marked * cell - 1", x2="70 + (marked + 1) * cell + 1", stroke="tone.ink"),
        ),
        layer("targets")
        .mark_rect(
            opacity=0,
            cursor="pointer",
            **at(
                x=f"datum.is_cell ? {x} : 0",
                x2=f"datum.is_cell ? {x} + cell : {edge}",
                y=y,
                y2=f"{y} + cell",
            ),
        )
        .encode(tooltip="tip:N")
        .add_params(pick()),
        cell="max(1, width - 73) / n",
        every="ceil(12 / cell)",
        height=f"{edge} + 3",
    )


def thumbnails(tables: Sequence[Array], names: Sequence[str]) -> Chart:
    """A few large tables of weights, side by side, or in two rows on a phone."""
    urls = [as_url(0.05 + 0.95 * table.clip(0) ** 0.5) for table in tables]
    images = {"i": np.arange(len(names)), "name": list(names), "url": urls}

    def numbers() -> Table:
        rows = zip(names, tables, strict=True)
        body = [[name, i, *row] for name, table in rows for i, row in enumerate(table.tolist())]
        return [["", "i", *range(len(tables[0]))], *body]

    return Chart(fill(_thumbnails_template(), 150, count=len(names)), {"image": images}, numbers)


@cache
def _thumbnails_template() -> Spec:
    x, y = "datum.i % across * slot", "floor(datum.i / across) * (slot + 18)"
    return template(
        picture_layer(f"{x} + 3", f"{y} + 20", "slot - 6", "slot - 6"),
        layer("image").mark_text(
            fontSize=12, **at(x=f"{x} + slot / 2", y=f"{y} + 9", text="datum.name", fill="tone.ink")
        ),
        across="width < 480 ? min(count, 3) : count",
        slot="width / across",
        height="ceil(count / across) * (slot + 18)",
    )
