"""Vectors as points and arrows, with both axes on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from attn_app.charts.base import (
    Chart,
    Spec,
    exprs,
    format_number,
    label_width,
    labelled_rows,
    layer,
    segment,
    template,
    with_params,
)
from attn_app.charts.label_layout import label_offsets
from attn_core.support.arrays import Array

HEIGHT, LABEL_LIMIT = 300, 120
PADDING = (80, 64)  # pixels around the points, across and down
FRAMES = np.array([(width, HEIGHT) for width in (276, 330, 400, 500, 660)])  # phone to desktop

Floats = tuple[float, ...]


@dataclass(frozen=True)
class Points:
    """A group of labelled vectors that look alike."""

    xy: Array  # (n, 2 or more); the first two columns are drawn
    labels: Sequence[str]
    tone: str
    shape: str = "circle"  # or "square", "diamond" or "arrow"
    pull: Array | None = None  # the strength of a line from each to the chart's last point
    joined: bool = False  # outline the polygon that they make


def vector_plot(groups: Sequence[Points], reach: float | None = None, whole: bool = False) -> Chart:
    """Draw groups of vectors in a plane.

    `reach` fixes the view to half a circle, or the `whole` one. Otherwise it fits the points.
    """
    xy = np.concatenate([group.xy[:, :2] for group in groups])
    low, high = np.minimum(xy.min(axis=0), 0), np.maximum(xy.max(axis=0), 0)
    if reach:
        low, high = np.array([-reach, -reach if whole else 0]), np.full(2, reach)
    size = np.maximum(high - low, (high - low).max() / 4 or 1)

    def each(field: str) -> list[Any]:
        return [getattr(group, field) for group in groups for _ in group.labels]

    labels = [label for group in groups for label in group.labels]
    tips = xy[np.array(each("shape")) == "arrow"]
    marks = np.concatenate([xy, *(share * tips for share in (0.7, 0.8, 0.9))])  # and the shafts
    centred = tuple(map(tuple, (marks - (low + high) / 2).tolist()))
    widths = np.array([label_width([label], LABEL_LIMIT) for label in labels])
    offsets = _offsets(centred, tuple(size.tolist()), tuple(widths.tolist()))
    following = np.concatenate([np.roll(group.xy, -1, axis=0)[:, :2] for group in groups])
    table = {
        "x": xy[:, 0],
        "y": xy[:, 1],
        "label": labels,
        "tone": each("tone"),
        "shape": each("shape"),
        "dx": offsets[:, 0],
        "dy": offsets[:, 1],
        "half": widths / 2,
        "pull": np.concatenate(
            [np.zeros(len(g.labels)) if g.pull is None else g.pull for g in groups]
        ),
        "to_x": np.full(len(xy), xy[-1, 0]),
        "to_y": np.full(len(xy), xy[-1, 1]),
        "joined": each("joined"),
        "next_x": following[:, 0],
        "next_y": following[:, 1],
        "tip": [f"({format_number(x)}, {format_number(y)})" for x, y in xy],
    }
    view = dict(
        zip(("mid_x", "mid_y", "size_x", "size_y"), [*(low + high) / 2, *size], strict=True)
    )
    spec = with_params(_template(), HEIGHT, **{name: float(value) for name, value in view.items()})
    return Chart(
        spec, {"points": table, "origin": {"x": [0]}}, labelled_rows(["x", "y"], labels, xy)
    )


@lru_cache(maxsize=256)  # most visitors look at the same few views
def _offsets(centred: tuple[Floats, ...], size: Floats, widths: Floats) -> Array:
    units = ((FRAMES - PADDING) / size).min(axis=1)
    pixels = FRAMES[:, None] / 2 + np.multiply(centred, (1, -1)) * units[:, None, None]
    return label_offsets(pixels, FRAMES, widths)


@cache
def _template() -> Spec:
    x, y, colour = "x0 + datum.x * unit", "y0 - datum.y * unit", "tone[datum.tone]"
    arrows = layer("points", "datum.shape == 'arrow' && (datum.x || datum.y)")
    axis = {"stroke": "tone.muted", "opacity": "0.35"}
    last = "x0 + datum.to_x * unit", "y0 - datum.to_y * unit"
    neighbour = "x0 + datum.next_x * unit", "y0 - datum.next_y * unit"
    pull = {"stroke": "tone.weight", "strokeWidth": "0.6 + 11 * datum.pull", "opacity": "0.45"}
    # A label that had to move away is tied to its point, by a line to its nearest edge.
    moved = layer("points", "abs(datum.dx) > datum.half + 8 || abs(datum.dy) > 16")
    edge = (
        f"{x} + datum.dx - clamp(datum.dx, -datum.half, datum.half)",
        f"{y} + datum.dy - clamp(datum.dy, -8, 8)",
    )
    return template(
        segment(layer("origin"), "0", "y0", "width", "y0", **axis),
        segment(layer("origin"), "x0", "0", "x0", "height", **axis),
        segment(layer("points", "datum.pull > 0"), x, y, *last, **pull),
        segment(layer("points", "datum.joined"), x, y, *neighbour, stroke=colour, opacity="0.5"),
        segment(moved, x, y, *edge, stroke=colour, opacity="0.6", strokeDash="[2, 2]"),
        segment(arrows, "x0", "y0", x, y, stroke=colour, strokeWidth="3"),
        layer("points")
        .mark_point(filled=True, opacity=1, size=150, **exprs(x=x, y=y, fill=colour))
        .encode(
            shape={"value": {"expr": "datum.shape == 'arrow' ? 'triangle' : datum.shape"}},
            angle={
                "value": {"expr": "datum.shape == 'arrow' ? atan2(datum.x, datum.y) * 180 / PI : 0"}
            },
            tooltip="tip:N",
        ),
        layer("points").mark_text(
            fontSize=13,
            fontWeight=600,
            limit=LABEL_LIMIT,
            **exprs(x=f"{x} + datum.dx", y=f"{y} + datum.dy", text="datum.label", fill=colour),
        ),
        unit=f"max(1e-9, min((width - {PADDING[0]}) / size_x, (height - {PADDING[1]}) / size_y))",
        x0="width / 2 - mid_x * unit",
        y0="height / 2 + mid_y * unit",
    )
