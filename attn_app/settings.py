"""What the person who hosts the dashboard may set, in the environment or in Cloud's secrets."""

import os

import streamlit as st


def get(name: str) -> str:
    """Return a setting as text, which is empty if it is not set.

    Streamlit copies secrets to the environment, but leaves out `true` and `false`.
    """
    if st.secrets.load_if_toml_exists() and name in st.secrets:
        return str(st.secrets[name]).strip()
    return os.environ.get(name, "").strip()


def is_on(name: str) -> bool:
    """Tell whether a setting is a word such as 1 or true."""
    return get(name).lower() in ("1", "true", "yes", "on")


def is_graded() -> bool:
    """Tell whether the course is graded, so that no page may give an answer away.

    Only a clear no turns it off: a misspelt yes must not show the answers.
    """
    return get("ATTN_GRADED").lower() not in ("", "0", "false", "no", "off")
