"""Work that takes seconds: run on request, one piece at a time, and shared by all visitors."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

import streamlit as st

from attn_app.models import service
from attn_app.texts import Text

T = TypeVar("T")


@dataclass(frozen=True)
class _Kept(Generic[T]):
    value: T
    nbytes: int = 200_000  # more than any of these results takes


def known(key: Hashable) -> bool:
    return service.remembered(key) is not None


def result(key: Hashable, work: Callable[[], T], t: Text) -> T | None:
    """None if too many are waiting, in which case the page says so."""
    kept: _Kept[T] | None = service.remembered(key)
    try:
        if kept is None:
            with st.spinner(t("working"), show_time=True):
                kept = service.compute(key, lambda: _Kept(work()))
    except service.Busy:
        st.warning(t("model.busy"))
        return None
    return kept.value


def on_request(key: Hashable, work: Callable[[], T], t: Text) -> T | None:
    """A button, until someone has pressed it."""
    place = st.empty()
    if known(key) or place.button(
        t("measure"), key="measure", icon=":material/timer:", type="primary"
    ):
        place.empty()
        return result(key, work, t)
    return None
