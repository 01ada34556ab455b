"""Run an exercise's demo on a real head, and make a table of the result."""

from functools import cache
from typing import Any

import numpy as np

from attn_app.inference.example_texts import EXAMPLES
from attn_app.inference.recording import load_recording
from attn_core import attention_trace
from attn_core.support.arrays import Array
from attn_course.judge import EXERCISES
from attn_course.judge.compare import as_outputs
from attn_course.judge.types import Demo

_TOKENS = slice(1, 10)  # nine words, without [CLS]


def words() -> list[str]:
    """Return the words of the real sentence."""
    return list(load_recording("minilm").outputs["tokens"]["words"][_TOKENS])


@cache
def demo_of(name: str) -> Demo:
    """Return a function's demo, made from the recorded queries and keys of one MiniLM head."""
    example = EXAMPLES["minilm"]
    layer = load_recording("minilm").layer(example.layer)
    Q, K = (x[example.head, _TOKENS].astype(float) for x in (layer.Q, layer.K))
    return EXERCISES[name].demo(attention_trace(Q, K, np.eye(len(K))))


@cache
def expected_table(name: str) -> Array:
    """Return the table that a right answer makes."""
    return demo_of(name).to_table(_expected(name))


def student_table(name: str, value: Any) -> Array | None:
    """Return the table that a student's result makes, or None if its shapes are wrong."""
    exercise = EXERCISES[name]
    got, wanted = as_outputs(exercise, value), as_outputs(exercise, _expected(name)) or []
    if got is None or [part.shape for part in got] != [part.shape for part in wanted]:
        return None
    with np.errstate(all="ignore"):
        return demo_of(name).to_table(got if exercise.outputs else got[0])


@cache
def _expected(name: str) -> Any:
    return EXERCISES[name].reference(*demo_of(name).args)
