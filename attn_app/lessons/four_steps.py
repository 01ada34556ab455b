import streamlit as st

from attn_app.charts import Points, heatmap, plane
from attn_app.lesson import Lesson, stage
from attn_app.working import working
from attn_core import attention_trace, scaled_dot_product_attention
from attn_core.demos import examples

STEPS = {"score": "scores", "scale": "scaled", "softmax": "weights", "sum": "output"}
page = Lesson("four-steps")
t = page.t


@page.section
def steps() -> None:
    view, side = stage()
    with view:
        step = page.choice("step", list(STEPS), clears=["column"])
    with side, page.play():
        edits = ["Q", "K", "V", "row", "column", "strength"]
        preset = page.choice("preset", ["self", "cross", "sentence"], look="menu", clears=edits)
        if preset == "sentence":
            queries, keys, Q, K, V = examples.cat_on_mat(page.slider("strength", 1, 20, 10, 1))
            page.say("strength")
        else:
            queries, keys, Q, K, V = (
                examples.small_self if preset == "self" else examples.small_cross
            )()
            Q = page.matrix("Q", Q, queries, tone="query")
            K = page.matrix("K", K, keys, tone="key")
            V = page.matrix("V", V, keys, tone="value")
    trace = attention_trace(Q, K, V)
    columns = [t("dimension", number=d + 1) for d in range(V.shape[1])] if step == "sum" else keys

    with view:
        table = st.container()
        with st.container(horizontal=True, wrap=False):
            row, column = page.word("row", queries, default=1), page.word("column", columns)
        page.note(f"data.{preset}")
    with table:
        chart = heatmap(
            getattr(trace, STEPS[step]),
            queries,
            columns,
            axes=("", "") if step == "sum" else page.axes,
            tone="value" if step == "sum" else "weight",
            weights=step == "softmax",
            focus=row,
            marked=column,
            largest=float(abs(trace.scores).max()) if step == "scale" else None,
        )
        page.figure(step, chart, picks=("row", "column"))
        page.say(f"step.{step}", query=queries[row], column=columns[column], d_k=Q.shape[1])
        st.container(key="working").markdown(working(trace, step, row, column))

    if card := page.predict(right="a"):
        small = examples.small_self()
        points = [Points(small.V, small.keys, "value", joined=True)]
        for when, factor in {"before": 1, "after": 10}.items():
            output = scaled_dot_product_attention(small.Q[1:2] * factor, small.K, small.V)[0]
            points.append(Points(output, [t(when)], "weight", "diamond"))
        with card:
            page.figure("stretched", plane(points))
            page.say("why")

    page.say("edit")
    left, right = st.columns(2)
    with left:
        values = Points(V, keys, "value", pull=trace.weights[row])
        mixed = Points(trace.output[row : row + 1], [t("output")], "weight", "diamond")
        page.figure("mixture", plane([values, mixed]), query=queries[row])
    with right:
        chart = heatmap(trace.weights, queries, keys, axes=page.axes, weights=True, focus=row)
        page.figure("weights", chart, picks=("row",))


page.formula(scaled_dot_product_attention)
page.finish()
