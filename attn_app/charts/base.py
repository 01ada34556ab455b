"""What the templates share: colours, drawing in pixels, and measuring text."""

import json
import math
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, NamedTuple

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

Spec = dict[str, Any]
NumberRows = list[list[Any]]  # the first row is the header

# (light, dark). Q, K and V follow the Okabe-Ito palette, darkened to be read as text.
TONES = {
    "query": ("#b04a00", "#ffa25e"),
    "key": ("#0068a8", "#6cc0f5"),
    "value": ("#00755a", "#4fd1a8"),
    "weight": ("#6741c7", "#bda6ff"),
    "other": ("#9a7400", "#e8cf55"),
    "muted": ("#6b6779", "#a39fb2"),
    "ink": ("#211e2b", "#ebe8f2"),
}
NARROWEST = 330  # a chart's width on a phone, in pixels
QUANTITY = "<quantity>"  # a column's header, for which the figure's title stands in


class Slider(NamedTuple):
    """A slider inside a chart: the link parameter that keeps it, and its positions."""

    name: str
    values: Sequence[float]
    default: float


@dataclass(frozen=True)
class Chart:
    """A Vega-Lite spec, its data, and a function that gives its numbers for a reader."""

    spec: Spec
    data: dict[str, dict[str, Any]]  # named tables, column by column
    numbers: Callable[[], NumberRows]
    slider: Slider | None = None
    sentence_rows: int = 0  # how many rows a click can choose among, to light the sentence

    def param(self, name: str) -> Any:
        """Return the value of a parameter."""
        return next(param["value"] for param in self.spec["params"] if param["name"] == name)

    def with_param(self, name: str, value: float) -> "Chart":
        """Return a copy in which a parameter has another value."""
        params = [p | {"value": value} if p["name"] == name else p for p in self.spec["params"]]
        return replace(self, spec=self.spec | {"params": params})


def labelled_rows(
    columns: Sequence[object], labels: Sequence[object], values: ArrayLike
) -> Callable[[], NumberRows]:
    """Return a function that lays out a vector or a matrix, with a label before each row."""

    def numbers() -> NumberRows:
        rows = np.reshape(values, (np.shape(values)[0], -1)).tolist()
        return [["", *columns], *([label, *row] for label, row in zip(labels, rows, strict=True))]

    return numbers


def expr(code: str) -> alt.ExprRef:
    """Wrap a Vega expression, which the browser evaluates."""
    return alt.ExprRef(code)


def layer(data: str, where: str | None = None) -> alt.Chart:
    """Start a layer on a named table, or on those of its rows `where` an expression holds."""
    chart = alt.Chart(alt.NamedData(data))
    return chart.transform_filter(where) if where else chart


def exprs(**properties: str) -> dict[str, Any]:
    """Turn mark properties into Vega expressions. Positions are pixels from the top left."""
    return {name: expr(code) for name, code in properties.items()}


def segment(rows: alt.Chart, x: str, y: str, x2: str, y2: str, **looks: str) -> Any:
    """Draw a straight line for each row. Vega-Lite draws a rule only if its ends are encodings."""
    ends: dict[str, Any] = {k: alt.value(end) for k, end in exprs(x=x, y=y, x2=x2, y2=y2).items()}
    return rows.mark_rule(**exprs(**looks)).encode(**ends)


def template(*layers: Any, fit: bool = False, **derived: str) -> Spec:
    """Build a spec without data from layers.

    `derived` names expressions that the layers use. `fit` makes room for axes.
    """
    light, dark = ({name: pair[side] for name, pair in TONES.items()} for side in (0, 1))
    # The browser knows the theme at once, and the server does not.
    palette = f"luminance(background) < 0.2 ? {json.dumps(dark)} : {json.dumps(light)}"
    params = [alt.param(name, expr=code) for name, code in {"tone": palette, **derived}.items()]
    chart = alt.layer(*layers).add_params(*params)
    spec: Spec = chart.to_dict(validate=False)  # the tests validate every chart
    for part in spec["layer"]:
        part.setdefault("encoding", {})  # Vega-Lite fails on a layer without one
    spec["autosize"] = {"type": "fit" if fit else "none", "contains": "padding"}
    spec["padding"] = dict.fromkeys(("left", "top", "right", "bottom"), 2 if fit else 0)
    spec["config"] = {"mark": {"aria": False}}
    return spec


def with_params(spec: Spec, height: float, **values: float | str) -> Spec:
    """Return a copy of a template, with its height and the values of its parameters."""
    given = [{"name": name, "value": value} for name, value in values.items()]
    return spec | {"height": round(height), "params": [*given, *spec["params"]]}


def hover_selection(field: str = "i") -> Any:
    """Select the row under the pointer, for as long as the pointer is there."""
    return alt.selection_point("hover", fields=[field], on="rect:pointerover", clear="pointerout")


def targets(data: str, where: str | None = None) -> alt.Chart:
    """Start a layer of marks that can be clicked, to pick their row `i` and their column `j`.

    A negative `j` picks the row alone. The marks need a cursor or a tooltip, or Vega-Lite makes
    them ignore the pointer.
    """
    rows: alt.Chart = layer(data, where).transform_calculate(pickable="true")
    return rows


ACTIVE_ROW = "isValid(hover.i) ? hover.i[0] : focus"


def width_in_ems(text: str) -> float:
    """Estimate a text's width, in units of its font size."""
    return sum(1 if unicodedata.east_asian_width(c) in "WF" else 0.53 for c in text)


def label_width(labels: Sequence[str], limit: float, font_size: float = 13) -> float:
    """Estimate the widest label's width in pixels, up to `limit`."""
    return round(min(limit, font_size * max(map(width_in_ems, labels), default=0) + 4))


def format_number(value: float) -> str:
    """Write a number briefly enough for a cell. One that was rounded keeps its last zeros.

    >>> [format_number(x) for x in (2.0, 12.25, 100.5, -0.126, 0.999, -0.001, 123.44, -math.inf)]
    ['2', '12.25', '100.5', '−0.13', '1.00', '0.00', '123.4', '−∞']
    """
    if not math.isfinite(value):
        return {math.inf: "∞", -math.inf: "−∞"}.get(value, "NaN")
    size = abs(value)
    decimals = 2 if size < 100 else 1 if size < 1000 else 0
    rounded = round(value, decimals) + 0  # adding 0 takes the sign off -0.0
    if size >= 1e5:
        text = f"{value:.3g}"
    elif abs(value - rounded) < 1e-9:
        text = f"{rounded:g}"
    else:
        text = f"{rounded:.{decimals}f}"
    return text.replace("-", "−")


def short_decimal(value: float) -> Decimal | None:
    """Return a number as a person could have typed it, or None if it has too many digits.

    >>> short_decimal(0.1 + 0.2), short_decimal(1 / 3)
    (Decimal('0.3'), None)
    """
    text = f"{round(value, 13) + 0:.14g}"  # less floating point's own error
    whole, _, fraction = f"{Decimal(text):f}".partition(".")
    digits = (whole + fraction).lstrip("-0")
    if math.isfinite(value) and len(digits) <= 10 and len(fraction) <= 9:
        return Decimal(text)
    return None


def format_whole(value: float) -> str:
    """Write every digit of a number that could have been typed, and round any other.

    >>> [format_whole(x) for x in (1000.125, -0.004, 2 / 3)]
    ['1000.125', '−0.004', '0.67']
    """
    exact = short_decimal(value)
    return format_number(value) if exact is None else f"{exact:f}".replace("-", "−")
