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


def replied() -> None:
    if (reply := st.session_state[key].get("reply")) is not None:
        st.session_state.practice = (
            name,
            None if reply == "offline" else replies.judge_reply(name, reply),
        )


last, outcome = st.session_state.get("practice", (None, None))
outcome = outcome if last == name else None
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
        "passed": outcome.verdict.passed if outcome else None,
        "url": os.environ.get("ATTN_PYODIDE_URL", PYODIDE).rstrip("/") + "/",
        "wire": Path(wire.__file__).read_text("utf-8"),
        "runner": read_static("in_browser.txt"),
        "seconds": SECONDS,
        "limit": replies.MAX_REPLY,
        "say": {
            word: t(f"say.{word}")
            for word in ("editor", "run", "restart", "starting", "running", "keys")
        },
    }
    component(key=key, data=data, on_reply_change=replied)
    with st.container(key="verdict"):
        if last == name and not outcome:
            st.warning(t("offline"))
            notebook = assignment.student_notebook(t.lang).read_bytes()
            st.download_button(t("blank", file=assignment.notebook), notebook, assignment.notebook)
        elif outcome:
            verdict = outcome.verdict
            marks = (
                f"{'✓' if ok else '✗'} {translate(t.lang, f'aspects.{a}')}"
                for a, ok in verdict.aspects.items()
            )
            (st.success if verdict.passed else st.error)(
                f"**{t('right' if verdict.passed else 'wrong')}**  \n{' · '.join(marks)}"
            )
            for found in (explain(name, finding, t.lang) for finding in verdict.findings[:2]):
                st.markdown(f"**{found.title}**  \n{found.advice}")
                if found.rows:  # these may hold the learner's text
                    st.code(
                        "\n".join(f"# {label}\n{text}" for label, text in found.rows),
                        None,
                        wrap_lines=True,
                    )
            if outcome.printed:
                page.caption("printed")
                st.code(outcome.printed, None, wrap_lines=True)
    page.caption("helpers")

page.markdown("sentence")
words, expected = demos.words(), replies.right_table(name)
rows, columns = words[-len(expected) :], words if expected.shape[1] > 1 else ["H"]
are_weights = name not in ("attention_entropy", "softmax_backward")
tables = {"yours": outcome.table if outcome else None, "expected": expected}
for column, (side, table) in zip(st.columns(2), tables.items(), strict=True):
    with column:
        if table is None:
            st.info(t("no_table"))
        else:
            page.figure(side, heatmap(table, rows, columns, weights=are_weights, sentence=False))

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
