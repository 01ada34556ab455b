"""One cell's arithmetic, written out as Markdown with Q, K and V in their colours."""

from attn_app.charts.base import format_number
from attn_core import AttentionTrace
from attn_core.demos.arithmetic import softmax_terms


def cell_arithmetic(trace: AttentionTrace, step: str, i: int, j: int) -> str:
    """Return the sum that gives cell (i, j) of one step of attention, as Markdown."""
    if step == "score":
        pairs = zip(trace.Q[i], trace.K[j], strict=True)
        left = " + ".join(f"{_factor(q, 'orange')} × {_factor(k, 'blue')}" for q, k in pairs)
        result = trace.scores[i, j]
    elif step == "scale":
        left = f"{format_number(trace.scores[i, j])} ÷ √{trace.Q.shape[1]}"
        result = trace.scaled[i, j]
    elif step == "softmax":
        top, terms, total = softmax_terms(trace, i)
        left = f"exp({format_number(trace.scaled[i, j])} − {_factor(top)}) ÷ "
        left += f"({' + '.join(map(format_number, terms))})"
        left += f" = {format_number(terms[j])} ÷ {format_number(total)}"
        result = trace.weights[i, j]
    else:
        pairs = zip(trace.weights[i], trace.V[:, j], strict=True)
        left = " + ".join(f"{_factor(w, 'violet')} × {_factor(v, 'green')}" for w, v in pairs)
        result = trace.output[i, j]
    return f"**{left} = {format_number(result)}**"


def _factor(value: float, colour: str | None = None) -> str:
    text = format_number(value)
    text = f"({text})" if text.startswith("−") else text
    return f":{colour}[{text}]" if colour else text
