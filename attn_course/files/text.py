"""Text from bytes, however an editor, Excel or a zip tool encoded it."""

import codecs
import re

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Accented Latin letters can pass for Shift-JIS, but only as lone signs among ASCII letters.
_JAPANESE = re.compile(r"[ぁ-ヿ一-鿿ｦ-ﾟ]{2}|(?<![A-Za-z])[ぁ-ヿ一-鿿](?![A-Za-z])")


def decode(data: bytes, western: str = "cp1252") -> tuple[str, str]:
    """The text, with any byte-order mark still on it, and the encoding that restores it.

    >>> decode("山田".encode("cp932")), decode("Müller".encode("cp1252"))
    (('山田', 'cp932'), ('Müller', 'cp1252'))
    """
    likely = [encoding for mark, encoding in _MARKS.items() if data.startswith(mark)]
    if re.match(rb"([\t-~]\0){4}", data):
        likely.append("utf-16-le")
    for encoding in (*likely, "utf-8", "cp932", western):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if encoding != "cp932" or _JAPANESE.search(text):
            return text, encoding
    return data.decode("latin-1"), "latin-1"
