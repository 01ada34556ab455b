"""Words on a line, with curves between them."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import altair as alt
import numpy as np

from attn_app.charts.base import (
    ACTIVE_ROW,
    Chart,
    Spec,
    exprs,
    hover_selection,
    labelled_rows,
    layer,
    targets,
    template,
    width_in_ems,
    with_params,
)
from attn_core.support.arrays import Array

BASELINE, LANE = 138, 112
LEFT, RIGHT = "(datum.mid - datum.half) * width", "(datum.mid + datum.half) * width"


def _places(words: Sequence[str]) -> tuple[Array, Array, float]:
    """Return the words' centres and half-widths as shares of the line, and its length in ems."""
    widths = np.array([max(min(width_in_ems(word), 8), 1.2) + 0.6 for word in words])
    total = float(widths.sum())
    return (widths.cumsum() - widths / 2) / total, widths / 2 / total, total


def _curves(start: Array, end: Array, base: Any, rise: Array) -> dict[str, Any]:
    """Return four control points for each curve. One from a word to itself is a small loop."""
    loop = np.where(start == end, 0.025, 0)
    return {
        "curve": np.arange(len(start)).repeat(4),
        "order": np.tile(np.arange(4), len(start)),
        "x": np.column_stack([start, start - loop, end + loop, end]).ravel(),
        "y": np.column_stack(np.broadcast_arrays(base, base - rise, base - rise, base)).ravel(),
    }


def _curve_layer(where: str | None, **looks: str) -> Any:
    return (
        layer("curves", where)
        .transform_calculate(px="datum.x * width")
        .mark_line(interpolate="basis", strokeCap="round", **exprs(**looks))
        .encode(
            alt.X("px:Q", scale=None), alt.Y("y:Q", scale=None), detail="curve:N", order="order:Q"
        )
    )


def arcs(weights: Array, words: Sequence[str], focus: int) -> Chart:
    """Draw an arc from word `focus` to each word that it attends to. Hovering picks another."""
    mid, half, total = _places(words)
    i, j = (index.ravel() for index in np.indices(weights.shape))
    flat = weights.ravel()
    curves = _curves(mid[i], mid[j], BASELINE, 34 + 104 * np.abs(mid[i] - mid[j]) ** 0.6)
    curves |= {"i": i.repeat(4), "weight": flat.repeat(4)}
    pairs = {"i": i, "j": j, "weight": flat, "mid": mid[j], "half": half[j]}
    pairs["word"] = np.array(words)[j]
    spec = with_params(_arcs_template(), BASELINE + 66, focus=focus, total=total)
    return Chart(spec, {"curves": curves, "pairs": pairs}, labelled_rows(words, words, weights))


@cache
def _arcs_template() -> Spec:
    row, middle = "datum.i == active", "datum.mid * width"
    chip = exprs(x=f"{LEFT} + 1", x2=f"{RIGHT} - 1", y=f"{BASELINE} + 6", y2=f"{BASELINE} + 42")
    return template(
        _curve_layer(
            f"{row} && datum.weight > 0",
            stroke="tone.weight",
            strokeWidth="0.6 + 12 * datum.weight",
            opacity="0.2 + 0.8 * sqrt(datum.weight)",
        ),
        layer("pairs", row).mark_rect(
            cornerRadius=7, **chip, **exprs(fill="tone.weight", opacity="pow(datum.weight, 0.75)")
        ),
        layer("pairs", f"{row} && datum.j == active").mark_rect(
            cornerRadius=7, filled=False, strokeWidth=2.5, **chip, **exprs(stroke="tone.query")
        ),
        layer("pairs", row).mark_text(
            y=BASELINE + 24,
            **exprs(x=middle, text="datum.word", fontSize="font", limit="8.5 * font"),
            **exprs(fill="datum.weight > 0.53 ? background : tone.ink"),
        ),
        layer("pairs", row).mark_text(
            y=BASELINE + 55,
            **exprs(
                x=middle, text="format(datum.weight, '.0%')", fontSize="clamp(font * 0.7, 10, 14)"
            ),
            **exprs(fill="datum.weight > 0.15 ? tone.ink : tone.muted"),
        ),
        targets("pairs", "datum.i == datum.j")
        .mark_rect(
            opacity=0, cursor="pointer", y=BASELINE, y2=BASELINE + 66, **exprs(x=LEFT, x2=RIGHT)
        )
        .add_params(hover_selection()),
        active=ACTIVE_ROW,
        font="min(22, width / total)",
    )


def hops(words: Sequence[str], routes: Mapping[str, Sequence[int]], tones: Sequence[str]) -> Chart:
    """Draw each named route through the words, in a lane of its own."""
    mid, half, total = _places(words)
    paths = list(routes.values())
    steps = [(lane, a, b) for lane, path in enumerate(paths) for a, b in pairwise(path)]
    lane, a, b = np.array(steps).T
    curves = _curves(mid[a], mid[b], LANE * lane + 74, 14 + 40 * (mid[b] - mid[a]) ** 0.6)
    curves["tone"] = np.array(tones)[lane].repeat(4)
    lane, j = (index.ravel() for index in np.indices((len(paths), len(words))))
    chips = {
        "top": LANE * lane,
        "j": j,
        "mid": mid[j],
        "half": half[j],
        "word": np.array(words)[j],
        "name": np.array(list(routes))[lane],
        "tone": np.array(tones)[lane],
        "is_end": [b in (paths[a][0], paths[a][-1]) for a, b in zip(lane, j, strict=True)],
    }
    body = [
        [name, " → ".join(words[p] for p in path), len(path) - 1] for name, path in routes.items()
    ]
    spec = with_params(_hops_template(), LANE * len(paths), total=total)
    return Chart(spec, {"curves": curves, "chips": chips}, lambda: [["", "→", "#"], *body])


@cache
def _hops_template() -> Spec:
    return template(
        _curve_layer(None, stroke="tone[datum.tone]", strokeWidth="2.5"),
        layer("chips", "datum.j == 0").mark_text(
            align="left",
            x=0,
            fontSize=14,
            fontWeight=600,
            **exprs(y="datum.top + 16", text="datum.name", fill="tone[datum.tone]"),
        ),
        layer("chips", "datum.is_end").mark_rect(
            cornerRadius=6,
            opacity=0.22,
            **exprs(
                x=LEFT, x2=RIGHT, y="datum.top + 78", y2="datum.top + 106", fill="tone[datum.tone]"
            ),
        ),
        layer("chips").mark_text(
            **exprs(x="datum.mid * width", y="datum.top + 92", text="datum.word", fill="tone.ink"),
            **exprs(fontSize="min(18, width / total)"),
        ),
    )
