"""Horizontal bars, each with its value written beside it."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from attn_app.charts.base import (
    QUANTITY,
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

STEP = 30


def bars(
    labels: Sequence[str],
    values: ArrayLike,
    *,
    tone: str | Sequence[str] = "weight",
    texts: Sequence[str] | Callable[[float], str] = format_number,
    largest: float = 0,
    notes: int = 0,
) -> Chart:
    """Draw labelled bars, on a scale that reaches at least `largest`.

    `texts` are the values as they are written, or a function that writes one.
    A value that is not finite gets no bar. Nor do the last `notes` values, which are of another
    kind than the rest.
    """
    exact = np.asarray(values, dtype=float)
    lengths = np.where(np.isfinite(exact), exact, 0)
    lengths[len(lengths) - notes :] = 0
    low, high = min(lengths.min(), 0), max(lengths.max(), largest)
    span = high - low or 1
    if callable(texts):
        texts = [texts(value) for value in exact]
    table = {
        "i": np.arange(len(labels)),
        "label": list(labels),
        "text": list(texts),
        "tone": [tone] * len(labels) if isinstance(tone, str) else list(tone),
        "zero": np.full(len(labels), -low / span),
        "end": (lengths - low) / span,
    }
    margins = {
        "left": label_width(labels, 150) + 10,
        "right": max(48, label_width(texts, 130) + 10),
    }
    spec = with_params(_template(), STEP * len(labels) + 2, **margins)
    return Chart(spec, {"bars": table}, labelled_rows([QUANTITY], labels, exact))


def percent_bars(
    labels: Sequence[str], shares: ArrayLike, tone: str | Sequence[str] = "weight"
) -> Chart:
    """Draw shares as percentages, on a scale that reaches 100%."""
    return bars(labels, shares, tone=tone, texts="{:.0%}".format, largest=1)


@cache
def _template() -> Spec:
    y, zero, end = (
        f"(datum.i + 0.5) * {STEP}",
        "left + datum.zero * room",
        "left + datum.end * room",
    )
    return template(
        layer("bars").mark_rect(
            cornerRadius=3,
            **exprs(x=f"min({zero}, {end})", x2=f"max({zero}, {end})", y=f"{y} - 9", y2=f"{y} + 9"),
            **exprs(fill="tone[datum.tone]"),
        ),
        segment(layer("bars"), zero, f"{y} - 15", zero, f"{y} + 15", stroke="tone.muted"),
        layer("bars").mark_text(
            align="right",
            fontSize=13,
            limit=150,
            **exprs(x="left - 8", y=y, text="datum.label", fill="tone.ink"),
        ),
        layer("bars").mark_text(
            align="left",
            fontSize=13,
            **exprs(x=f"max({zero}, {end}) + 6", y=y, text="datum.text", fill="tone.ink"),
        ),
        room="max(1, width - left - right)",
    )
