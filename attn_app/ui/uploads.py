"""Take a visitor's own file, and keep only its small decoded form."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import streamlit as st

from attn_app.inference import work_queue
from attn_app.media.errors import MAX_MEGABYTES, UploadError
from attn_app.streamlit_adapter import free_upload
from attn_app.ui import link_state
from attn_course.translation import Translator

T = TypeVar("T")


def file_uploader(
    name: str,
    read: Callable[[bytes], T],
    t: Translator,
    resets: Sequence[str],
    kinds: Sequence[str] | None = None,
    record: bool = False,
) -> T | None:
    """Show an uploader, and return what `read` made of the last usable file.

    The result belongs to this visitor's session alone. `resets` names the controls that point into
    it. `record` adds a microphone. `kinds` are what the chooser offers: a category such as "image",
    and the endings that some systems do not count in it.
    """
    state = st.session_state.setdefault(f"own-{name}", {"uploads": 0})
    key = f"upload-{name}-{state['uploads']}"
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
        except work_queue.QueueFull:
            state["error"] = UploadError("busy")
        state["uploads"] += 1
        free_upload(file.file_id)
        st.rerun()

    def remove() -> None:
        state.pop("value", None)
        st.session_state.pop("recordings", None)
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
    """Explain why a file or a sequence cannot be used."""
    st.warning(t(f"upload_error.{error.kind}", **error.values))
