import streamlit as st

from attn_app.charts import Points, heatmap, plane
from attn_app.lesson import Lesson, stage
from attn_app.working import working
from attn_core import attention_trace, examples, scaled_dot_product_attention

STEPS = {"score": "scores", "scale": "scaled", "softmax": "weights", "sum": "output"}
page = Lesson("four-steps")
t = page.t

step = page.choice("step", list(STEPS), clears=["column"])
view, side = stage()
with side, page.play():
    edits = ["Q", "K", "V", "row", "column", "strength"]
    preset = page.choice("preset", ["self", "cross", "sentence"], look="menu", clears=edits)
    if preset == "sentence":
        head = examples.cat_on_mat(page.slider("strength", 1, 20, 10, 1))
    else:
        head = examples.small_self() if preset == "self" else examples.small_cross()
    queries, keys, Q, K, V = head
    dimensions = [t("dimension", number=d + 1) for d in range(V.shape[1])]
    columns = dimensions if step == "sum" else keys
    row, column = page.word("row", queries, default=1), page.word("column", columns)
with side:
    page.note(f"data.{preset}")

if card := page.predict(right="a"):
    small = examples.small_self()
    with card:
        outputs = [scaled_dot_product_attention(small.Q[1:2] * f, *small[3:])[0] for f in (1, 10)]
        moved = [Points(o, [f"q × {f}"], "weight", "diamond") for o, f in zip(outputs, (1, 10), strict=True)]
        page.figure("stretched", plane([Points(small.V, small.keys, "value"), *moved]))
        page.say("why")

page.say("edit")
left, right = stage()
if preset == "sentence":
    with right:
        page.say("strength")
else:
    with right, page.play():
        Q = page.matrix("Q", Q, queries, tone="query")
        K = page.matrix("K", K, keys, tone="key")
        V = page.matrix("V", V, keys, tone="value")
trace = attention_trace(Q, K, V)

with view:
    chart = heatmap(
        getattr(trace, STEPS[step]),
        queries,
        columns,
        axes=("", "") if step == "sum" else page.axes,
        tone="value" if step == "sum" else "weight",
        weights=step == "softmax",
        focus=row,
        marked=column,
        largest=abs(trace.scores).max() if step == "scale" else None,
    )
    page.figure(step, chart, picks=("row", "column"))
    page.say(f"step.{step}", query=queries[row], column=columns[column], d_k=Q.shape[1])
    st.markdown(working(trace, step, row, column))
with left:
    values = Points(V, keys, "value", pull=trace.weights[row])
    output = Points(trace.output[row : row + 1], [t("output")], "weight", "diamond")
    page.figure("mixture", plane([values, output]), query=queries[row])
    chart = heatmap(trace.weights, queries, keys, axes=page.axes, weights=True, focus=row)
    page.figure("weights", chart, picks=("row",))

page.formula(scaled_dot_product_attention)
page.finish()
