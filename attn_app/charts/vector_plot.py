"""Vectors as points and arrows, with both axes on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass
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

HEIGHT = 300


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
    # Labels of points that nearly coincide are stacked.
    near = (np.abs(xy[:, None] - xy) < size.max() * np.array([0.2, 0.06])).all(axis=-1)
    following = np.concatenate([np.roll(group.xy, -1, axis=0)[:, :2] for group in groups])
    table = {
        "x": xy[:, 0],
        "y": xy[:, 1],
        "label": labels,
        "tone": each("tone"),
        "shape": each("shape"),
        "stack": np.tril(near, -1).sum(axis=1),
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


@cache
def _template() -> Spec:
    x, y, colour = "x0 + datum.x * unit", "y0 - datum.y * unit", "tone[datum.tone]"
    arrows = layer("points", "datum.shape == 'arrow' && (datum.x || datum.y)")
    axis = {"stroke": "tone.muted", "opacity": "0.35"}
    last = "x0 + datum.to_x * unit", "y0 - datum.to_y * unit"
    neighbour = "x0 + datum.next_x * unit", "y0 - datum.next_y * unit"
    pull = {"stroke": "tone.weight", "strokeWidth": "0.6 + 11 * datum.pull", "opacity": "0.45"}
    below = "(datum.shape == 'arrow' && datum.y < 0) || datum.stack % 2"
    return template(
        segment(layer("origin"), "0", "y0", "width", "y0", **axis),
        segment(layer("origin"), "x0", "0", "x0", "height", **axis),
        segment(layer("points", "datum.pull > 0"), x, y, *last, **pull),
        segment(layer("points", "datum.joined"), x, y, *neighbour, stroke=colour, opacity="0.5"),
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
            limit=120,
            **exprs(x=f"clamp({x}, 40, width - 40)", text="datum.label", fill=colour),
            **exprs(y=f"{y} + ({below} ? 1 : -1) * (17 + 14 * floor(datum.stack / 2))"),
        ),
        unit="max(1e-9, min((width - 80) / size_x, (height - 64) / size_y))",
        x0="width / 2 - mid_x * unit",
        y0="height / 2 + mid_y * unit",
    )
