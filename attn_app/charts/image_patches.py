"""A photo under a grid of patches, lit where a patch looks."""

import base64
from collections.abc import Sequence
from functools import cache
from typing import Any

import altair as alt
import numpy as np

from attn_app.charts.base import (
    Chart,
    Spec,
    exprs,
    hover_selection,
    labelled_rows,
    layer,
    segment,
    targets,
    template,
    with_params,
)
from attn_app.charts.raster import image_layer, pixels_as_url, shades_as_url
from attn_core.support.arrays import Array

LEVELS = "0123456789abcdefghijklmnopqrstuv"
VEIL, NIGHT = 0.8, (14, 10, 34)
GLOW, LIGHT = 0.5, (240, 230, 255)  # or a dark object would look unlit
TALLEST = 440
BRIGHTEST = 4  # so many patches are fully lit, or one spike would leave the rest dark


def _brightness(weights: Array) -> Array:
    full = np.partition(weights, -BRIGHTEST)[..., -BRIGHTEST, None]
    shades: Array = np.sqrt(weights / full.clip(0.004)).clip(0, 1)
    return shades


def _photo(jpeg: bytes) -> dict[str, Any]:
    return {"url": ["data:image/jpeg;base64," + base64.b64encode(jpeg).decode()]}


def _sizes(extra: str = "0") -> dict[str, Any]:
    return {
        "cell": f"max(1, floor(min(width / columns, {TALLEST} / rows)))",
        "left": "round((width - columns * cell) / 2)",
        "height": f"rows * cell + {extra}",
    }


_BOX = exprs(
    x="left + datum.j * cell",
    x2="left + (datum.j + 1) * cell",
    y="datum.i * cell",
    y2="(datum.i + 1) * cell",
)


def _marker(rows: alt.Chart, box: dict[str, Any], width: str = "2.5") -> list[Any]:
    """Outline a patch in orange on a dark edge, which shows on any photo."""
    return [
        rows.mark_rect(
            filled=False, stroke=colour, **box, **exprs(strokeWidth=f"{width} + {extra}")
        )
        for colour, extra in ((f"rgb{NIGHT}", 2.5), ("#ffa25e", 0))
    ]


def patch_attention(jpeg: bytes, weights: Array, columns: int, focus: int) -> Chart:
    """Draw a photo, lit where patch `focus`, or the patch under the pointer, attends.

    Every query's row goes to the browser, one letter a weight, so pointing needs no server.
    """
    n = len(weights)
    letters = np.frombuffer(LEVELS.encode(), np.uint8)[
        np.rint(_brightness(weights) * 31).astype(int)
    ]
    i, j = np.divmod(np.arange(n), columns)
    cells = {
        "k": np.arange(n),
        "i": i,
        "j": j,
        "lit": [key.tobytes().decode() for key in letters.T],
    }
    spec = with_params(_attention_template(), 300, rows=n // columns, columns=columns, focus=focus)
    data, grid = {"image": _photo(jpeg), "cells": cells}, weights[focus].reshape(-1, columns)
    return Chart(spec, data, labelled_rows(range(columns), range(len(grid)), grid))


@cache
def _attention_template() -> Spec:
    veil, glow = f"{VEIL} * (1 - datum.level)", f"{GLOW} * pow(datum.level, 2)"
    # The glow over the veil as one colour, since every rectangle takes time to draw.
    mixed = ", ".join(
        f"lerp([{a}, {b}], datum.glow / datum.cover)" for a, b in zip(NIGHT, LIGHT, strict=True)
    )
    cells = targets("cells").transform_calculate(
        level=f"indexof('{LEVELS}', slice(datum.lit, active, active + 1)) / 31",
        glow=glow,
        cover=f"1 - (1 - {veil}) * (1 - datum.glow)",
    )
    return template(
        image_layer("left", "0", "columns * cell", "rows * cell", smooth=True),
        cells.mark_rect(
            cursor="pointer", **_BOX, **exprs(fill=f"'' + rgb({mixed})", opacity="datum.cover")
        ).add_params(hover_selection("k")),
        *_marker(layer("cells", "datum.k == active"), _BOX),
        active="isValid(hover.k) ? hover.k[0] : focus",
        **_sizes(),
    )


def patch_attention_by_head(
    jpeg: bytes, rows: Array, names: Sequence[str], columns: int, focus: int
) -> Chart:
    """Draw the same photo several times, each lit by one of `rows`."""
    lit = _brightness(rows).reshape(len(rows), -1, columns)
    urls = [shades_as_url(VEIL * (1 - one), NIGHT) for one in lit] + [
        shades_as_url(GLOW * one**2, LIGHT) for one in lit
    ]
    veils = {"i": [*range(len(names))] * 2, "name": [*names, *[""] * len(names)], "url": urls}
    data = {"image": _photo(jpeg), "veils": veils}
    spec = with_params(
        _by_head_template(),
        300,
        count=len(names),
        columns=columns,
        focus=focus,
        ratio=rows.shape[1] / columns**2,
    )
    return Chart(spec, data, labelled_rows(names, range(rows.shape[1]), rows.T))


@cache
def _by_head_template() -> Spec:
    x, y = "datum.i % across * slot", "floor(datum.i / across) * (tall + 26)"
    place = f"{x} + 3", f"{y} + 20", "slot - 6", "tall"
    left, top = (
        f"{place[0]} + focus % columns * cell",
        f"{place[1]} + floor(focus / columns) * cell",
    )
    box = exprs(x=left, x2=f"{left} + cell", y=top, y2=f"{top} + cell")
    return template(
        image_layer(*place, smooth=True)
        .transform_calculate(i="sequence(count)")
        .transform_flatten(["i"]),
        image_layer(*place, data="veils"),
        *_marker(layer("veils", "datum.name"), box, "1.5"),
        layer("veils").mark_text(
            fontSize=13,
            **exprs(x=f"{x} + slot / 2", y=f"{y} + 9", text="datum.name", fill="tone.ink"),
        ),
        across="ratio > 1 ? (width < 480 ? 3 : 6) : width < 480 ? 2 : 3",
        slot="width / across",
        cell="(slot - 6) / columns",
        tall="(slot - 6) * ratio",
        height="ceil(count / across) * (tall + 26)",
    )


def patch_grid(jpeg: bytes, patches: Array, columns: int, focus: int) -> Chart:
    """Draw a photo's grid, and five neighbouring `patches` (n, colours × size × size) below."""
    n, size = len(patches), round((patches.shape[1] / 3) ** 0.5)
    shown = np.arange(5) + min(max(focus - 2, 0), n - 5)
    pictures = patches[shown].reshape(-1, 3, size, size).transpose(0, 2, 3, 1)
    i, j = np.divmod(shown, columns)
    cells, lines = {"i": i, "j": j, "k": shown}, {"at": np.arange(1, max(columns, n // columns))}
    tokens = {"i": np.arange(5), "k": shown, "url": [*map(pixels_as_url, pictures)]}
    spec = with_params(_grid_template(), 300, rows=n // columns, columns=columns, focus=focus)
    data = {"image": _photo(jpeg), "cells": cells, "tokens": tokens, "lines": lines}
    return Chart(spec, data, labelled_rows(list(shown), range(patches.shape[1]), patches[shown].T))


@cache
def _grid_template() -> Spec:
    x, y = "width / 2 + (datum.i - 2.5) * slot", "rows * cell + 14"
    across, down = "left + datum.at * cell", "datum.at * cell"
    gap = {"stroke": "background", "strokeWidth": "1.5"}
    colour = "datum.k == focus ? tone.query : tone.muted"
    return template(
        image_layer("left", "0", "columns * cell", "rows * cell", smooth=True),
        segment(layer("lines", "datum.at < rows"), "left", down, "width - left", down, **gap),
        segment(layer("lines", "datum.at < columns"), across, "0", across, "rows * cell", **gap),
        *_marker(layer("cells"), _BOX, "1"),
        *_marker(layer("cells", "datum.k == focus"), _BOX),
        image_layer(f"{x} + 5", y, "slot - 10", "slot - 10", data="tokens"),
        layer("tokens").mark_text(
            fontSize=13,
            **exprs(x=f"{x} + slot / 2", y=f"{y} + slot + 2", text="'#' + datum.k", fill=colour),
        ),
        slot="min(width / 5, 84)",
        **_sizes("slot + 26"),
    )
