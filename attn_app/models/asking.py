"""Ask for a live run from a page: the download, the queue, and what can go wrong."""

from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

from attn_app.models import service
from attn_app.models.reading import Reading
from attn_app.models.service import Result
from attn_core.pretrained import ModelError, load
from attn_core.pretrained.catalog import ModelSpec
from attn_course.translation import Translator

MAX_TOKENS = 128


def read(
    offer: ModelSpec,
    text: str,
    t: Translator,
    key: str,
    heads_off: tuple[tuple[int, int], ...] = (),
) -> Reading | None:
    def work(model: Any) -> Reading:
        return Reading.of(model.run(model.tokenize(text, MAX_TOKENS), heads_off=heads_off))

    return ask(offer, load, work, (text, heads_off), t, key)


def ask(
    offer: ModelSpec,
    open_model: Callable[..., Any],
    work: Callable[[Any], Result],
    question: Hashable,
    t: Translator,
    key: str,
) -> Result | None:
    """None if there is no result yet, in which case the page has been told why."""
    known: Result | None = service.remembered((offer.name, question))
    if known is not None:
        return known
    try:
        is_ready = service.is_on_disk(offer.name) and not service.running_download(offer.name)
        if not is_ready and not _offer_download(offer, t, key):
            return None
        with st.spinner(t("model.running"), show_time=True):
            return service.compute(
                (offer.name, question), lambda: work(service.model(offer.name, open_model))
            )
    except service.Busy:
        st.warning(t("model.busy"))
    except ModelError as error:
        # Only counts are passed on: a name or a path may be a visitor's text.
        counts = {name: value for name, value in error.values.items() if isinstance(value, int)}
        st.warning(t(f"model.{error.kind}", **counts))
        if error.kind == "broken" and service.can_download(offer.name):
            _offer_again(offer, t, key, damaged=True)
    return None


def _offer_download(offer: ModelSpec, t: Translator, key: str) -> bool:
    job, place = service.running_download(offer.name), st.empty()
    size = t("model.size", megabytes=offer.megabytes) if offer.megabytes else ""
    if not job:
        with place.container():
            st.info(t("model.needed"))
            label = t("model.download", title=offer.title, size=size)
            if not st.button(
                label, key=f"download-{key}", type="primary", icon=":material/download:"
            ):
                return False
        job = service.download(offer.name)
    while not job.finished.wait(0.25):
        share = min(1.0, job.done / 1e6 / (offer.megabytes or 1000))
        place.progress(share, t("model.downloading", done=job.done / 1e6, size=size))
    place.empty()
    if job.error:
        st.warning(t(f"model.{job.error.kind}"))
        _offer_again(offer, t, key, damaged=job.error.kind == "broken")
    return not job.error


def _offer_again(offer: ModelSpec, t: Translator, key: str, damaged: bool) -> None:
    def start() -> None:
        service.download(offer.name, again=damaged)

    st.button(t("model.again"), key=f"again-{key}", on_click=start)
