"""Record links that a release makes, with the view that each opens there.

Run this file from the root of a checkout of that release, with the checkout on PYTHONPATH, and
with HF_HUB_OFFLINE=1 and an empty HF_HOME. It writes tests/data/released-links.json beside itself.
"""

import json
import random
import tomllib
from pathlib import Path

import pyarrow as pa
from streamlit.testing.v1 import AppTest

# What clicks, matrices, text boxes and links between pages write, and averages in the explorer.
WRITTEN = [
    ("qkv", {"X": "2_3_4_5_6_7_8_9_4", "W_Q": "1_0_0_1_-1_0.5", "tie": "true"}),
    ("four-steps", {"step": "sum", "row": "2", "column": "1", "V": "1_2_3_4_5_6"}),
    ("masks", {"mask": "own", "text": "one two", "own": "1_0_1_1"}),
    ("softmax", {"scores": "1_2_3_4", "add": "50"}),
    ("explorer", {"layer": "-1", "query": "2"}),
    ("explorer", {"layer": "-1", "head": "3", "query": "2"}),
    ("explorer", {"layer": "2", "head": "-1", "query": "3", "key": "1", "hide": "true"}),
    ("explorer", {"model": "distilgpt2", "off": "3.10"}),
    ("explorer", {"model": "distilbert"}),
    ("speech", {"sound": "ja"}),
]


def view_of(app):
    """Each control's value, and each figure's marked cell and the shades of its cells."""
    view = {}
    kinds = (app.slider, app.select_slider, app.selectbox, app.pills, app.toggle, app.text_input)
    for widget in (widget for kind in kinds for widget in kind):
        if "-en" in (widget.key or ""):
            view[widget.key.rpartition("-en")[0]] = widget.value
    for block in app.main:
        if key := getattr(getattr(block, "proto", None), "id", "").partition("-figure-")[2]:
            chart = block.get("vega_lite_chart")[0].proto
            for param in json.loads(chart.spec)["params"]:
                if param["name"] in ("focus", "marked", "moment"):
                    view[f"{key}.{param['name']}"] = param["value"]
            for table in chart.datasets:
                cells = pa.ipc.open_stream(table.data.data).read_all().to_pydict()
                if table.name == "cells" and "shade" in cells:
                    shades = enumerate(cells["shade"], 1)
                    view[f"{key}.shades"] = round(sum(at * shade for at, shade in shades), 3)
    return view


def open_link(page, query):
    app = AppTest.from_file(Path("app.py").resolve(), default_timeout=120)
    app.switch_page("attn_app/lessons/glossary.py").run()
    app.switch_page(f"attn_app/lessons/{page.replace('-', '_')}.py")
    app.query_params.update(lang="en", **query)
    return app.run()


def link_after_moving_controls(page, chance):
    app = open_link(page, {})
    for _ in range(5):
        menus = [menu for menu in app.selectbox if isinstance(menu.value, int)]
        if not (widgets := [*app.slider, *app.toggle, *menus]):
            break
        widget = chance.choice(widgets)
        if widget.type == "slider":
            widget.set_value(type(widget.value)(chance.choice([widget.min, widget.max])))
        else:
            widget.set_value(not widget.value if widget.type == "toggle" else chance.choice([0, 1]))
        app.run()
    return {name: text for name, text in app.query_params.items() if name != "lang"}


if __name__ == "__main__":
    chance, links = random.Random(0), list(WRITTEN)
    for script in sorted(Path("attn_app/lessons").glob("[a-z]*.py")):
        page = script.stem.replace("_", "-")
        options = tomllib.loads(Path(f"attn_app/text/en/{page}.toml").read_text("utf-8"))
        choices = {name: list(texts)[-1] for name, texts in options.get("option", {}).items()}
        for query in (link_after_moving_controls(page, chance), choices):
            if query:
                links.append((page, query))
    lines = []
    for page, query in links:
        app = open_link(page, query)
        assert not app.exception and not app.warning, (page, query)
        made = {name: text for name, text in app.query_params.items() if name != "lang"}
        lines.append(json.dumps({"page": page, "query": made, "view": view_of(app)}))
    file = Path(__file__).parents[1] / "data/released-links.json"
    file.write_text("[\n" + ",\n".join(lines) + "\n]\n", "utf-8")
