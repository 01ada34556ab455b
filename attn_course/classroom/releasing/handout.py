"""Which of the files beside a source notebook students get."""

import re
from pathlib import Path, PurePosixPath

MAX_SEARCHED_BYTES = 50 * 2**20  # of one file, for nbgrader's markers
_STAFF_WORD = re.compile(
    r"(?<![a-z])(solutions?|answers?|answerkey|staff|instructors?|teachers?|tas?|graders?|grading"
    r"|marking|mark[-_ ]?scheme|rubrics?|private|autotests)(?![a-z])|^(notes?|todo)(\.|$)"
    r"|解答|模範|採点|教員|講師|^メモ"
)
_MARKER = re.compile(rb"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME)")
_REGION = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS|MARK SCHEME).*?END \1", re.S)


def is_named_for_staff(name: str) -> bool:
    """Say whether a file's or folder's name marks it as the staff's.

    >>> [is_named_for_staff(name) for name in ("TA_notes.md", "modelAnswer.py", "data.csv")]
    [True, True, False]
    """
    return bool(_STAFF_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def without_hidden_parts(source: str) -> str:
    """Return a cell's text less its solutions, hidden tests and mark schemes."""
    return _REGION.sub("", source)


def staff_files(folder: Path, files: list[str], handout: str) -> dict[str, str]:
    """Return the files to keep back, each with a key of the [withheld] messages.

    `handout` is all that students read. A name that appears in it is not the staff's.
    """
    found = {}
    for name in files:
        parts = PurePosixPath(name).parts
        if any(part.startswith(".") for part in parts) and not _is_mentioned(name, handout):
            found[name] = "hidden"
        elif any(map(is_named_for_staff, parts)) and not _is_mentioned(name, handout):
            found[name] = "name"
        elif _has_marker(folder / name):
            found[name] = "marker"
    return found


def _is_mentioned(name: str, handout: str) -> bool:
    """Say whether the handout names a file, imports it, or names its folder with a wildcard."""
    path = PurePosixPath(name)
    patterns = [rf"(?<![\w.-]){re.escape(path.name)}(?![\w-])"] if path.suffix else []
    patterns += [rf"{re.escape(part)}/(\*|\{{|[\"'`])" for part in path.parts[:-1]]
    patterns.append(rf"[\"'`]{re.escape(name)}[\"'`]")
    if path.suffix == ".py":
        module = re.escape(path.parts[0].removesuffix(".py"))
        patterns.append(rf"^\s*(import {module}\b|from {module}\b\S* import)")
    return bool(re.search("|".join(patterns), handout, re.M))


def _has_marker(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_MARKER.search(file.read(MAX_SEARCHED_BYTES)))
