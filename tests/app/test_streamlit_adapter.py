"""What the dashboard relies on beyond Streamlit's public API."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.uploaded_file_manager import UploadedFileRec

import attn_core
from attn_app import cli, streamlit_adapter
from tests.support.pages import ROOT

CHECKED_VERSION = "1.69"
APP = ROOT / "attn_app"


def test_the_installed_streamlit_is_the_one_that_was_checked():
    assert st.__version__.startswith(f"{CHECKED_VERSION}."), (
        f"Streamlit is {st.__version__}. Check attn_app/streamlit_adapter.py, the selectors in "
        "attn_app/static/style.css and page.js, and tests/support/pages.py against it. Then run "
        "the browser tests, and change CHECKED_VERSION."
    )


def test_only_the_adapter_imports_from_inside_streamlit():
    inside = re.compile(r"^\s*(from streamlit\b|import streamlit\.)|\bst\.(_|runtime)", re.M)
    found = [path.name for path in APP.rglob("*.py") if inside.search(path.read_text("utf-8"))]
    assert found == ["streamlit_adapter.py"]


def test_an_upload_is_freed_and_others_stay(monkeypatch):
    manager = MemoryUploadedFileManager("/upload")
    for file_id in "ab":
        manager.add_file("visitor", UploadedFileRec(file_id, "name", "text/plain", b"data"))
    context = SimpleNamespace(session_id="visitor", uploaded_file_mgr=manager)
    monkeypatch.setattr(streamlit_adapter, "get_script_run_ctx", lambda: context)
    streamlit_adapter.free_upload("a")
    assert [file.file_id for file in manager.get_files("visitor", ["a", "b"])] == ["b"]


def test_the_hidden_option_and_the_styled_elements_still_exist():
    assert isinstance(st.get_option("runner.postScriptGC"), bool)
    styled = set(re.findall(r'data-testid="(\w+)"', (APP / "static/style.css").read_text("utf-8")))
    scripts = Path(st.__file__).parent.glob("static/**/*.js")
    frontend = b"".join(path.read_bytes() for path in scripts)
    assert styled and not {name for name in styled if name.encode() not in frontend}


def test_the_command_prints_its_version(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["attn-app", "--version"])
    cli.main()
    assert capsys.readouterr().out == f"attn-app {attn_core.__version__}\n"


def test_the_command_passes_other_options_to_streamlit_run(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["attn-app", "--help"])
    with pytest.raises(SystemExit, match="0"):
        cli.main()
    assert "--server.port" in capsys.readouterr().out
