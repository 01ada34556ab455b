"""The course's messages, in English and Japanese."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "ja")


@cache
def messages(lang: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "text" / f"{lang}.toml").read_text("utf-8"))


def say(lang: str, key: str, /, **values: object) -> str:
    """The message "table.name", filled in."""
    table, name = key.split(".")
    return str(messages(lang)[table][name]).format(**values)
