"""Messages in English and Japanese, for the course and the dashboard alike.

Short messages live in TOML files, whose tables become dotted keys. Prose lives in Markdown files,
where `<!-- key -->` starts a passage. `{{name}}` or `{{name:.2f}}` takes a value; single braces
are left to LaTeX.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "ja")
PLACEHOLDER = re.compile(r"\{\{(\w+)(?::([^{}]*))?\}\}")


class Translator:
    """One language's messages. Call it with a key to get that message, filled in.

    >>> Translator("en", {"score": "{{points:.1f}} points"})("score", points=2)
    '2.0 points'
    """

    def __init__(self, lang: str, messages: Mapping[str, str]) -> None:
        self.lang, self.messages = lang, messages

    def __call__(self, key: str, /, **values: object) -> str:
        """Return the message with its placeholders filled in."""
        return PLACEHOLDER.sub(
            lambda found: format(values[found[1]], found[2] or ""), self.messages[key]
        )

    def get(self, key: str) -> str | None:
        """Return the message as it is written, or None if there is none."""
        return self.messages.get(key)


def read_messages(paths: Iterable[Path]) -> dict[str, str]:
    """Return the messages of TOML and Markdown files, by key."""
    messages: dict[str, str] = {}
    for path in paths:
        text = path.read_text("utf-8")
        if path.suffix == ".toml":
            messages.update(_flatten(tomllib.loads(text)))
        else:
            parts = re.split(r"<!-- ([\w.-]+) -->", text)
            messages.update(zip(parts[1::2], map(str.strip, parts[2::2]), strict=True))
    return messages


@cache
def course_messages(lang: str, name: str = "*") -> dict[str, str]:
    """Return the messages in attn_course/text/LANG/NAME.toml, by default those of all files."""
    return read_messages(sorted((Path(__file__).parent / "text" / lang).glob(f"{name}.toml")))


def translate(lang: str, key: str, /, **values: object) -> str:
    """Return one of the course's messages, filled in."""
    return Translator(lang, course_messages(lang))(key, **values)


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
