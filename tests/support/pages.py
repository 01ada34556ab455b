"""Open a page of the dashboard without a browser."""

import json
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from attn_app.main import page_script

ROOT = Path(__file__).parents[2]


def visit(name, /, lang="en", answered=True, **query):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    # Otherwise each AppTest scans every installed package, which takes longer than the page.
    app._bidi_component_manager = BidiComponentManager()
    if "-" in name:  # before a first run, AppTest guesses a page's path from its file name
        app.switch_page(str(page_script("glossary").relative_to(ROOT))).run()
    if answered:
        query.setdefault("guess", "a")
    app.switch_page(str(page_script(name).relative_to(ROOT)))
    app.query_params.update(lang=lang, **query)
    return without_errors(app.run())


def without_errors(app):
    assert not app.exception, (app.exception[0].message, app.exception[0].stack_trace)
    return app


def charts(app):
    """Each figure's spec and tables, by its key."""
    found = {}
    for block in app.main:
        key = getattr(getattr(block, "proto", None), "id", "").partition("-figure-")[2]
        if not key:
            continue
        proto = block.get("vega_lite_chart")[0].proto
        tables = {d.name: pa.ipc.open_stream(d.data.data).read_all() for d in proto.datasets}
        data = {name: table.to_pydict() for name, table in tables.items()}
        found[key] = {"spec": json.loads(proto.spec), "alt": proto.alt, **data}
    return found


def table(chart):
    """A heatmap's cells as they are printed."""
    cells = chart["cells"]
    texts = [text.replace("−", "-").replace("∞", "inf") for text in cells["text"]]
    return np.array(texts, float).reshape(max(cells["i"]) + 1, -1)


def printed(chart):
    return chart["bars"]["text"]


def curve(chart, name):
    points = chart["points"]
    return np.array([y for own, y in zip(points["name"], points["y"], strict=True) if own == name])


def prose(app):
    kinds = (app.markdown, app.caption, app.info, app.warning, app.error)
    return "\n".join(element.value for kind in kinds for element in kind)


@contextmanager
def tracing_calls():
    """Collect the code of every function that pages call meanwhile. Each runs in a new thread."""
    called, before = set(), threading.gettrace()
    threading.settrace(lambda frame, *_: called.add(frame.f_code))
    try:
        yield called
    finally:
        threading.settrace(before)
