"""A matrix with labelled rows and columns, and the sentence that a row lights up."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from attn_app.charts.base import (
    ACTIVE_ROW,
    NARROWEST,
    Chart,
    Spec,
    exprs,
    format_number,
    hover_selection,
    label_width,
    labelled_rows,
    layer,
    targets,
    template,
    width_in_ems,
    with_params,
)
from attn_core.support.arrays import Array

LINE_EMS, LINE_HEIGHT, GAP, CAPTION = 26, 30, 0.4, 18
TEXT_ON_SHADE = "datum.shade > (luminance(background) < 0.2 ? 0.64 : 0.7) ? background : tone.ink"
# A narrow cell drops the 0 before the point, and then a decimal if the number is still too long.
_BARE = "replace({}, /^(−?)0\\./, '$1.')"
_SHORT, _SHORTER = _BARE.format("datum.text"), _BARE.format("format(datum.tenths, '.1f')")
CELL_TEXT = (
    f"cell >= 34 ? datum.text : length({_SHORT}) > (cell < 25 ? 3 : 5) "
    f"&& test(/\\.\\d\\d$/, datum.text) ? {_SHORTER} : {_SHORT}"
)


def heatmap(
    values: Array,
    rows: Sequence[str],
    columns: Sequence[str],
    *,
    axes: tuple[str, str] = ("", ""),
    tone: str = "weight",
    weights: bool = False,
    blocked: Any = None,
    focus: int = -1,
    marked: int = -1,
    largest: float | None = None,
    smallest: float = 0,
    sentence: bool = True,
    blank: bool = False,
    digits: bool = True,
    every: int = 0,
) -> Chart:
    """Draw a matrix as shaded cells with their numbers.

    Queries are rows and keys are columns, if `axes` names them.

    `weights` fixes the scale and shows the keys as a sentence, lit by the hovered row, or
    else by row `focus`. Column `marked` of that row is outlined. With `blank`, blocked
    cells show no number, and without `digits` none do. A gap follows `every` columns.
    """
    n, m = values.shape
    i, j = (index.ravel() for index in np.indices((n, m)))
    flat = values.ravel()
    size = np.abs(np.where(np.isfinite(flat), flat, 0))
    shade = (
        size.clip(0, 1) ** 0.75
        if weights
        else 0.85 * (size - smallest).clip(0) / ((largest or size.max()) - smallest or 1)
    )
    is_blocked = np.isneginf(values) if blocked is None else np.broadcast_to(blocked, (n, m))
    cells: dict[str, Any] = {
        "i": i,
        "j": j,
        "slot": j + GAP * (j // (every or m)),
        "shade": shade,
        "negative": flat < 0,
        "tenths": np.nan_to_num(flat, posinf=0, neginf=0).round(1),
        "blocked": is_blocked.ravel(),
        "text": [f"{v:.2f}" if weights else format_number(v) for v in flat.tolist()],
        "row": [rows[a] for a in i.tolist()],
        "column": [columns[b] for b in j.tolist()],
    }
    if blank or not digits:
        cells["text"] = np.where(is_blocked.ravel() | (not digits), "", cells["text"])
    strip = 0
    if weights and sentence:
        line, start, width = wrap(columns)
        cells |= {"line": line[j], "start": start[j], "ems": width[j]}
        strip = 26 + LINE_HEIGHT * (int(line[-1]) + 1)

    caption = CAPTION if axes[0] else 0
    left, label = (
        caption + label_width(rows, 84 if axes[0] else 175) + 6,
        label_width(columns, 70, 12),
    )
    # Slanted labels need headroom. Where they fit upright, the rows take that room.
    headroom = max(0, round(0.72 * label) - 6) if label > (NARROWEST - left) / m else 0
    head = strip + caption + 20
    step = 38 if n <= 4 else 32 if n <= 8 else 25
    spec = with_params(
        _template(bool(strip), axes),
        head + headroom + n * step + 2,
        **{
            "n": n,
            "m": float(cells["slot"][-1]) + 1,
            "roomy_margin": left,
            "head": head,
            "headroom": headroom,
            "strip": strip,
        },
        **{"label": label, "focus": focus, "marked": marked},
        hue=tone,
    )
    return Chart(
        spec,
        {"cells": cells},
        labelled_rows(columns, rows, values),
        sentence_rows=n if strip else 0,
    )


def wrap(words: Sequence[str]) -> tuple[Any, Any, Any]:
    """Break words into lines, and return each word's line, start and width in ems."""
    places, line, x = [], 0, 0.0
    for word in words:
        width = min(width_in_ems(word), 10) + 0.55
        if x + width > LINE_EMS:
            line, x = line + 1, 0
        places.append((line, x, width))
        x += width + 0.1
    lines, starts, widths = np.array(places).T
    return lines, starts, widths


@cache
def _template(with_sentence: bool, axes: tuple[str, str]) -> Spec:
    x, y = "left + datum.slot * cell", "top + datum.i * step"
    box = exprs(x=f"{x} + 1", x2=f"{x} + cell - 1", y=f"{y} + 1", y2=f"{y} + step - 1")
    colour = "datum.negative ? tone.muted : tone[hue]"
    row_tone, column_tone = ("tone.query", "tone.key") if axes[0] else ("tone.ink", "tone.muted")
    layers = [
        layer("cells", "!datum.blocked").mark_rect(
            cornerRadius=4, **box, **exprs(fill=colour, opacity="0.06 + 0.94 * datum.shade")
        ),
        layer("cells", "datum.blocked").mark_rect(
            cornerRadius=4,
            strokeDash=[3, 3],
            strokeWidth=1,
            strokeOpacity=0.6,
            **box,
            **exprs(stroke="tone.muted", fill="tone.query", fillOpacity="datum.shade"),
        ),
        layer("cells", "cell >= 14").mark_text(
            **exprs(x=f"{x} + cell / 2", y=f"{y} + step / 2", text=CELL_TEXT),
            **exprs(fontSize="cell < 23 ? max(8, cell / 2.2) : clamp(cell / 3, 10, 13)"),
            **exprs(fill=f"datum.blocked && !datum.shade ? tone.muted : {TEXT_ON_SHADE}"),
        ),
        layer("cells", "datum.j == 0").mark_text(
            align="right",
            fontSize=13,
            **exprs(limit=f"margin - 6 - {CAPTION if axes[0] else 0}"),
            **exprs(x="left - 6", y=f"{y} + step / 2", text="datum.row", fill=row_tone),
            **exprs(fontWeight="datum.i == active ? 700 : 400"),
        ),
        layer("cells", "datum.i == 0").mark_text(
            fontSize=12,
            **exprs(limit="slant ? 70 : cell"),
            **exprs(x=f"{x} + cell / 2 - (slant ? 4 : 0)", y="top - (slant ? 6 : 10)"),
            **exprs(text="datum.column", fill=column_tone),
            **exprs(
                angle="slant && length(datum.column) > 1 ? 315 : 0",
                align="slant ? 'left' : 'center'",
            ),
        ),
        layer("cells", "datum.i == active && datum.j == 0").mark_rect(
            cornerRadius=5,
            strokeWidth=1.5,
            filled=False,
            **exprs(x="left", x2="left + m * cell", y=y, y2=f"{y} + step", stroke=row_tone),
        ),
        layer("cells", "datum.i == focus && datum.j == marked").mark_rect(
            cornerRadius=4, strokeWidth=2.5, filled=False, **box, **exprs(stroke="tone.ink")
        ),
    ]
    if axes[0]:
        corner = layer("cells", "datum.i == 0 && datum.j == 0")
        layers += [
            corner.mark_text(
                text=axes[0],
                angle=270,
                fontSize=12,
                **exprs(x="left - margin + 7", y="top + n * step / 2", fill=row_tone),
            ),
            corner.mark_text(
                text=axes[1],
                fontSize=12,
                **exprs(x="left + m * cell / 2", y="strip + 8", fill=column_tone),
            ),
        ]
    if with_sentence:
        layers += _sentence()
    row_labels = (
        targets("cells", "datum.j == 0")
        .transform_calculate(j="-1")
        .mark_rect(opacity=0, **exprs(x="left - margin", x2="left", y=y, y2=f"{y} + step"))
        .encode(tooltip="row:N")
    )
    whole_cells = (
        targets("cells")
        .transform_calculate(tip="datum.row + ' → ' + datum.column + ':  ' + datum.text")
        .mark_rect(opacity=0, **exprs(x=x, x2=f"{x} + cell", y=y, y2=f"{y} + step"))
        .encode(tooltip="tip:N")
        .add_params(hover_selection())
    )
    return template(
        *layers,
        row_labels,
        whole_cells,
        active=ACTIVE_ROW,
        # Where the cells would get too small for their numbers, the row labels give way.
        margin="clamp(width - 23 * m - 2 - 0.3 * headroom, min(roomy_margin, 66), roomy_margin)",
        cell="clamp((width - margin - 2 - headroom * (m > 6 ? 0.3 : 0.6)) / m, 1, 96)",
        left="max(margin, (width - m * cell) / 2)",
        slant="label > cell && headroom > 0",
        top="head + (slant ? headroom : 0)",
        step="(height - top - 2) / n",
        font=f"min(17, width / {LINE_EMS})",
    )


def _sentence() -> list[Any]:
    row, top = "datum.i == max(active, 0)", f"22 + datum.line * {LINE_HEIGHT}"
    return [
        layer("cells", f"{row} && datum.j == 0").mark_text(
            align="left", fontSize=14, fontWeight=700, x=0, y=9, limit=300,
            **exprs(text="datum.row + ' →'", fill="tone.query"),
        ),
        layer("cells", row).mark_rect(
            cornerRadius=5,
            **exprs(x="datum.start * font", x2="(datum.start + datum.ems) * font"),
            **exprs(y=top, y2=f"{top} + 26", fill="tone.weight", opacity="datum.shade"),
        ),
        layer("cells", row).mark_text(
            **exprs(x="(datum.start + datum.ems / 2) * font", y=f"{top} + 13", limit="10.6 * font"),
            **exprs(text="datum.column", fontSize="font", fill=TEXT_ON_SHADE),
        ),
    ]  # fmt: skip
