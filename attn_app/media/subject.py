"""What a page looks at: a sample, from its recording if that is enough, or a visitor's own."""

import hashlib
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st
from PIL import Image

from attn_app.media import runs, samples
from attn_app.media.study import Study, recording
from attn_app.models import asking
from attn_core import pretrained
from attn_core.pretrained.catalog import IMAGE_MODEL, PROTEIN_MODEL, SPEECH_MODEL, ModelSpec
from attn_core.support.arrays import Array
from attn_course.translation import Translator


@dataclass(frozen=True)
class Subject:
    offer: ModelSpec
    open_model: Callable[..., Any]
    run: Callable[..., Study]
    question: Hashable  # tells it from every other subject
    sample: str | None

    def is_recorded(self, *layers: str) -> bool:
        return self.sample is not None and set(layers) <= recording(self.sample).layers.keys()

    def marked(self, label: object, layer: str) -> str:
        """A sample's choice that needs the model itself gets an arrow, which the page explains."""
        return f"{label} ↓" if self.sample and not self.is_recorded(layer) else str(label)

    def study(self, layers: Collection[str], t: Translator, key: str = "own") -> Study | None:
        """With these layers at least. None if there is none yet, and the page has said why."""
        if self.sample and self.is_recorded(*layers):
            return recording(self.sample)
        # A class's results soon push each other out of the shared cache, so keep what is on show.
        kept: dict[str, tuple[Hashable, Study]] = st.session_state.setdefault("studies", {})
        wanted, place = (self.offer.name, self.question, *layers), st.empty()
        if key not in kept or kept[key][0] != wanted:

            def work(model: Any) -> Study:
                says = t("model.progress", title=self.offer.title)
                return self.run(model, report=lambda share: place.progress(share, says))

            whole = asking.ask(self.offer, self.open_model, work, self.question, t, key)
            place.empty()
            if whole is None:
                return None
            kept[key] = wanted, Study({name: whole.layers[name] for name in layers}, whole.facts)
        return kept[key][1]


def photo(sample: str, own: Any = None) -> Subject:
    def run(model: Any, **options: Any) -> Study:
        image = samples.photo(sample) if own is None else Image.fromarray(own)
        return runs.study_photo(model, image, **options)

    source = (sample, sample) if own is None else (_fingerprint(own), None)
    return Subject(IMAGE_MODEL, pretrained.load_image_model, run, *source)


def sound(sample: str, own: Array | None = None, language: str | None = None) -> Subject:
    if own is None:
        run = partial(runs.study_sound, sound=samples.sound(sample))
        return Subject(SPEECH_MODEL, pretrained.load_speech_model, run, sample, sample)
    run, question = partial(runs.study_sound, sound=own, language=language), _fingerprint(own)
    return Subject(SPEECH_MODEL, pretrained.load_speech_model, run, (question, language), None)


def protein(sample: str, own: str | None = None) -> Subject:
    sequence = own or samples.structure(sample).sequence
    run = partial(runs.study_protein, sequence=sequence)
    return Subject(
        PROTEIN_MODEL, pretrained.load_protein_model, run, sequence, None if own else sample
    )


def _fingerprint(array: Any) -> Hashable:
    return array.shape, hashlib.sha256(array.tobytes()).digest()
