"""What a page needs of one run of a model: small enough to keep, and to ship."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from attn_app.charts.head_overview import Mosaic, mosaic
from attn_core import AttentionTrace, attention_trace, causal_mask
from attn_core.demos.inspection import head_scores
from attn_core.heads import share_heads
from attn_core.pretrained.text_model import TextTrace
from attn_core.pretrained.tokens import Tokens
from attn_core.support.arrays import Array

CANDIDATES = 6


class Summary(NamedTuple):
    overview: Mosaic
    scores: dict[str, Array]  # each (layers, heads)
    average: Array  # over every head


@dataclass(frozen=True, eq=False)
class Reading:
    """Weights are not kept: attn_core makes any head's again from Q and K."""

    tokens: Tokens
    Q: Array  # (layers, heads, n, d_k)
    K: Array
    value_lengths: Array  # (layers, heads, n)
    scales: list[float]
    causal: bool
    following: list[tuple[str, float]]  # a decoder's likeliest next tokens

    @classmethod
    def of(cls, trace: TextTrace) -> Self:
        design, seen = trace.model.transformer.architecture, trace.layers.attention
        lengths = [np.linalg.norm(share_heads(layer.V, design.n_heads), axis=-1) for layer in seen]
        scales = [design.scale(seen[0].Q.shape[-1], layer) for layer in range(len(seen))]
        following = trace.top_tokens(CANDIDATES) if trace.model.predicts else []
        return cls(
            trace.text,
            trace.queries,
            trace.keys,
            np.array(lengths),
            scales,
            design.causal,
            following,
        )

    def layer(self, number: int) -> AttentionTrace:
        """Of all its heads. The values are stood in for by their lengths."""
        Q, n = self.Q[number], len(self.tokens.ids)
        K, V = share_heads(self.K[number], len(Q)), self.value_lengths[number, ..., None]
        mask = causal_mask(n) if self.causal else None
        return attention_trace(Q, K, V, mask, scale=self.scales[number])

    @cached_property
    def summary(self) -> Summary:
        weights = np.array([self.layer(number).weights for number in range(len(self.Q))])
        scores = head_scores(weights, self.tokens.ids)
        return Summary(mosaic(weights), scores, weights.mean(axis=(0, 1)))

    def best_heads(self, score: str, count: int = 5) -> list[tuple[int, int]]:
        table = self.summary.scores[score]
        order = np.argsort(-table, axis=None, kind="stable")[:count].tolist()
        return [divmod(place, table.shape[1]) for place in order]

    @property
    def nbytes(self) -> int:
        return self.Q.nbytes + self.K.nbytes + self.summary.average.nbytes + 500_000
