"""A replayed drawing is what Streamlit would have drawn, and batches lose no message."""

from collections import OrderedDict
from types import SimpleNamespace

import pytest
from streamlit.proto.NewSession_pb2 import NewSession
from streamlit.runtime import app_session
from streamlit.runtime.scriptrunner import ScriptRunnerEvent as Event
from streamlit.testing.v1 import AppTest

from attn_app import streamlit_adapter
from attn_app.ui import shared_drawings
from tests.support.pages import visit


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch):
    monkeypatch.setattr(shared_drawings, "_drawings", OrderedDict())
    monkeypatch.setattr(shared_drawings, "_held_bytes", 0)


def layout(node):
    """Each block and element with its place, less the serial numbers that differ by session."""
    own = None if node.type == "bidi_component" else getattr(node, "proto", None)
    return own, {place: layout(child) for place, child in getattr(node, "children", {}).items()}


@pytest.mark.parametrize(
    ("name", "query"),
    [("start", {"sharpness": "2"}), ("masks", {"text": "a b"}), ("qkv", {"lang": "ja"})],
)
def test_a_replayed_page_equals_one_that_is_drawn(monkeypatch, name, query):
    visit(name), visit(name, **query)
    with monkeypatch.context() as patch:
        patch.setattr(shared_drawings, "record", pytest.fail)
        replayed = layout(visit(name, **query).main)
    monkeypatch.setattr(shared_drawings, "next_place", lambda: None)
    assert replayed == layout(visit(name, **query).main) != layout(visit(name).main)


def places():
    import streamlit as st

    from attn_app.ui.shared_drawings import draw_shared

    outside = st.container()

    @st.fragment
    def part():
        for place in (outside, st.empty(), st.container(), st.container()):
            with place:
                draw_shared("same", lambda: st.text("same"))

    part()
    for number in range(20):
        draw_shared(number, lambda number=number: st.code(str(number) * 1000))


def test_each_place_gets_its_drawing_and_the_cache_keeps_its_limit(monkeypatch):
    app = AppTest.from_function(places, default_timeout=60)
    assert len(app.run().text) == len(app.run().text) == 4 and not app.exception
    shared_drawings._drawings.clear()
    monkeypatch.setattr(shared_drawings, "_held_bytes", 0)
    monkeypatch.setattr(shared_drawings, "CACHE_BYTES", 10_000)
    assert len(app.run().code) == 20
    held = [message for each in shared_drawings._drawings.values() for message in each.messages]
    assert 0 < sum(map(len, held)) <= 10_000


def test_messages_wait_for_the_end_of_a_run_or_for_a_timer():
    soon, later, handled = [], [], []
    session = SimpleNamespace(
        _call_soon_on_event_loop=soon.append,
        _event_loop=SimpleNamespace(call_later=lambda _, callback: later.append(callback)),
        _handle_scriptrunner_event_on_event_loop=lambda _, event, n: handled.append(n),
    )
    for n in range(3):
        streamlit_adapter._hold_event(session, None, Event.ENQUEUE_FORWARD_MSG, n=n)
    soon.pop()()
    assert not soon and not handled
    later.pop()()  # a slow script's spinner gets out
    assert handled == [0, 1, 2]
    streamlit_adapter._hold_event(session, None, Event.ENQUEUE_FORWARD_MSG, n=3)
    streamlit_adapter._hold_event(session, None, Event.SCRIPT_STOPPED_WITH_SUCCESS, n=4)
    for callback in soon:
        callback()
    assert handled == [0, 1, 2, 3, 4] and len(later) == 1


def test_the_theme_is_built_once_and_unset_sections_stay_absent(monkeypatch):
    built = []

    def build(msg, section):
        built.append(section)
        if section == "theme.dark":
            msg.primary_color = "#b39aff"

    monkeypatch.setattr(app_session, "_populate_theme_msg", build)
    streamlit_adapter.build_theme_once()
    for _ in range(2):
        theme = NewSession().custom_theme
        app_session._populate_theme_msg(theme.dark, "theme.dark")
        app_session._populate_theme_msg(theme.sidebar, "theme.sidebar")
        assert theme.dark.primary_color == "#b39aff" and not theme.HasField("sidebar")
    assert built == ["theme.dark", "theme.sidebar"]
