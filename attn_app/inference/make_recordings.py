"""`make record`: run the examples and samples through the live models, and save the recordings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from attn_app.inference import models, samples
from attn_app.inference.analysis import all_weights, best_heads
from attn_app.inference.example_texts import BANKS, EXAMPLES, HEADS, PAIR_MODELS, PAIRS, PASSAGE
from attn_app.inference.recorders import record_photo, record_protein, record_sound, record_text
from attn_app.inference.recording import FOLDER, Recording
from attn_core.demos.inspection import head_scores
from attn_core.pretrained.catalog import IMAGE_MODEL, PROTEIN_MODEL, SPEECH_MODEL, TEXT_MODELS

# A sample's whole recording is too large to ship, so only these layers are saved, quantized.
SAMPLE_LAYERS = {
    "cat": ["self0", "self4", "self8", "self11"],
    "coffee": ["self8"],
    **{name: ["self1", "cross2", "cross3"] for name in samples.SOUNDS},
    "silence": ["cross2", "cross3"],
    **{name: ["self0", "self11"] for name in samples.PROTEINS},
}


def record_example(key: str) -> Recording:
    """Record a text model's example, and what a decoder predicts without its induction heads."""
    model, text = models.load(TEXT_MODELS[key]), EXAMPLES[key].text
    recording = record_text(model, text)
    if model.predicts:
        scores = head_scores(all_weights(recording), recording.outputs["tokens"]["ids"])
        heads_off = sorted(best_heads(scores["induction"]))
        without = record_text(model, text, heads_off).outputs["next_tokens"]
        recording.outputs.update(heads_off=heads_off, next_tokens_without=without)
    return recording


def record_context() -> Recording:
    """Record where "it" looks in each pair of sentences, and the hidden states of "bank"."""
    outputs: dict[str, Any] = {}
    for key in PAIR_MODELS:
        model = models.load(TEXT_MODELS[key])
        for number, (sentence, _, endings) in enumerate(PAIRS):
            for side, ending in enumerate(endings):
                trace = model.run(sentence.format(ending))
                outputs[f"{key}-{number}-{side}"] = trace.attentions[:, :, trace.tokens.index("it")]
                outputs[f"{key}-{number}-{side}-tokens"] = trace.tokens
    model = models.load(TEXT_MODELS["distilbert"])
    traces = [model.run(sentence) for sentences in BANKS.values() for sentence in sentences]
    outputs["bank"] = np.stack([t.hidden_states[:, t.tokens.index("bank")] for t in traces], axis=1)
    return Recording({}, outputs)


def record_heads() -> Recording:
    """Record Q, K and V of the heads that the lesson on sparse attention approximates."""
    trace = models.load(TEXT_MODELS["distilgpt2"]).run(PASSAGE)
    parts = trace.queries, trace.keys, trace.values
    return Recording({}, {name: np.array([x[head] for x in parts]) for name, head in HEADS.items()})


def record_all() -> Iterator[tuple[str, Recording]]:
    """Yield the name of every shipped recording, and a fresh one from the live model."""
    for key in EXAMPLES:
        yield key, record_example(key)
    yield "context", record_context()
    yield "heads", record_heads()
    model = models.load(IMAGE_MODEL)
    for name in samples.PHOTOS:
        yield name, record_photo(model, samples.photo(name))
    model = models.load(SPEECH_MODEL)
    for name in (*samples.SOUNDS, "silence"):
        yield name, record_sound(model, samples.sound(name))
    model = models.load(PROTEIN_MODEL)
    for name in samples.PROTEINS:
        yield name, record_protein(model, samples.structure(name).sequence)


def main() -> None:
    """Replace the shipped recordings."""
    for name, recording in record_all():
        if name in SAMPLE_LAYERS:
            recording.only(SAMPLE_LAYERS[name]).save(FOLDER / f"{name}.npz", quantize=True)
        else:
            recording.save(FOLDER / f"{name}.npz")


if __name__ == "__main__":
    main()
