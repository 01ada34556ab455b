"""Every use of Streamlit beyond its public `st` API.

tests/app/test_streamlit_adapter.py fails on a new version of Streamlit, and says what to check.
"""

from collections.abc import Sequence
from pathlib import Path

from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx

Container = DeltaGenerator  # what st.container, st.columns and st.empty return


def run_server(script: Path, options: Sequence[str], command_name: str) -> None:
    """Do `streamlit run` in this process."""
    from streamlit.web import cli

    cli.main(["run", str(script), *options], prog_name=command_name)


def stop_if_abandoned() -> None:
    """End this run of the script if its visitor has left or has asked for another.

    Streamlit itself checks only when the script draws something.
    """
    if context := get_script_run_ctx(suppress_warning=True):
        context.yield_check()


def free_upload(file_id: str) -> None:
    """Drop an uploaded file, which Streamlit would hold for as long as its visitor stays."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]
