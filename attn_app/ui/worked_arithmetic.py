"""One cell's arithmetic, written out as Markdown with Q, K and V in their colours."""

from attn_app.charts.base import number
from attn_core import AttentionTrace
from attn_core.demos.arithmetic import softmax_terms


def cell_arithmetic(trace: AttentionTrace, step: str, i: int, j: int) -> str:
    if step == "score":
        pairs = zip(trace.Q[i], trace.K[j], strict=True)
        left = " + ".join(f"{_factor(q, 'orange')} × {_factor(k, 'blue')}" for q, k in pairs)
        result = trace.scores[i, j]
    elif step == "scale":
        left = f"{number(trace.scores[i, j])} ÷ √{trace.Q.shape[1]}"
        result = trace.scaled[i, j]
    elif step == "softmax":
        top, terms, total = softmax_terms(trace, i)
        left = f"exp({number(trace.scaled[i, j])} − {_factor(top)}) ÷ "
        left += f"({' + '.join(map(number, terms))}) = {number(terms[j])} ÷ {number(total)}"
        result = trace.weights[i, j]
    else:
        pairs = zip(trace.weights[i], trace.V[:, j], strict=True)
        left = " + ".join(f"{_factor(w, 'violet')} × {_factor(v, 'green')}" for w, v in pairs)
        result = trace.output[i, j]
    return f"**{left} = {number(result)}**"


def _factor(value: float, colour: str | None = None) -> str:
    text = number(value)
    text = f"({text})" if text.startswith("−") else text
    return f":{colour}[{text}]" if colour else text
