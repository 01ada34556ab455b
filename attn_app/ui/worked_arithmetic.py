"""One cell's arithmetic, written out as Markdown with Q, K and V in their colours."""

from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from attn_app.charts.base import short_decimal
from attn_core import AttentionTrace
from attn_core.demos.arithmetic import softmax_terms
from attn_core.support.arrays import Array

RESULTS = {"score": "scores", "scale": "scaled", "softmax": "weights", "sum": "output"}
MOST_DECIMALS = 8


class _Side(NamedTuple):
    """One side of an equation, and what a pencil makes of its numbers as they are printed."""

    text: str
    value: Decimal


def cell_arithmetic(trace: AttentionTrace, step: str, i: int, j: int) -> str:
    """Return the sum that gives cell (i, j) of one step of attention, as Markdown.

    Typed numbers are whole. Others get as many decimals as it takes to arrive at the printed
    result. Two sides are joined by = only if they are equal as printed, and otherwise by ≈.
    """
    result = _printed(getattr(trace, RESULTS[step])[i, j], 2)
    for decimals in range(2, MOST_DECIMALS + 1):
        sides = _working(trace, step, i, j, decimals)
        if all(abs(side.value - result) < Decimal("0.005") for side in sides):
            break
    line = sides[0].text
    for left, right in pairwise([*sides, _Side(_write(result), result)]):
        line += f" {'=' if left.value == right.value else '≈'} {right.text}"
    return f"**{line}**"


def _working(trace: AttentionTrace, step: str, i: int, j: int, decimals: int) -> list[_Side]:
    if step == "score":
        return [_dot(trace.Q[i], trace.K[j], ("orange", "blue"), decimals)]
    if step == "sum":
        return [_dot(trace.weights[i], trace.V[:, j], ("violet", "green"), decimals)]
    if step == "scale":
        score, d_k = _printed(trace.scores[i, j], decimals), trace.Q.shape[1]
        return [_Side(f"{_write(score)} ÷ √{d_k}", score / Decimal(d_k).sqrt())]
    largest, exps, _ = softmax_terms(trace, i)
    score, top = _printed(trace.scaled[i, j], decimals), _printed(largest, decimals)
    terms = [_printed(term, decimals) for term in exps]
    total = sum(terms, Decimal(0))
    expanded = f"exp({_write(score)} − {_factor(top)}) ÷ ({' + '.join(map(_write, terms))})"
    return [
        _Side(expanded, (score - top).exp() / total),
        _Side(f"{_write(terms[j])} ÷ {_write(total)}", terms[j] / total),
    ]


def _dot(left: Array, right: Array, colours: tuple[str, str], decimals: int) -> _Side:
    products, total = [], Decimal(0)
    for pair in zip(left, right, strict=True):
        a, b = (_printed(value, decimals) for value in pair)
        products.append(f":{colours[0]}[{_factor(a)}] × :{colours[1]}[{_factor(b)}]")
        total += a * b
    return _Side(" + ".join(products), total)


def _printed(value: float, decimals: int) -> Decimal:
    exact = short_decimal(float(value))
    return Decimal(f"{value:z.{decimals}f}") if exact is None else exact


def _write(number: Decimal) -> str:
    return f"{number:f}".replace("-", "−")


def _factor(number: Decimal) -> str:
    return f"({_write(number)})" if number < 0 else _write(number)
