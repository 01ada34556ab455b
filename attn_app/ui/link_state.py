"""Keep the language and the controls' values in the URL's query.

Streamlit's own binding stores displayed labels, which would tie a link to one language.
"""

import streamlit as st

from attn_course.translation import LANGUAGES


def load() -> str:
    """Read the query for this run, and return the language."""
    state = st.session_state
    # After a control moves, our record is newer than the query that the browser sent.
    if not state.pop("touched", False):
        state.query = st.query_params.to_dict()
    for requested in (state.query.get("lang"), state.get("lang"), st.context.locale, LANGUAGES[0]):
        if (lang := str(requested).lower()[:2]) in LANGUAGES:
            break
    state.lang = lang
    return lang


def get(name: str) -> str | None:
    """Return a link parameter, or None if it is not set."""
    query: dict[str, str] = st.session_state.query
    return query.get(name)


def update(changes: dict[str, str | None]) -> None:
    """Set link parameters, from a widget's callback. None restores a default."""
    merged = st.session_state.query | changes
    st.session_state.query = {name: text for name, text in merged.items() if text is not None}
    st.session_state.touched = True


def publish_fragment(changes: dict[str, str | None]) -> None:
    """Write one fragment's controls to the URL, and keep the other parameters.

    Another fragment's control may have moved too, and that fragment not yet have run.
    """
    update(changes)
    del st.session_state.touched
    publish(st.session_state.query)


def publish(controls: dict[str, str]) -> None:
    """Replace the URL's query with the language and these controls."""
    query = st.session_state.query = {"lang": st.session_state.lang, **controls}
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)
