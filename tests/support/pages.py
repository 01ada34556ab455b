"""Open a page of the dashboard without a browser."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
from streamlit.testing.v1 import AppTest

from attn_app.main import page_script

ROOT = Path(__file__).parents[2]


def visit(name, /, lang="en", answered=True, **query):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    if "-" in name:
        app.run()  # until then, AppTest guesses a page's path from its file name
    if answered:
        app.session_state.predictions = {name: "a"}
    app.switch_page(str(page_script(name).relative_to(ROOT)))
    app.query_params.update(lang=lang, **query)
    return sound(app.run())


def sound(app):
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
