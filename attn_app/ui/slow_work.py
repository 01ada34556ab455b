"""Work that takes seconds: run on request, one piece at a time, and shared by all visitors."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

import streamlit as st

from attn_app.inference import work_queue
from attn_app.streamlit_adapter import stop_if_abandoned
from attn_course.translation import Translator

T = TypeVar("T")


@dataclass(frozen=True)
class _Result(Generic[T]):
    value: T
    nbytes: int = 200_000  # more than any of these results takes


def is_cached(key: Hashable) -> bool:
    """Tell whether some visitor has run this work already."""
    return work_queue.cached(key) is not None


def run(key: Hashable, work: Callable[[], T], t: Translator) -> T | None:
    """Return the result of `work`, or warn and return None if the queue is full."""
    result: _Result[T] | None = work_queue.cached(key)
    try:
        if result is None:
            with st.spinner(t("working"), show_time=True):
                result = work_queue.compute(key, lambda: _Result(work()), stop_if_abandoned)
    except work_queue.QueueFull:
        st.warning(t("model.busy"))
        return None
    return result.value


def measure_button(key: Hashable, work: Callable[[], T], t: Translator) -> T | None:
    """Show a button that runs a measurement, and return the result once there is one."""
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
    work_queue.forget(key)
    st.session_state.measure_again = True


def warn_if_unsteady(seconds: Sequence[float], t: Translator) -> None:
    """Show a notice unless each time is about four times the last.

    That is what quadratic work takes at doubling sizes, on a quiet server.
    """
    if any(not 2 < later / earlier < 10 for earlier, later in pairwise(seconds)):
        st.info(t("unsteady"))
