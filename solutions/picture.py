"""The picture that every notebook draws. The build copies it into each of them."""

import numpy as np


def show(weights, rows, columns, title):
    # [en] Draws a matrix of weights. You do not need to read this.
    # [ja] 重みの行列を描きます。中身を読む必要はありません。
    import altair as alt

    cells = [
        {"i": i, "j": j, "weight": float(np.nan_to_num(w)), "text": f"{w:.2f}"}
        for (i, j), w in np.ndenumerate(np.asarray(weights, dtype=float))
    ]
    top = alt.Axis(orient="top", labelAngle=0, labelExpr=f"{list(columns)}[datum.value]")
    left = alt.Axis(labelExpr=f"{list(rows)}[datum.value]")
    grid = alt.Chart(alt.Data(values=cells)).encode(
        x=alt.X("j:O", title=None, axis=top), y=alt.Y("i:O", title=None, axis=left)
    )
    shade = alt.Color("weight:Q", legend=None).scale(domain=[0, 1], range=["#f6f3fd", "#9d7bea"])
    cells = grid.mark_rect(stroke="white").encode(color=shade)
    chart = cells + grid.mark_text().encode(text="text:N")
    return chart.properties(title=title, width=alt.Step(52), height=alt.Step(34))
