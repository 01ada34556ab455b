"""A chart in its card: title, alt text, and its numbers as a table and as CSV."""

import csv
import html
import io
from typing import Any

import pyarrow as pa
import streamlit as st

from attn_app.charts import Chart, NumberRows
from attn_app.streamlit_adapter import Container
from attn_app.ui import link_state
from attn_course.files.spreadsheets import escape_formula
from attn_course.translation import Translator


def figure(
    key: str, chart: Chart, title: str, alt: str, t: Translator, click_sets: tuple[str, ...] = ()
) -> None:
    """Draw a chart in its card. A click sets the controls `click_sets` to its row and column."""

    # A chart reports only a changed selection, so it starts afresh when its controls move.
    widget = "-".join(["chart", key, *(str(link_state.get(name)) for name in click_sets)])

    def picked() -> None:
        for point in st.session_state[widget].selection.get("pick") or []:
            cell = (str(point.get("i")), str(point.get("j")))
            link_state.update(dict(zip(click_sets, cell, strict=False)))

    with st.container(border=True, key=f"figure-{key}", gap="xsmall"):
        st.markdown(f"**{title}**")
        numbers = st.popover(t("numbers"), type="tertiary", key=f"numbers-{key}", on_change="rerun")
        if numbers.open:
            table = chart.numbers()
            numbers.html(as_html(table, title))
            numbers.download_button(
                t("download_csv"), as_csv(table), f"{key}.csv", "text/csv", on_click="ignore"
            )
        clicks: dict[str, Any] = (
            {"on_select": picked, "selection_mode": "pick"} if click_sets else {}
        )
        st.vega_lite_chart(spec=_with_data(chart), width="stretch", alt=alt, key=widget, **clicks)


def draw_preview(place: Container, chart: Chart, alt: str) -> None:
    """Draw a chart that is about to be replaced, without a card."""
    place.vega_lite_chart(spec=_with_data(chart), width="stretch", alt=alt)


def _with_data(chart: Chart) -> dict[str, Any]:
    # Arrow tables skip Streamlit's detour through pandas.
    return chart.spec | {"datasets": {name: pa.table(d) for name, d in chart.data.items()}}


def as_html(table: NumberRows, title: str) -> str:
    """Return a chart's numbers as an accessible HTML table, with all text escaped."""

    def cell(value: object, scope: str | None) -> str:
        text = html.escape(f"{value:.4g}" if isinstance(value, float) else str(value))
        return f'<th scope="{scope}">{text}</th>' if scope and text else f"<td>{text}</td>"

    head = "".join(cell(value, "col") for value in table[0])
    body = "".join(
        f"<tr>{cell(row[0], 'row')}{''.join(cell(value, None) for value in row[1:])}</tr>"
        for row in table[1:]
    )
    region = f'class="numbers" role="region" tabindex="0" aria-label="{html.escape(title)}"'
    return f"<div {region}><table><tr>{head}</tr>{body}</table></div>"


def as_csv(table: NumberRows) -> bytes:
    """Return a chart's numbers as a CSV file, in which no text can act as a formula."""
    out = io.StringIO()
    csv.writer(out).writerows(
        [escape_formula(v) if isinstance(v, str) else v for v in r] for r in table
    )
    return out.getvalue().encode("utf-8-sig")  # Excel needs the mark to read Japanese
