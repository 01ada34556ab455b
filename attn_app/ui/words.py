"""Split a visitor's text into the words of a small chart, or fold it for a search."""

import unicodedata

import regex

MAX_CHARACTERS = 200
# Japanese has no spaces, so a change of script ends a word. \X keeps an emoji whole.
_WORD = regex.compile(
    r"[\p{Han}々]+|\p{Hiragana}+|[\p{Katakana}ー]+"
    r"|(?:(?![\p{Han}\p{Hiragana}\p{Katakana}])[\p{L}\p{N}]\p{M}*['’]?)+"
    r"|(?![\s\p{C}])\X"
)
_KATAKANA = {code: code + ord("ァ") - ord("ぁ") for code in range(ord("ぁ"), ord("ゖ") + 1)}


def split_words(text: str) -> list[str]:
    """Split English or Japanese text into words, signs and emoji.

    >>> split_words("It's 猫がサカナを食べる 👍🏽!")
    ["It's", '猫', 'が', 'サカナ', 'を', '食', 'べる', '👍🏽', '!']
    """
    return list(_WORD.findall(text))


def search_form(text: str) -> str:
    """Fold away what a search should ignore: case, width, the kind of kana, and separators.

    >>> [search_form(text) for text in ("Ｓｅｌｆ-attention", "えんこーだー", "ｴﾝｺｰﾀﾞ")]
    ['selfattention', 'エンコーダ', 'エンコーダ']
    """
    folded = unicodedata.normalize("NFKC", text).casefold().translate(_KATAKANA)
    return str(regex.sub(r"[\s\p{Pd}・]", "", folded)).removesuffix("ー")
