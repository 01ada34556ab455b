"""One more call for each function, on a real sentence, and the table that its result makes."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from attn_app.models import recorded
from attn_core import attention_trace, causal_mask, masked_softmax
from attn_core.support.arrays import Array
from attn_course.judge import Case

WORDS = 9
Demo = tuple[Case, Callable[[Any], Array]]


def words() -> list[str]:
    return recorded.example("minilm").tokens.words[1 : 1 + WORDS]


@cache
def demos() -> dict[str, Demo]:
    reading, (layer, head) = recorded.example("minilm"), recorded.EXAMPLES["minilm"][1:3]
    Q, K = (x[layer, head, 1 : 1 + WORDS].astype(float) for x in (reading.Q, reading.K))
    n, d, eye = WORDS, Q.shape[-1], np.eye(WORDS)
    trace, both = attention_trace(Q, K, eye), np.hstack([Q, K])
    first, second = np.split(np.eye(2 * d), 2, axis=1)
    whole, swapped = np.eye(2 * d), np.hstack([second, first])
    start = np.full(n, -np.inf), np.zeros(n), np.zeros((n, n))

    def weigh(Q: Array, K: Array) -> Array:
        return attention_trace(Q, K, K).weights

    def masking(mask: Array) -> Array:
        return masked_softmax(trace.scaled, mask)

    calls: dict[str, tuple[tuple[Any, ...], Callable[[Any], Array]]] = {
        "softmax": ((trace.scaled,), np.asarray),
        "attention_entropy": ((trace.weights,), lambda entropy: entropy[:, None]),
        "causal_mask": ((n,), masking),
        "padding_mask": ((np.array([6]), n), lambda mask: masking(mask[0])),
        "masked_softmax": ((trace.scaled, causal_mask(n)), np.asarray),
        "scaled_dot_product_attention": ((Q, K, eye), lambda result: result[1]),
        "self_attention": ((both, first, second, first), lambda result: result[1]),
        "split_heads": ((both, 2), lambda parts: weigh(*parts)),
        "merge_heads": ((np.stack([Q, K]),), lambda x: weigh(x[:, :d], x[:, d:])),
        "multi_head_attention": ((both, whole, swapped, whole, whole, 2), lambda r: r[1][0]),
        "sinusoidal_encoding": ((n, d), lambda places: weigh(Q + places, K + places)),
        "rope": ((np.stack([Q, K]), np.arange(n)), lambda parts: weigh(*parts)),
        "sliding_window_mask": ((n, 3), masking),
        "cached_attention": ((Q[4:], K[4:], eye[4:], K[:4], eye[:4]), lambda result: result[0]),
        "online_softmax_step": ((start, trace.scaled, eye), lambda s: s[2] / s[1][:, None]),
        "softmax_backward": ((trace.weights, eye[[1] * n]), np.asarray),
        "attention_backward": ((Q, K, eye, eye), lambda grads: grads[2].T),
    }
    return {name: (Case("demo", args), table) for name, (args, table) in calls.items()}
