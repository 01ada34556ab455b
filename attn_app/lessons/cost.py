import streamlit as st

from attn_app import heavy
from attn_app.charts import Series, bars, lines
from attn_app.lesson import Lesson, stage
from attn_app.units import in_bytes, in_words
from attn_core.demos import cost, measure

LENGTHS = [2**power for power in range(7, 18)]
TIMED = (256, 512, 1024, 2048)
BYTES = {"float32": 4, "float16": 2, "float8": 1}
page = Lesson("cost")
t = page.t


@page.section
def calculator() -> None:
    view, side = stage()
    with side, page.play():
        n = page.choice("n", LENGTHS, 1024, look="slider", label="{:,}".format)
        d_model = page.choice("d", [128, 256, 512, 768, 1024, 2048, 4096, 8192], 768, look="slider")
        heads = page.choice("heads", [1, 2, 4, 8, 12, 16, 32, 64], 12, look="slider")
        layers = page.slider("layers", 1, 96, 12, 1)
        batch = page.slider("batch", 1, 64, 1, 1)
        precision = BYTES[page.choice("precision", list(BYTES))]
    counts = cost.operation_counts(n, d_model, heads, layers, batch)
    with view:
        tones = ["weight" if step in cost.QUADRATIC_STEPS else "muted" for step in counts]
        texts = [in_words(count, t) for count in counts.values()]
        labels = [t(f"step.{step}") for step in counts]
        page.figure("steps", bars(labels, list(counts.values()), tone=tones, texts=texts))
        with st.grid(3, border=True, min_column_width=150):
            st.metric(t("pairs"), in_words(cost.pairs(n), t))
            st.metric(t("one_head"), in_bytes(cost.weight_bytes(n, precision=precision)))
            st.metric(
                t("all_heads"), in_bytes(cost.weight_bytes(n, heads, layers, batch, precision))
            )
        page.say("share", share=cost.quadratic_share(counts))
        if d_model % heads:
            st.info(t("uneven", d=d_model, heads=heads))

    if card := page.predict(right="b"):
        growth = cost.growth(512, 2048, d_model=768, n_heads=12)
        with card:
            labels, texts = (
                [t(f"step.{s}") for s in growth],
                [f"× {g:.2g}" for g in growth.values()],
            )
            page.figure(
                "growth", bars(labels, list(growth.values()), tone=[*tones, "other"], texts=texts)
            )
            page.say("why", total=growth["total"])

    page.say("longer")
    left, right = st.columns(2)
    with left:
        shown = (512, 2048, 8192)
        texts = [f"{in_words(cost.pairs(s), t)} · {in_bytes(cost.weight_bytes(s))}" for s in shown]
        page.figure(
            "pairs", bars([f"n = {s:,}" for s in shown], [*map(cost.pairs, shown)], texts=texts)
        )
        page.say("memory")
    with right:
        shares = [cost.quadratic_share(cost.operation_counts(s, d_model, heads)) for s in LENGTHS]
        series = [Series(f"d = {d_model}", LENGTHS, shares, "weight", "dots")]
        page.figure("share", lines(series, t("control.n"), t("share_axis"), log="x", height=260))


page.say("timing")
if seconds := heavy.on_request("cost", lambda: [measure.time_attention(size) for size in TIMED], t):
    heavy.check_times(seconds, t)
    series = [Series(t("measured"), TIMED, [1000 * s for s in seconds], "weight", "dots")]
    slope = measure.log_log_slope(TIMED, seconds)
    page.figure("time", lines(series, t("control.n"), t("milliseconds"), log="xy"), slope=slope)
    page.note("noise")

page.formula(cost.operation_counts, cost.weight_bytes)
page.finish()
