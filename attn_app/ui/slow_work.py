"""Work that takes seconds: run on request, one piece at a time, and shared by all visitors."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

import streamlit as st

from attn_app.models import service
from attn_course.translation import Translator

T = TypeVar("T")


@dataclass(frozen=True)
class _Kept(Generic[T]):
    value: T
    nbytes: int = 200_000  # more than any of these results takes


def is_cached(key: Hashable) -> bool:
    return service.remembered(key) is not None


def run(key: Hashable, work: Callable[[], T], t: Translator) -> T | None:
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


def measure_button(key: Hashable, work: Callable[[], T], t: Translator) -> T | None:
    """A button that measures, or once someone has pressed it, measures again."""
    place = st.empty()
    is_wanted = st.session_state.pop("measure_again", False) or is_cached(key)
    if is_wanted or place.button(
        t("measure"), key="measure", icon=":material/timer:", type="primary"
    ):
        place.button(
            t("measure_again"), key="again", icon=":material/timer:", on_click=_again, args=(key,)
        )
        return run(key, work, t)
    return None


def _again(key: Hashable) -> None:
    service.forget(key)
    st.session_state.measure_again = True


def warn_if_unsteady(seconds: Sequence[float], t: Translator) -> None:
    """Of quadratic work at doubling sizes. Each should be about four times the last."""
    if any(not 2 < later / earlier < 10 for earlier, later in pairwise(seconds)):
        st.info(t("unsteady"))
