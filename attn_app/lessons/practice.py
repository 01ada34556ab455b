"""The Practice page: write an exercise in the browser, have it judged, and download the work."""

import os
from pathlib import Path

import streamlit as st

from attn_app import settings
from attn_app.charts import heatmap
from attn_app.practice import demos, replies
from attn_app.practice.tasks import task_of
from attn_app.ui.lesson import Lesson
from attn_app.ui.static_files import read_static
from attn_course.judge import EXERCISES, wire
from attn_course.judge.feedback import explain
from attn_course.translation import translate

PYODIDE, SECONDS = "https://cdn.jsdelivr.net/pyodide/v314.0.8/full/", 4
page = Lesson("practice")
t = page.t
if settings.is_graded():
    st.info(t("off"))
    page.link("exercises")
    st.stop()

name = page.select(
    "function",
    list(EXERCISES),
    widget="menu",
    label=lambda f: f"{t(f'assignments.{task_of(f, t.lang).assignment.name}.title')} · {f}",
)
task, key = task_of(name, t.lang), f"practice-{name}-{t.lang}"
assignment = task.assignment
component = st.components.v2.component(
    "practice", css=read_static("practice.css"), js=read_static("practice.js")
)


def store_result() -> None:
    """Judge the browser's reply and keep the result, which is None if Python did not load."""
    reply = st.session_state[key].get("reply")
    if reply == "offline":
        st.session_state.practice = name, None
    elif reply is not None:
        st.session_state.practice = name, replies.judge_reply(name, reply)


def show_result(result: replies.PracticeResult) -> None:
    """Show which aspects passed, the first two mistakes, and what the code printed."""
    verdict = result.verdict
    ticks = " · ".join(
        f"{'✓' if passed else '✗'} {translate(t.lang, f'aspects.{aspect}')}"
        for aspect, passed in verdict.aspects.items()
    )
    if verdict.passed:
        st.success(f"**{t('right')}**  \n{ticks}")
    else:
        st.error(f"**{t('wrong')}**  \n{ticks}")
    for finding in verdict.findings[:2]:
        explanation = explain(name, finding, t.lang)
        st.markdown(f"**{explanation.title}**  \n{explanation.advice}")
        if explanation.rows:  # these may hold the learner's text
            example = "\n".join(f"# {label}\n{text}" for label, text in explanation.rows)
            st.code(example, None, wrap_lines=True)
    if result.printed:
        page.caption("printed")
        st.code(result.printed, None, wrap_lines=True)


last_run, result = st.session_state.get("practice", (None, None))
if last_run != name:
    result = None
left, right = st.columns(2, gap="medium")
with left:
    st.container(key="task").markdown(task.text, unsafe_allow_html=True)  # our own text
    page.link(EXERCISES[name].lesson)
with right:
    st.components.v2.component("editor", js=read_static("editor.min.js"))()
    data = {
        "name": name,
        "stub": task.stub,
        "given": task.given,
        "cases": replies.cases_for_browser(name),
        "functions": assignment.functions,
        "passed": result.verdict.passed if result else None,
        "url": os.environ.get("ATTN_PYODIDE_URL", PYODIDE).rstrip("/") + "/",
        "wire": Path(wire.__file__).read_text("utf-8"),
        "runner": read_static("practice_worker.txt"),
        "seconds": SECONDS,
        "limit": replies.MAX_REPLY,
        "say": {
            word: t(f"say.{word}")
            for word in ("editor", "run", "restart", "starting", "running", "keys")
        },
    }
    component(key=key, data=data, on_reply_change=store_result)
    with st.container(key="verdict"):
        if last_run == name and not result:
            st.warning(t("offline"))
            notebook = assignment.student_notebook(t.lang).read_bytes()
            st.download_button(t("blank", file=assignment.notebook), notebook, assignment.notebook)
        elif result:
            show_result(result)
    page.caption("helpers")

page.markdown("sentence")
words, demo, expected = demos.words(), demos.demo_of(name), demos.expected_table(name)
rows, columns = words[-len(expected) :], demo.columns or words
tables = {"yours": result.table if result else None, "expected": expected}
for column, (side, table) in zip(st.columns(2), tables.items(), strict=True):
    with column:
        if table is None:
            st.info(t("no_table"))
        else:
            page.figure(
                side, heatmap(table, rows, columns, weights=demo.are_weights, sentence=False)
            )

page.markdown("hand_in")
st.markdown(task.question)
data = {
    "assignment": assignment.name,
    "file": assignment.notebook,
    "notebook": assignment.student_notebook(t.lang).read_text("utf-8"),
    "say": {"written": t("say.written"), "download": t("download", file=assignment.notebook)},
}
component(key=f"hand-in-{assignment.name}-{t.lang}", data=data)
page.caption("kept")
page.finish()
