"""Every name, parameter, command, flag and page of the last release still works."""

import importlib
import inspect
import json
import re
import subprocess
import sys
from pkgutil import resolve_name

import pytest

from attn_app import main as dashboard
from attn_core.support.moved_names import MOVED
from attn_course.cli import main
from tests.support.hub import CHECKPOINTS
from tests.support.imports import PACKAGES, ROOT, imports_of, python_files

RELEASED = json.loads((ROOT / "tests/data/released-api.json").read_text("utf-8"))


@pytest.mark.parametrize("module_name", RELEASED["names"])
def test_names_and_parameters(module_name):
    module = importlib.import_module(module_name)
    for name, released in RELEASED["names"][module_name].items():
        found = getattr(module, name)
        if released is None:
            continue
        parameters = list(inspect.signature(found).parameters.values())
        assert [parameter.name for parameter in parameters[: len(released)]] == released, name
        for added in parameters[len(released) :]:
            assert added.default is not added.empty, f"{name} now requires {added.name}"


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_commands_and_flags(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    assert set(RELEASED["commands"][command]) - flags == set()


def test_page_paths(monkeypatch):
    import streamlit as st
    from streamlit.testing.v1 import AppTest

    paths, real_page = set(), st.Page

    def page(*args, url_path, **kwargs):
        paths.add(url_path)
        return real_page(*args, url_path=url_path, **kwargs)

    monkeypatch.setattr(st, "Page", page)
    dashboard._pages.cache_clear()  # they are made once for all visitors
    assert not AppTest.from_file(str(ROOT / "app.py"), default_timeout=60).run().exception
    assert set(RELEASED["pages"]) - paths == set()


@pytest.mark.parametrize("old", MOVED)
def test_each_moved_name_is_the_new_thing(old):
    module, _, name = old.partition(":")
    if "." in name:
        owner, attribute = name.split(".")
        assert isinstance(getattr(resolve_name(f"{module}:{owner}"), attribute), property)
    elif name:
        assert resolve_name(old) is resolve_name(MOVED[old])
    else:
        assert resolve_name(old).__name__ in (old, MOVED[old])
        assert not (ROOT / (old.replace(".", "/") + ".py")).exists()


def test_old_attributes_of_objects():
    from attn_core.scaling import dice_sum

    from attn_core.pretrained import Trace, load

    assert dice_sum(1).chances == pytest.approx([1 / 6] * 6)
    model = load(CHECKPOINTS / "llama")
    trace = model.run("the cat")
    assert isinstance(trace, Trace)
    assert trace.layers.seen is trace.layers.attention
    assert trace.layers.hidden is trace.layers.hidden_states
    assert model.transformer.design.rope_speeds is model.transformer.architecture.rope_frequencies


def test_every_way_to_import_an_old_name_in_a_new_process():
    code = """
import attn_core.cost, pickle
from attn_core import sound
from attn_core.wrong_masks import *
from attn_core.pretrained.hub import Checkpoint
assert attn_core.cost.pairs(3) == 9 and attn_core.scaling.dice_sum(1).span == 5
assert sound.RATE == 16000 and leaked_weight
assert pickle.loads(b"cattn_core.training\\nSetup\\n.")().task == "reverse"
assert not hasattr(attn_core.cost, "nothing")
"""
    run = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")


def test_the_product_uses_no_old_name():
    old_names = tuple(old.replace(":", ".") + "." for old in MOVED)
    for path in python_files(*PACKAGES, "benchmarks"):
        assert not [name for name in imports_of(path) if f"{name}.".startswith(old_names)], path
