"""Text from bytes, however an editor, Excel or a zip tool encoded it."""

from collections.abc import Sequence

ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp932", "cp1252")


def detect_encoding(data: bytes, candidates: Sequence[str] = ENCODINGS) -> str | None:
    """Return the likeliest of the candidate encodings, or None if the bytes are no text.

    >>> detect_encoding("山田 花子".encode("cp932")), detect_encoding("PÄÄKKÖNEN".encode("cp1252"))
    ('cp932', 'cp1252')
    """
    # chardet would say the same, after loading 34 MB of language models into every grading process.
    if b"\0" not in data and data.decode(errors="replace").encode() == data:
        return "utf-8"
    import chardet

    found = chardet.detect(
        data, include_encodings=candidates, compat_names=False, max_bytes=len(data) + 1
    )
    return found["encoding"]


def decode(data: bytes) -> str:
    """Return the text of a file, without any byte-order mark."""
    return data.decode(detect_encoding(data) or "utf-8", "replace").lstrip("\ufeff")
