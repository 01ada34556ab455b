"""Summaries of a recording's heads, for the pages and for the `record` command."""

import numpy as np

from attn_app.inference.recording import Recording
from attn_core.support.arrays import Array


def all_weights(recording: Recording) -> Array:
    """Return a text's weights: (layers, heads, n, n)."""
    return np.array([layer.weights() for layer in recording.layers.values()])


def best_heads(scores: Array, count: int = 5) -> list[tuple[int, int]]:
    """Return the (layer, head) of the highest (layers, heads) scores, best first."""
    order = np.argsort(-scores, axis=None, kind="stable")[:count].tolist()
    return [divmod(place, scores.shape[1]) for place in order]


def alignment_weights(speech: Recording) -> Array:
    """Return the mean weights of the cross-attention heads that follow time."""
    heads = speech.outputs["alignment_heads"]
    mean: Array = np.mean([speech.layer(n, "cross").weights(head) for n, head in heads], axis=0)
    return mean
