"""A large Unigram tokenizer in a tenth of the memory.

The library builds a trie of every piece, which is 340 MB for 250,000 pieces. A piece that is no
part of the text cannot be chosen, so this gives it only those that are.
"""

import json
import threading
from types import SimpleNamespace
from typing import Any

from tokenizers import Tokenizer, models


class PrunedUnigram:
    """A Unigram tokenizer with the few methods of a Tokenizer that Vocabulary calls."""

    def __init__(self, config: dict[str, Any]) -> None:
        self._pieces, self._scores = zip(*config["model"]["vocab"], strict=True)
        self._ids = {piece: at for at, piece in enumerate(self._pieces)}
        self._longest = max(map(len, self._pieces))
        # The lowest score sets that of the unknown token, so it must stay.
        lowest = self._scores.index(min(self._scores))
        added = [token["id"] for token in config["added_tokens"]]
        self._always = list(dict.fromkeys([config["model"]["unk_id"], *added, lowest]))
        model = config["model"] | {"vocab": self._entries(self._always), "unk_id": 0}
        bare = {"model": model, "padding": None, "truncation": None}
        self._tokenizer = Tokenizer.from_str(json.dumps(config | bare))
        self._lock = threading.Lock()

    def _entries(self, ids: list[int]) -> list[tuple[str, float]]:
        return [(self._pieces[at], self._scores[at]) for at in ids]

    def encode(self, text: str) -> Any:
        """Tokenize with only those pieces that occur in the text."""
        normalizer = self._tokenizer.normalizer
        plain = normalizer.normalize_str(text) if normalizer else text
        # Any part of a word may follow an added token, and so begin a word of its own.
        parts = {
            mark + word[start:end]
            for word in set(plain.replace("▁", " ").split(" "))
            for start in range(len(word) + 1)
            for end in range(start, min(len(word), start + self._longest) + 1)
            for mark in ("", "▁")
        }
        found = {self._ids[part] for part in parts if part in self._ids}
        ids = self._always + sorted(found.difference(self._always))
        with self._lock:
            self._tokenizer.model = models.Unigram(self._entries(ids), 0, False)
            small = self._tokenizer.encode(text)
        special = small.special_tokens_mask  # these come with their true ids
        true_ids = [at if mark else ids[at] for at, mark in zip(small.ids, special, strict=True)]
        return SimpleNamespace(
            ids=true_ids, tokens=small.tokens, offsets=small.offsets, special_tokens_mask=special
        )

    def id_to_token(self, token: int) -> str:
        """Return the piece with this id."""
        return str(self._pieces[token])

    def decode(self, ids: list[int], skip_special_tokens: bool) -> str:
        """Join these pieces into text."""
        return "".join(map(self.id_to_token, ids)).replace("▁", " ")


def can_prune(config: dict[str, Any]) -> bool:
    """Tell whether PrunedUnigram gives the same tokens: no piece may reach across a space."""
    model = config["model"]
    return (
        model.get("type", "Unigram") == "Unigram"
        and not model.get("byte_fallback")
        and "Metaspace" in json.dumps(config["pre_tokenizer"])
        and not any("▁" in piece[1:] for piece, _ in model["vocab"])
        and all(token["id"] < len(model["vocab"]) for token in config["added_tokens"])
    )
