"""A page's words: prose in text/LANG/PAGE.md, and short labels in PAGE.toml.

In the Markdown, `<!-- key -->` starts a passage. `{{name}}` or `{{name:.2f}}` takes a
value. Values are numbers or the project's own words, never a visitor's.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent / "text"
PLACEHOLDER = re.compile(r"\{\{(\w+)(?::([^{}]*))?\}\}")


@cache
def load(lang: str, page: str) -> dict[str, str]:
    labels, prose = (FOLDER / lang / f"{page}{suffix}" for suffix in (".toml", ".md"))
    entries = dict(_flatten(tomllib.loads(labels.read_text("utf-8"))))
    parts = re.split(r"<!-- ([\w.-]+) -->", prose.read_text("utf-8") if prose.exists() else "")
    return entries | {key: text.strip() for key, text in zip(parts[1::2], parts[2::2], strict=True)}


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


class Text:
    """Looks a key up in one page's words, then in those that all pages share."""

    def __init__(self, lang: str, page: str = "common") -> None:
        self.lang = lang
        self._own, self._common = load(lang, page), load(lang, "common")

    def get(self, key: str) -> str | None:
        return self._own.get(key, self._common.get(key))

    def __call__(self, key: str, /, **values: object) -> str:
        text = self._own[key] if key in self._own else self._common[key]
        return PLACEHOLDER.sub(lambda found: format(values[found[1]], found[2] or ""), text)
