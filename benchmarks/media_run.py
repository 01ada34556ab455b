"""A photo, ten seconds of speech and 200 residues, beside transformers. Needs the peers' Python.

Ours is what a page does: it reads the weights from disk, runs, and prepares every head for
drawing. The peer has its weights in memory, and returns its eager attention.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import transformers as hf

from attn_app.inference import recorders, samples
from attn_core import pretrained
from attn_core.modalities.spectrograms import RATE
from attn_core.pretrained.catalog import IMAGE_MODEL, PROTEIN_MODEL, SPEECH_MODEL

EAGER = {"attn_implementation": "eager", "dtype": torch.float32}
Pair = tuple[Callable[[], Any], Callable[[], Any]]


def image() -> Pair:
    name, photo = IMAGE_MODEL.name, samples.photo("cat")
    ours = pretrained.load_image_model(name, keep_weights=False)
    peer = hf.AutoModel.from_pretrained(name, **EAGER)
    processor, pixels = hf.BitImageProcessorPil.from_pretrained(name), ours.run(photo).pixels.copy()
    options = {"do_resize": False, "do_center_crop": False, "return_tensors": "pt"}
    return (
        lambda: recorders.record_photo(ours, photo),
        lambda: peer(**processor(pixels, **options), output_attentions=True),
    )


def speech() -> Pair:
    name, sound = SPEECH_MODEL.name, np.resize(samples.sound("english"), 10 * RATE)
    ours = pretrained.load_speech_model(name, keep_weights=False)
    peer = hf.WhisperForConditionalGeneration.from_pretrained(name, **EAGER)
    processor = hf.WhisperProcessor.from_pretrained(name)
    options = {"task": "transcribe", "output_attentions": True, "return_dict_in_generate": True}
    return (
        lambda: recorders.record_sound(ours, sound),
        lambda: peer.generate(
            **processor(sound, sampling_rate=RATE, return_tensors="pt"), **options
        ),
    )


def protein() -> Pair:
    name, chain = PROTEIN_MODEL.name, (samples.structure("globin").sequence * 2)[:200]
    ours = pretrained.load_protein_model(name, keep_weights=False)
    peer = hf.EsmForMaskedLM.from_pretrained(name, **EAGER)
    given = hf.AutoTokenizer.from_pretrained(name)(chain, return_tensors="pt")
    return (
        lambda: recorders.record_protein(ours, chain),
        lambda: peer.predict_contacts(given.input_ids, given.attention_mask),
    )


def seconds(work: Callable[[], Any]) -> float:
    times = []
    for _ in range(6):
        start = time.perf_counter()
        with torch.inference_mode():
            work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


if __name__ == "__main__":
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    for make in (image, speech, protein):
        ours, peer = map(seconds, make())
        print(f"{make.__name__:10}ours {ours:.2f} s, transformers {peer:.2f} s", flush=True)
