"""A chart in its card: title, alt text, its numbers as a table, and buttons for PNG and CSV.

The buttons, clicks and in-chart sliders are no widgets, since each of those would cost time on
every rerun. One script for the whole page, static/figure.js, reports them as edits of controls.
"""

import csv
import html
import io
import re
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import streamlit as st

from attn_app.charts import Chart, NumberRows
from attn_app.charts.base import QUANTITY
from attn_app.streamlit_adapter import Container
from attn_app.ui import link_state
from attn_app.ui.shared_drawings import draw_shared
from attn_app.ui.static_files import read_static
from attn_course.files.spreadsheets import escape_formula
from attn_course.translation import Translator


def listen_to_figures(page: str) -> None:
    """Put on the page the script that reports what is done to its figures."""
    key = f"script-{page}"

    def edited() -> None:
        edits = st.session_state[key].get("edits") or {}
        new = {
            name: edit for name, edit in edits.items() if edit[0] > link_state.received("figures")
        }
        if new:
            link_state.note_received("figures", max(serial for serial, _ in new.values()))
            link_state.update({name: text for name, (_, text) in new.items()})

    _script(
        key=key,
        data={"page": page, "received": link_state.received("figures")},
        on_edits_change=edited,
    )


def figure(
    key: str,
    chart: Chart,
    title: str,
    alt: str,
    t: Translator,
    controls: Mapping[str, str],
    show_numbers: bool,
) -> None:
    """Draw a chart in its card.

    `controls` may name what a click `picks`, the `slider` with its `value`, and what the card's
    own Reset button `resets`.
    """
    plain = plain_title(title)
    file = f"attention-{link_state.current().page}-{key}".replace("_", "-")
    settings = {"key": key, "title": plain, "file": file, **controls}
    if chart.slider:
        settings["received"] = str(link_state.received("figures"))
    heading = f"{_tools(settings, show_numbers, t)} **{title}**"

    def card() -> Container:
        box = st.container(border=True, key=f"figure-{key}", gap="xsmall")
        box.markdown(heading, unsafe_allow_html=True)
        box.vega_lite_chart(spec=_with_data(chart), width="stretch", alt=alt)
        return box

    request = link_state.get(f"csv_{key}")
    if not show_numbers and not request:
        draw_shared((key, heading, alt, chart.spec, chart.data), card)
        return
    with card():
        table = _numbers_on_show(chart, plain, controls.get("value"))
        if show_numbers:
            st.html(as_html(table, plain))
        if request:
            text = as_csv(_named(table, plain)).decode()
            _script(
                key=f"script-csv-{key}",
                data={"csv": text, "name": f"{file}.csv", "request": request},
            )
            link_state.update({f"csv_{key}": None})


def plain_title(title: str) -> str:
    """Return a title without its Markdown.

    >>> plain_title(":orange[$Q = XW_Q$] (3 × 2)")
    'Q = XW_Q (3 × 2)'
    """
    return re.sub(r":[a-z]+\[(.*?)\]", r"\1", title).replace("$", "").replace("^\\top", "ᵀ")


def _script(**arguments: Any) -> None:
    st.components.v2.component("figure", js=read_static("figure.js"))(**arguments)


def _tools(settings: Mapping[str, str], show_numbers: bool, t: Translator) -> str:
    buttons = [
        f'<button data-action="numbers" aria-expanded="{str(show_numbers).lower()}">'
        f"{t('numbers')}</button>",
        f'<button data-action="png" aria-label="{t("download_png")}">PNG</button>',
        f'<button data-action="csv" aria-label="{t("download_csv")}">CSV</button>',
    ]
    if "resets" in settings:
        buttons.append(f'<button data-action="reset">{t("reset")}</button>')
    data = " ".join(f'data-{name}="{html.escape(text)}"' for name, text in settings.items())
    return f'<span class="figure-tools" {data}>{"".join(buttons)}</span>'


def _numbers_on_show(chart: Chart, title: str, slider_value: str | None) -> NumberRows:
    """Return the numbers that are on show, which for a chart with a slider are one frame's."""
    header, *rows = chart.numbers()
    if slider_value is not None:
        rows = [row for row in rows if row[0] == float(slider_value)]
    if header[-1] == QUANTITY:
        header = [*header[:-1], title]
    return [header, *rows]


def _named(table: NumberRows, title: str) -> NumberRows:
    """Put the title in a header's empty corner, unless a column has it already."""
    header = list(table[0])
    if title not in header and "" in header:
        header[header.index("")] = title
    return [header, *table[1:]]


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
