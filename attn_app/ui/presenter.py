"""Presenter mode, `?present=1`: one figure at a time, with its controls and a QR code.

The page is drawn as always, and static/presenter*.js rearranges it in the browser. So a lesson
needs no code for it, and turning to another figure does not wait for the server.
"""

import json
from functools import cache

import streamlit as st

from attn_app.ui import link_state
from attn_app.ui.audience_code import audience_code
from attn_app.ui.page_text import translator
from attn_app.ui.static_files import read_static

LABELS = ("previous", "next", "leave", "enlarge")


@cache
def entry_script(lang: str) -> str:
    """Return the script that puts a Present button on an ordinary page."""
    label = json.dumps(translator(lang)("presenter.enter"))
    return f"{read_static('presenter_entry.js')} offerPresenter({label});"


def is_on() -> bool:
    """Tell whether the link asks for presenter mode."""
    return link_state.get("present") == "1"


def link_parameters() -> dict[str, str | None]:
    """Return what presenter mode keeps in the link, with None for what is not set."""
    return {name: link_state.get(name) if is_on() else None for name in ("present", "figure")}


@st.fragment
def stage() -> None:
    """Turn the page into slides, and answer each address that the browser reports with its code."""
    t = translator(st.session_state.lang)
    labels = {name: t(f"presenter.{name}") for name in LABELS}
    data = {"labels": labels, "figure": link_state.get("figure")}
    if address := _reported("address"):
        code = audience_code(address)
        data |= {"address": address, "image": code.image, "message": t(f"presenter.{code.message}")}
    component = st.components.v2.component(
        "presenter",
        css=read_static("presenter.css"),
        js=read_static("presenter_slides.js") + read_static("presenter.js"),
        isolate_styles=False,
    )
    component(
        key="script-presenter",
        data=data,
        on_address_change=lambda: None,
        on_figure_change=_publish_figure,
    )


def _reported(name: str) -> str | None:
    reported: str | None = st.session_state.get("script-presenter", {}).get(name)
    return reported


def _publish_figure() -> None:
    if is_on():
        link_state.publish_fragment({"figure": _reported("figure")}, gone=())
