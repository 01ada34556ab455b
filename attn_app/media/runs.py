"""Run a model on a photo, a sound or a protein, and keep a Study of it."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from attn_app.media import samples
from attn_app.media.study import Layer, Study
from attn_core.modalities import contacts
from attn_core.modalities.patches import attention_distance
from attn_core.pretrained import load_image_model, load_protein_model, load_speech_model
from attn_core.pretrained.catalog import IMAGE_MODEL, PROTEIN_MODEL, SPEECH_MODEL
from attn_core.pretrained.image_model import ImageModel
from attn_core.pretrained.protein_model import ProteinModel
from attn_core.pretrained.speech_model import SpeechModel
from attn_core.pretrained.trace import Trace
from attn_core.pretrained.transformer import Report
from attn_core.support.arrays import Array

# The layers that each sample's recording holds.
RECORDED = {
    "cat": ["self0", "self4", "self8", "self11"],
    "coffee": ["self8"],
    **{name: ["self1", "cross2", "cross3"] for name in samples.SOUNDS},
    "silence": ["cross2", "cross3"],
    **{name: ["self0", "self11"] for name in samples.PROTEINS},
}


def study_photo(model: ImageModel, photo: Image.Image, report: Report | None = None) -> Study:
    trace, jpeg = model.run(photo, report=report), io.BytesIO()
    Image.fromarray(trace.pixels).save(jpeg, "jpeg", quality=85)
    layers = _layers("self", trace, np.s_[1:], np.s_[1:])
    distances = [attention_distance(layer.weights(), trace.grid[1]) for layer in layers.values()]
    facts = {"jpeg": np.frombuffer(jpeg.getvalue(), np.uint8), "distances": np.array(distances)}
    return Study(layers, facts | {"grid": list(trace.grid), "size": model.patch_size})


def study_sound(
    model: SpeechModel, sound: Array, language: str | None = None, report: Report | None = None
) -> Study:
    trace = model.run(sound, language=language, report=report)
    heard = np.s_[: trace.frames]
    layers = _layers("self", trace.encoder, heard, heard)
    facts = {key: getattr(trace, key) for key in ("text", "tokens", "language", "is_complete")}
    facts |= {"mel": trace.mel.astype(np.float16), "aligned": [*map(list, model.alignment_heads)]}
    return Study(layers | _layers("cross", trace.cross, trace.writing, heard), facts)


def study_protein(model: ProteinModel, sequence: str, report: Report | None = None) -> Study:
    trace = model.run(sequence, report=report)
    layers = _layers("self", trace, np.s_[1:-1], np.s_[1:-1])
    facts: dict[str, Any] = {"sequence": sequence, "contacts": trace.contacts.astype(np.float16)}
    if known := samples.structure_of(sequence):
        weights = trace.attentions[..., 1:-1, 1:-1]
        scores = contacts.pair_scores(weights)
        facts |= {
            "precisions": np.array(
                [[contacts.precision(s, known.touching) for s in by] for by in scores]
            ),
            "averaged": contacts.precision(
                contacts.pair_scores(weights.mean(axis=(0, 1))), known.touching
            ),
            "learned": contacts.precision(trace.contacts, known.touching),
        }
    return Study(layers, facts)


def _layers(kind: str, stack: Trace, queries: slice, keys: slice) -> dict[str, Layer]:
    layers = {}
    for number, (Q, K) in enumerate(zip(stack.queries, stack.keys, strict=True)):
        shares = [stack.weights(number, h, queries)[:, keys].sum(axis=1) for h in range(len(Q))]
        parts = Q[:, queries], K[:, keys], np.array(shares)
        layers[f"{kind}{number}"] = Layer(*(part.astype(np.float16) for part in parts))
    return layers


def study_samples() -> Iterator[tuple[str, Study]]:
    sight = load_image_model(IMAGE_MODEL.name)
    for name in samples.PHOTOS:
        yield name, study_photo(sight, samples.photo(name))
    hearing = load_speech_model(SPEECH_MODEL.name)
    for name in (*samples.SOUNDS, "silence"):
        yield name, study_sound(hearing, samples.sound(name))
    folding = load_protein_model(PROTEIN_MODEL.name)
    for name in samples.PROTEINS:
        yield name, study_protein(folding, samples.structure(name).sequence)
