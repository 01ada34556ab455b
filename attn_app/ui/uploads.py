"""A visitor's own file: take it, and keep only its small decoded form."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from attn_app.media.errors import MAX_MEGABYTES, UploadError
from attn_app.models import service
from attn_app.ui import link_state
from attn_course.translation import Translator

T = TypeVar("T")


def file_uploader(
    name: str,
    read: Callable[[bytes], T],
    t: Translator,
    resets: Sequence[str],
    kinds: str | None = None,
    record: bool = False,
) -> T | None:
    """What `read` made of the last usable file. It belongs to this visitor's session alone.

    `clears` names the controls that point into it.
    """
    state = st.session_state.setdefault(f"own-{name}", {"turn": 0})
    key = f"upload-{name}-{state['turn']}"
    files = [st.file_uploader(t("upload"), kinds, key=key, max_upload_size=MAX_MEGABYTES)]
    if record:
        files.append(st.audio_input(t("record"), key=f"microphone-{key}"))
    if file := next(filter(None, files), None):
        try:
            with st.spinner(t("reading_file")):
                state["value"] = read(file.getvalue())
            link_state.update(dict.fromkeys(resets))
        except UploadError as error:
            state["error"] = UploadError(error.kind, **error.values)  # a traceback holds the file
        except service.Busy:
            state["error"] = UploadError("busy")
        state["turn"] += 1
        _forget(file)
        st.rerun()

    def remove() -> None:
        state.pop("value", None)
        st.session_state.pop("studies", None)
        link_state.update(dict.fromkeys(resets))

    value: T | None = state.get("value")
    if refused := state.pop("error", None):
        show_error(refused, t)
    if value is not None:
        if refused:
            st.caption(t("previous_file"))
        st.button(t("remove_file"), key="remove", icon=":material/delete:", on_click=remove)
    return value


def show_error(error: UploadError, t: Translator) -> None:
    st.warning(t(f"upload_error.{error.kind}", **error.values))


def _forget(file: UploadedFile) -> None:
    """Streamlit would hold every upload in memory for as long as its visitor stays."""
    context = get_script_run_ctx()
    if context and (remove := getattr(context.uploaded_file_mgr, "remove_file", None)):
        remove(context.session_id, file.file_id)
