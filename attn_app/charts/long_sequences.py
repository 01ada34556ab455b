"""Long sequences on a numbered axis: residues along a chain, and sound along time."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from attn_app.charts.base import (
    Chart,
    NumberRows,
    Spec,
    exprs,
    label_width,
    layer,
    segment,
    targets,
    template,
    with_params,
)
from attn_app.charts.raster import VIOLET, image_layer, shades_as_url
from attn_core.support.arrays import Array

GREY = (128, 124, 144)
COLOURS = {
    "muted": GREY,
    "query": VIOLET,
    "key": (48, 140, 205),
}  # an image cannot follow the theme
PIXELS = 400  # a longer axis is shrunk to this


def _ticks(first: float, span: float) -> dict[str, Any]:
    """Return round numbers for an axis, and how far along it each one lies."""
    power = 10 ** math.floor(math.log10(span / 6))
    step = next(power * times for times in (1, 2, 5, 10) if span / (power * times) <= 6)
    values = np.arange(math.ceil(first / step), (first + span) / step) * step
    return {"at": (values - first) / span, "text": [f"{value:g}" for value in values]}


def _max_pool(values: Array, axis: int) -> Array:
    """Shrink an axis to PIXELS. Each stretch keeps its largest value, so that lines survive."""
    n = values.shape[axis]
    return np.maximum.reduceat(values, np.arange(min(n, PIXELS)) * n // min(n, PIXELS), axis)


def shade_by_row(weights: Array) -> Array:
    """Turn weights into shades from 0 to 1, in which each row's strongest key is 1."""
    shades: Array = (weights / weights.max(axis=-1, keepdims=True).clip(1e-9)) ** 0.7
    return shades


def sequence_heatmap(
    shades: Array,
    axes: tuple[str, str],
    numbers: NumberRows,
    *,
    first: float = 0.5,
    step: float = 1,
    focus: int = -1,
    pairs: Sequence[tuple[int, int, bool]] | None = None,
) -> Chart:
    """Draw n × n shades as an image. Its axes start at `first`, and a token is `step` long.

    A click picks a row. With `pairs`, the image is grey, and each pair is a dot if it is
    right and a cross if not.
    """
    n = len(shades)
    small = _max_pool(_max_pool(shades, 0), 1)
    url = shades_as_url(
        0.06 + (0.94 if pairs is None else 0.5) * small, VIOLET if pairs is None else GREY
    )
    i, j, right = np.array([*(pairs or []), (-1, -1, False)]).T
    dots = {"i": np.r_[i, j], "j": np.r_[j, i], "right": np.tile(right, 2) > 0}
    data = {"image": {"url": [url]}, "ticks": _ticks(first, n * step), "dots": dots}
    places = np.arange(min(n, PIXELS)) * n // min(n, PIXELS)
    data["rows"] = {"i": places, "j": np.zeros_like(places), "next": np.r_[places[1:], n]}
    sizes = {"n": n, "focus": focus, "down": axes[0], "across": axes[1], "plain": focus < 0}
    return Chart(with_params(_heatmap_template(), 300, **sizes), data, lambda: numbers)  # type: ignore[arg-type]


@cache
def _heatmap_template() -> Spec:
    small, middle = exprs(fontSize="11", text="datum.text", fill="tone.muted"), "side / 2"
    row = exprs(x="left", x2="left + side", y="36 + datum.i * cell", y2="36 + datum.next * cell")
    return template(
        image_layer("left", "36", "side", "side"),
        layer("image").mark_text(
            y=7,
            fontSize=12,
            **exprs(x=f"left + {middle}", text="across", fill="plain ? tone.muted : tone.key"),
        ),
        layer("image").mark_text(
            angle=270,
            fontSize=12,
            **exprs(
                x="left - 35",
                y=f"36 + {middle}",
                text="down",
                fill="plain ? tone.muted : tone.query",
            ),
        ),
        layer("ticks").mark_text(y=27, **small, **exprs(x="left + datum.at * side")),
        layer("ticks").mark_text(
            align="right", **small, **exprs(x="left - 4", y="36 + datum.at * side")
        ),
        layer("dots", "datum.i >= 0").mark_point(
            filled=True,
            opacity=1,
            **exprs(x="left + (datum.j + 0.5) * cell", y="36 + (datum.i + 0.5) * cell"),
            **exprs(
                shape="datum.right ? 'circle' : 'M-1,-1L1,1M1,-1L-1,1'",
                size="clamp(cell * cell, 18, 50)",
            ),
            **exprs(
                fill="tone.weight", stroke="datum.right ? null : tone.other", strokeWidth="1.3"
            ),
        ),
        layer("image", "focus >= 0").mark_rect(
            filled=False,
            strokeWidth=1,
            **exprs(x="left", x2="left + side", stroke="tone.query"),
            **exprs(y="35 + focus * cell", y2="37 + (focus + 1) * cell"),
        ),
        targets("rows").mark_rect(opacity=0, cursor="pointer", **row),
        side="clamp(width - 50, 1, 440)",
        cell="side / n",
        left="43 + (width - 50 - side) / 2",
        height="side + 42",
    )


class Band(NamedTuple):
    """One image of a timeline, with its labels."""

    shades: Array  # (rows, moments)
    height: int
    labels: Sequence[str]  # spread evenly down its side
    tone: str = "muted"  # of the labels


def spectrogram(mel: Array, height: int, labels: Sequence[str]) -> Band:
    """Make a band of a log-mel spectrogram, with low notes at the bottom.

    Whisper's values span 2 at most, and the quietest are left blank.
    """
    return Band(((mel.T[::-1] - mel.max(initial=0) + 1.4) / 1.4).clip(0) ** 1.3, height, labels)


def timeline(
    bands: Sequence[Band], first: float, span: float, axis: str, numbers: NumberRows
) -> Chart:
    """Draw bands one above another, on a shared axis of time."""
    tops = np.cumsum([0, *(band.height + 8 for band in bands)])
    urls = [
        shades_as_url(0.05 + 0.95 * _max_pool(band.shades, 1), COLOURS[band.tone]) for band in bands
    ]
    images = {"url": urls, "top": tops[:-1], "tall": [band.height for band in bands]}
    labels = [
        (text, top + (place + 0.5) * band.height / len(band.labels), band.tone)
        for band, top in zip(bands, tops, strict=False)
        for place, text in enumerate(band.labels)
    ]
    texts, y, tones = zip(*labels, strict=True)
    data = {"image": images, "labels": {"text": texts, "y": y, "tone": tones}}
    sizes = {"left": label_width(texts, 90) + 8, "bottom": int(tops[-1]) - 8}
    spec = with_params(_timeline_template(), tops[-1] + 28, across=axis, **sizes)
    return Chart(spec, data | {"ticks": _ticks(first, span)}, lambda: numbers)


@cache
def _timeline_template() -> Spec:
    x = "left + datum.at * room"
    return template(
        image_layer("left", "datum.top", "room", "datum.tall"),
        segment(layer("ticks"), x, "0", x, "bottom + 4", stroke="tone.muted", opacity="0.25"),
        layer("ticks").mark_text(
            fontSize=11, **exprs(x=x, y="bottom + 12", text="datum.text", fill="tone.muted")
        ),
        layer("image", "datum.top == 0").mark_text(
            fontSize=12,
            **exprs(x="left + room / 2", y="bottom + 28", text="across", fill="tone.key"),
        ),
        layer("labels").mark_text(
            align="right",
            fontSize=13,
            limit=90,
            **exprs(x="left - 6", y="datum.y", text="datum.text"),
            **exprs(fill="tone[datum.tone]"),
        ),
        room="max(1, width - left - 8)",
    )
