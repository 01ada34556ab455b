"""The course's messages, in English and Japanese."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "ja")


@cache
def messages(lang: str) -> dict[str, Any]:
    files = (Path(__file__).parent / "text").glob(f"*{lang}.toml")
    return {k: v for file in files for k, v in tomllib.loads(file.read_text("utf-8")).items()}


def say(lang: str, key: str, /, **values: object) -> str:
    """The message "table.name", filled in."""
    table, name = key.split(".")
    return str(messages(lang)[table][name]).format(**values)
