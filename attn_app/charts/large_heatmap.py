"""Heatmaps with too many cells for numbers, drawn as images."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from attn_app.charts.base import (
    Chart,
    NumberRows,
    Spec,
    exprs,
    labelled_rows,
    layer,
    targets,
    template,
    with_params,
)
from attn_app.charts.raster import image_layer, shades_as_url
from attn_core.support.arrays import Array


def large_heatmap(
    weights: Array, labels: Sequence[str], axes: tuple[str, str], focus: int, marked: int
) -> Chart:
    """Draw (n, n) weights as an image. A click picks a row, and then a cell in that row."""
    n, places = len(labels), np.arange(len(labels))
    rows = {"i": places, "label": list(labels)}
    tips = [
        f"{labels[focus]} → {key}:  {w:.3f}" for key, w in zip(labels, weights[focus], strict=True)
    ]
    tips[:0] = [
        f"{query} → {labels[row.argmax()]}:  {row.max():.2f}"
        for query, row in zip(labels, weights, strict=True)
    ]
    places_to_click = {"i": np.r_[places, [focus] * n], "j": np.r_[weights.argmax(axis=1), places]}
    places_to_click |= {"tip": tips, "is_cell": [False] * n + [True] * n}
    spec = with_params(
        _large_template(), 500, n=n, focus=focus, marked=marked, down=axes[0], across=axes[1]
    )
    image = {"url": [shades_as_url(0.04 + 0.96 * weights**0.6)]}

    return Chart(
        spec,
        {"rows": rows, "targets": places_to_click, "image": image},
        labelled_rows(labels, labels, weights),
    )


@cache
def _large_template() -> Spec:
    place, edge = "70 + (datum.i + 0.5) * cell", "70 + n * cell"
    labels = "(datum.i % every == 0 && abs(datum.i - {0}) >= every) || datum.i == {0}"
    small = exprs(text="datum.label", fontSize="11", limit="52")
    x, y = "70 + datum.j * cell", "70 + datum.i * cell"
    line = exprs(y="70 + focus * cell - 1", y2="70 + (focus + 1) * cell + 1")
    return template(
        image_layer("70", "70", "n * cell", "n * cell"),
        layer("image").mark_text(
            y=7, fontSize=12, **exprs(x="70 + n * cell / 2", text="across", fill="tone.key")
        ),
        layer("image").mark_text(
            x=7,
            angle=270,
            fontSize=12,
            **exprs(y="70 + n * cell / 2", text="down", fill="tone.query"),
        ),
        layer("rows", labels.format("focus")).mark_text(
            align="right",
            x=66,
            **small,
            **exprs(y=place, fill="tone.query", fontWeight="datum.i == focus ? 700 : 400"),
        ),
        layer("rows", labels.format("marked")).mark_text(
            align="left",
            y=66,
            angle=270,
            **small,
            **exprs(x=place, fill="tone.key", fontWeight="datum.i == marked ? 700 : 400"),
        ),
        layer("image").mark_rect(
            filled=False, strokeWidth=1, x=70, **line, **exprs(x2=edge, stroke="tone.query")
        ),
        layer("image").mark_rect(
            filled=False,
            strokeWidth=2,
            **line,
            **exprs(
                x="70 + marked * cell - 1", x2="70 + (marked + 1) * cell + 1", stroke="tone.ink"
            ),
        ),
        targets("targets")
        .mark_rect(
            opacity=0,
            cursor="pointer",
            **exprs(
                x=f"datum.is_cell ? {x} : 0",
                x2=f"datum.is_cell ? {x} + cell : {edge}",
                y=y,
                y2=f"{y} + cell",
            ),
        )
        .encode(tooltip="tip:N"),
        cell="max(1, width - 73) / n",
        every="ceil(12 / cell)",
        height=f"{edge} + 3",
    )


def thumbnails(tables: Sequence[Array], names: Sequence[str]) -> Chart:
    """Draw a few large tables of weights side by side, or in two rows on a phone."""
    urls = [shades_as_url(0.05 + 0.95 * table.clip(0) ** 0.5) for table in tables]
    images = {"i": np.arange(len(names)), "name": list(names), "url": urls}

    def numbers() -> NumberRows:
        rows = zip(names, tables, strict=True)
        body = [[name, i, *row] for name, table in rows for i, row in enumerate(table.tolist())]
        return [["", "i", *range(len(tables[0]))], *body]

    return Chart(
        with_params(_thumbnails_template(), 150, count=len(names)), {"image": images}, numbers
    )


@cache
def _thumbnails_template() -> Spec:
    x, y = "datum.i % across * slot", "floor(datum.i / across) * (slot + 18)"
    return template(
        image_layer(f"{x} + 3", f"{y} + 20", "slot - 6", "slot - 6"),
        layer("image").mark_text(
            fontSize=12,
            **exprs(x=f"{x} + slot / 2", y=f"{y} + 9", text="datum.name", fill="tone.ink"),
        ),
        across="width < 480 ? min(count, 3) : count",
        slot="width / across",
        height="ceil(count / across) * (slot + 18)",
    )
