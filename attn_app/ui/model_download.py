"""Offer a model's download, and show its progress or why it failed. The lesson never waits."""

import time

import streamlit as st

from attn_app.inference import downloads
from attn_core.pretrained.catalog import ModelSpec
from attn_course.translation import Translator

STALLED_SECONDS = 20


def ensure(spec: ModelSpec, t: Translator, key: str) -> bool:
    """Tell whether the model is on the server. If it is not, show how things stand."""
    job = downloads.latest(spec)
    if job and not job.finished.is_set():
        _awaited().add(spec.name)
        _follow(job, spec, t)
    elif job and job.failure and spec.name in _awaited():
        st.warning(t(f"model.{job.failure}"))
        offer_retry(spec, t, key, damaged=job.again or job.failure == "broken")
    elif downloads.is_ready(spec):
        return True
    else:
        st.info(t("model.needed"))
        st.button(
            t("model.download", title=spec.title, size=_size(spec, t)),
            key=f"download-{key}",
            type="primary",
            icon=":material/download:",
            on_click=_start,
            args=(spec, False),
        )
    return False


def offer_retry(spec: ModelSpec, t: Translator, key: str, damaged: bool) -> None:
    """Show a button that downloads what is missing, or everything if the files are damaged."""
    st.button(t("model.again"), key=f"again-{key}", on_click=_start, args=(spec, damaged))


def _awaited() -> set[str]:
    """Return the models whose download this visitor has started or watched."""
    names: set[str] = st.session_state.setdefault("awaited_models", set())
    return names


def _start(spec: ModelSpec, again: bool) -> None:
    _awaited().add(spec.name)
    downloads.start(spec, again)


def _size(spec: ModelSpec, t: Translator) -> str:
    return t("model.size", megabytes=spec.megabytes) if spec.megabytes else ""


def _follow(job: downloads.Download, spec: ModelSpec, t: Translator) -> None:
    """Show a progress bar that redraws itself, and redraws the page when the download ends."""
    is_drawn = False

    @st.fragment(run_every=1)
    def progress() -> None:
        if is_drawn and job.finished.is_set():
            st.rerun()
        megabytes = job.bytes_done / 1e6
        share = min(1.0, megabytes / (spec.megabytes or 1000))
        st.progress(share, t("model.downloading", done=megabytes, size=_size(spec, t)))
        if (seconds := int(time.monotonic() - job.moved_at)) >= STALLED_SECONDS:
            st.warning(t("model.stalled", seconds=seconds))

    progress()
    is_drawn = True
