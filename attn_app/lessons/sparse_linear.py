"""Lesson: what sparse and linear attention save, and how far they are from the exact result."""

from typing import Any

import numpy as np
import streamlit as st

from attn_app.charts import Series, bars, lines, percent_bars, thumbnails
from attn_app.inference.recording import load_recording
from attn_app.ui import slow_work
from attn_app.ui.lesson import Lesson, chart_and_controls
from attn_app.ui.units import in_bytes, in_words
from attn_core import approximate
from attn_core.demos import approximations, measure

SIZES, LONG = (256, 512, 1024, 2048), 8192
LOOKS = {
    "exact": ("ink", "dotted"),
    "window": ("weight", "dots"),
    "strided": ("other", "dots"),
    "kernel": ("muted", "dashed"),
}
page = Lesson("sparse-linear")
t = page.t


@st.cache_resource(max_entries=64, show_spinner=False)
def compare(source: str, *settings: int) -> dict[str, approximations.Comparison]:
    """Run every approximation on a recorded or a random head."""
    heads = load_recording("heads").outputs
    Q, K, V = (
        measure.random_head(*heads["local"].shape[1:]) if source == "random" else heads[source]
    )
    return approximations.compare(Q, K, V, approximations.methods(*settings))


def error_bars(results: dict[str, approximations.Comparison]) -> Any:
    """Return a chart of each approximation's error."""
    shares = [result.error for result in results.values()][1:]
    return percent_bars([t(f"way.{way}") for way in results][1:], shares)


@page.fragment
def patterns() -> None:
    """Draw each approximation's weights, error and work, for the chosen settings."""
    view, side = chart_and_controls()
    with side, page.control_panel():
        source = page.select("source", ["broad", "local", "induction", "random"], widget="menu")
        settings = (
            page.slider("window", 1, 64, 8, 1),
            page.slider("stride", 1, 8, 4, 1),
            page.slider("global", 0, 8, 1, 1),
        )
    results = compare(source, *settings)
    names = [t(f"way.{way}") for way in results]
    with view:
        page.figure("patterns", thumbnails([result.weights for result in results.values()], names))
        page.figure("errors", error_bars(results))
    with side:
        page.caption(
            "random" if source == "random" else "recorded", n=len(results["exact"].weights)
        )
    page.markdown("ways")

    if card := page.quiz(right="c"):
        with card:
            for column, head in zip(st.columns(2), ("local", "induction"), strict=True):
                with column:
                    page.figure(head, error_bars(compare(head, 8, 4, 1)))
            page.markdown(
                "why",
                **{head: compare(head, 8, 4, 1)["window"].error for head in ("local", "induction")},
            )

    page.markdown("work")
    counts = approximations.multiplications(LONG, 64, *settings)
    page.figure("work", bars(names, [*counts.values()], texts=lambda c: in_words(c, t)), n=LONG)


def run_measurements() -> dict[str, tuple[list[float], int]]:
    """Measure each method's time at every size, and its memory at the largest."""
    ways = approximations.methods(64, 8, 1)
    return {
        way: (
            [measure.time_attention(n, repeats=2, method=ways[way]) for n in SIZES],
            measure.peak_bytes(SIZES[-1], method=ways[way]),
        )
        for way in LOOKS
    }


page.markdown("measure_it")
if measured := slow_work.measure_button("sparse", run_measurements, t):
    slow_work.warn_if_unsteady(measured["exact"][0], t)
    left, right = st.columns(2)
    series = [
        Series(
            t("slope", way=t(f"way.{way}"), slope=measure.log_log_slope(SIZES, times)),
            SIZES,
            np.multiply(times, 1000),
            *LOOKS[way],
        )
        for way, (times, _) in measured.items()
    ]
    peaks = [peak for _, peak in measured.values()]
    with left:
        page.figure("time", lines(series, t("tokens"), t("milliseconds"), log="xy"))
    with right:
        page.figure("memory", bars([t(f"way.{way}") for way in measured], peaks, texts=in_bytes))

page.formula_and_code(approximate.window_attention, approximate.kernel_attention)
page.finish()
