"""A folded protein, with lines from one residue to those that it attends to."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from attn_app.charts.base import (
    Chart,
    Spec,
    exprs,
    labelled_rows,
    layer,
    segment,
    targets,
    template,
    with_params,
)
from attn_core.support.arrays import Array


def protein_chain(view: Array, labels: Sequence[str], weights: Array, focus: int) -> Chart:
    """Draw a chain from one side, with lines from residue `focus` to those that it attends to."""
    x, y = ((view - view.min(axis=0)) / np.ptp(view, axis=0).max()).T
    table: dict[str, Any] = {"i": np.arange(len(x)), "j": np.zeros(len(x), int), "x": x, "y": y}
    table |= {"x2": np.r_[x[1:], x[-1]], "y2": np.r_[y[1:], y[-1]], "label": list(labels)}
    table["shade"] = weights / weights.max()
    table["tip"] = [f"{label}:  {w:.3f}" for label, w in zip(labels, weights, strict=True)]
    sizes = {"focus": focus, "from_x": x[focus], "from_y": y[focus], "tall": y.max()}
    spec = with_params(_template(), 300, **{name: float(size) for name, size in sizes.items()})
    return Chart(spec, {"residues": table}, labelled_rows([labels[focus]], labels, weights))


@cache
def _template() -> Spec:
    def place(x: str, y: str) -> tuple[str, str]:
        return f"(width - side) / 2 + {x} * side", f"20 + {y} * side"

    here, every = place("datum.x", "datum.y"), layer("residues")
    spot, colour = exprs(x=here[0], y=here[1]), "datum.i == focus ? tone.query : tone.weight"
    named = layer("residues", "datum.i == focus || datum.shade > 0.45")
    words = exprs(
        x=here[0], y=f"{here[1]} - 15", text="datum.label", fontSize="13", fontWeight="700"
    )
    return template(
        segment(
            every,
            *here,
            *place("datum.x2", "datum.y2"),
            stroke="tone.muted",
            strokeWidth="2",
            opacity="0.45",
        ),
        segment(
            every,
            *here,
            *place("from_x", "from_y"),
            stroke="tone.weight",
            strokeWidth="5 * datum.shade",
        ),
        every.mark_circle(
            opacity=1,
            **spot,
            **exprs(size="datum.i == focus ? 200 : 22 + 180 * datum.shade"),
            **exprs(fill=f"datum.i == focus || datum.shade > 0.1 ? ({colour}) : tone.muted"),
        ),
        named.mark_text(strokeWidth=4, **words, **exprs(stroke="background")),
        named.mark_text(**words, **exprs(fill=colour)),
        targets("residues")
        .mark_circle(opacity=0, size=260, cursor="pointer", **spot)
        .encode(tooltip="tip:N"),
        side="clamp(width - 40, 1, 340 / tall)",
        height="tall * side + 32",
    )
