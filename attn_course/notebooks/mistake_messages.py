"""`make exercises`: gather the words for known mistakes from the masters into text/LANG/.

An installed package has no masters, and the judge translates from text/LANG/ alone.
"""

import tomllib
from pathlib import Path

from attn_course.catalog import ASSIGNMENTS
from attn_course.notebooks.masters import master_cells
from attn_course.translation import LANGUAGES

_HEADER = (
    "# Generated from solutions/*.py by `make exercises`. Edit the words there.\n\n[mistakes]\n"
)


def messages_path(lang: str) -> Path:
    """Return the path of one language's generated file."""
    return Path(__file__).parents[1] / "text" / lang / "mistakes.generated.toml"


def gather_messages(lang: str) -> str:
    """Return the masters' `mistakes` cells in one language, as one TOML document."""
    text = _HEADER
    for name in ASSIGNMENTS:
        for cell in master_cells(name):
            if "mistakes" in cell.metadata and cell.metadata.get("lang") == lang:
                function = cell.metadata["mistakes"]
                text += f"\n# {function}\n{cell.source.strip()}\n"
                try:
                    tomllib.loads(text)
                except tomllib.TOMLDecodeError as error:
                    raise ValueError(
                        f'solutions/{name}.py: the cell lang="{lang}" mistakes="{function}" '
                        f"is not TOML, or repeats the id of an earlier mistake: {error}"
                    ) from None
    return text


if __name__ == "__main__":
    for lang in LANGUAGES:
        messages_path(lang).write_text(gather_messages(lang), "utf-8", newline="\n")
