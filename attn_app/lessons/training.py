"""Lesson: train a tiny attention model, and race it against one that lacks a part."""

from functools import partial

import numpy as np
import streamlit as st

from attn_app.charts import Series, animated, bars, lines
from attn_app.ui import slow_work
from attn_app.ui.figure import draw_preview
from attn_app.ui.lesson import Lesson, chart_and_controls
from attn_core import attention_backward, softmax_backward
from attn_core.demos import training
from attn_core.demos.training import Run, Setup

SETUPS = {"reverse": {}, "cycles": {"task": "cycles", "layers": 2, "steps": 400}}
SEEDS, LETTERS = range(3), "ABCDEFGHIJKLMNOP"
page = Lesson("training")
t = page.t


def train_with_preview(setup: Setup) -> Run | None:
    """Train a model and show the loss as it falls, unless the result is cached."""
    place = st.empty()

    def report(steps: list[int], losses: list[float]) -> None:
        if len(steps) % 3 == 2:
            draw_preview(
                place,
                lines(
                    [Series(t("loss"), steps, losses, "weight")], t("step"), t("loss"), height=220
                ),
                t("loss"),
            )

    run = slow_work.run(setup, partial(training.train, setup, report), t)
    place.empty()
    return run


def race(name: str, seeds: range) -> None:
    """Train both sides of a race on each seed, and draw their losses and accuracies."""
    entries = [
        (side, setup)
        for seed in seeds
        for side, setup in enumerate(training.contestants(name, seed))
    ]
    progress, runs = st.empty(), ([], [])  # type: ignore[var-annotated]
    for done, (side, setup) in enumerate(entries):
        if not slow_work.is_cached(setup):
            progress.progress(done / len(entries), t("racing", done=done + 1, total=len(entries)))
        if not (run := train_with_preview(setup)):
            return
        runs[side].append(run)
    progress.empty()
    names, key = [t(f"side.{name}.{side}") for side in "ab"], "race" if len(seeds) > 1 else "duel"
    series = [
        Series(label, run.steps, run.losses, *look, line=seed)
        for label, look, own in zip(
            names, (("weight", "solid"), ("other", "dashed")), runs, strict=True
        )
        for seed, run in enumerate(own)
    ]
    scores = np.array([[run.accuracy for run in own] for own in runs])
    texts = [
        f"{row.min():.0%} – {row.max():.0%}" if np.ptp(row) >= 0.01 else f"{row.mean():.0%}"
        for row in scores
    ]
    left, right = st.columns(2)
    with left:
        page.figure(f"{key}_loss", lines(series, t("step"), t("loss"), height=260))
    with right:
        page.figure(
            f"{key}_accuracy",
            bars(names, scores.mean(axis=1), tone=["weight", "other"], texts=texts, largest=1),
        )
        page.markdown(f"race.{name}" if len(seeds) > 1 else "why")


@page.fragment
def one_run() -> None:
    """Draw one model's attention pattern as it learns a chosen task."""
    view, side = chart_and_controls()
    with side, page.control_panel():
        task = page.select("task", list(SETUPS), resets=["step"])
        seed = page.slider("seed", 0, 9, 0, 1)
    setup = Setup(**SETUPS[task], seed=seed)  # type: ignore[arg-type]
    with view:
        start = st.empty()
        # The first view trains in a tenth of a second. Anything else waits to be asked for.
        asked = (
            setup == Setup()
            or slow_work.is_cached(setup)
            or start.button(t("train"), type="primary", icon=":material/play_arrow:")
        )
        if asked:
            start.empty()
        if run := train_with_preview(setup) if asked else None:
            tokens = [LETTERS[token] for token in run.example]
            frames = [page.attention_heatmap(w[-1], tokens, sentence=False) for w in run.patterns]
            page.figure("pattern", animated(frames, "step", t("step"), 0, run.steps[1], start=-1))
    with side:
        page.markdown(f"task.{task}")
        if run:
            page.figure(
                "loss",
                lines(
                    [Series(t("loss"), run.steps, run.losses, "weight")],
                    t("step"),
                    t("loss"),
                    height=200,
                ),
                accuracy=run.accuracy,
            )
    with view:
        page.markdown("learning")


if card := page.quiz(right="b"):
    with card:
        race("mask", range(1))

page.markdown("races")
with page.control_panel():
    name = page.select("race", list(training.RACES))
start = st.empty()
ran = all(
    slow_work.is_cached(setup) for seed in SEEDS for setup in training.contestants(name, seed)
)
if ran or start.button(t("start_race"), key="start-race", type="primary", icon=":material/flag:"):
    start.empty()
    race(name, SEEDS)

page.formula_and_code(softmax_backward, attention_backward)
page.finish()
