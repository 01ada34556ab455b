"""The image, speech and protein models, against transformers, plain loops and the recordings."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from attn_app.inference import recorders, samples
from attn_core import block, pretrained
from attn_core.modalities import contacts
from attn_core.modalities.patches import bicubic_matrix, patchify
from attn_core.modalities.spectrograms import log_mel
from attn_core.pretrained import ModelError
from attn_core.pretrained.checkpoint import Checkpoint
from tests.support.hub import CHECKPOINTS
from tests.support.recordings import RECORDING_ERROR, distance_from_recording

EXPECTED = np.load(CHECKPOINTS.parent / "media.npz")


def recorded(monkeypatch, model, make, given):
    """The recording, and the trace from which it was made. Its progress must rise."""
    traces, shares, run = [], [], model.run
    monkeypatch.setattr(model, "run", lambda *a, **k: traces.append(run(*a, **k)) or traces[0])
    made = make(model, given, report=shares.append)
    assert shares == sorted(shares) and 0 < shares[0] < 0.3 and 0.8 < shares[-1] <= 1
    return made, traces[0]


def assert_attention(stack, key):
    rows = [stack.weights(layer, -1, np.s_[-2:-1])[0] for layer in range(len(stack.queries))]
    assert rows[0].dtype == np.float32
    np.testing.assert_allclose(rows, EXPECTED[key], rtol=0, atol=1e-4)


def assert_table(values, key, atol):
    thin = values[:200:9, ::7]
    np.testing.assert_allclose(thin, EXPECTED[key][: len(thin)], rtol=0, atol=atol)


def test_dinov2_matches_transformers_and_the_recording(dinov2, monkeypatch):
    live, trace = recorded(monkeypatch, dinov2, recorders.record_photo, samples.photo("cat"))
    assert_attention(trace, "cat-attentions")
    assert_table(trace.output, "cat-output", 1e-3)
    assert distance_from_recording("cat", live) < RECORDING_ERROR
    exact = trace.weights(8, 2)[1:, 1:]
    np.testing.assert_allclose(live.layers["self8"].weights(2), exact, atol=3e-3)


@pytest.mark.parametrize(("name", "language"), list(zip(samples.SOUNDS, ("en", "ja"), strict=True)))
def test_whisper_matches_transformers_and_the_recording(whisper, monkeypatch, name, language):
    live, trace = recorded(monkeypatch, whisper, recorders.record_sound, samples.sound(name))
    assert (trace.text, trace.language) == (EXPECTED[f"{name}-text"], language)
    assert trace.prompt + trace.ids == EXPECTED[f"{name}-ids"].tolist()
    assert len(trace.tokens) == len(trace.ids) and "?" not in "".join(trace.tokens)
    assert_table(trace.mel, f"{name}-mel", 1e-4)
    for part in ("encoder", "decoder", "cross"):
        assert_attention(getattr(trace, part), f"{name}-{part}")
    assert distance_from_recording(name, live) < RECORDING_ERROR
    assert not whisper.decoder.tensors._kept


def test_esm_matches_transformers_and_the_recording(esm, monkeypatch):
    chain = samples.structure("ubiquitin").sequence
    live, trace = recorded(monkeypatch, esm, recorders.record_protein, chain)
    assert chain.startswith("MQIFVKTLTGK") and trace.attentions.shape == (12, 20, 78, 78)
    assert_attention(trace, "ubiquitin-attentions")
    assert_table(trace.contacts, "ubiquitin-contacts", 1e-4)
    assert distance_from_recording("ubiquitin", live) < RECORDING_ERROR


def test_every_family_runs_the_shared_block(dinov2, whisper, esm, monkeypatch):
    def stop(*_):
        raise StopIteration

    monkeypatch.setattr(block, "pre_norm_block", stop)
    for model, given_input in ((dinov2, Image.new("L", (1, 1))), (whisper, [0.0]), (esm, "MK")):
        with pytest.raises(StopIteration):
            model.run(given_input)


def test_a_model_refuses_what_it_cannot_take(dinov2, whisper, esm):
    refusals = {
        "1 to 4096 patches": lambda: dinov2.run(samples.photo("cat"), patches=10**6),
        r"30 seconds.*\(480001,\)": lambda: whisper.run(np.zeros(480_001)),
        r"mono.*\(9, 2\)": lambda: whisper.run(np.zeros((9, 2))),
        "finite": lambda: whisper.run([np.nan]),
        "no language 'xx'": lambda: whisper.run([0], language="xx"),
        "Character 3": lambda: esm.run("MKj"),
        "1023 residues": lambda: esm.run("A" * 1023),
        "is a gpt2 model": lambda: pretrained.load_image_model(CHECKPOINTS / "gpt2"),
        "is a esm model": lambda: pretrained.load(esm.name),
    }
    for says, call in refusals.items():
        with pytest.raises(ModelError, match=says):
            call()


def test_a_decoder_that_never_stops_is_cut_short(whisper, tmp_path):
    source = Checkpoint(whisper.name)
    for file in ("model.safetensors", "tokenizer.json", "generation_config.json"):
        (tmp_path / file).symlink_to(source.need(file))
    small = source.settings() | {"max_target_positions": 7, "encoder_layers": 1}
    (tmp_path / "config.json").write_text(json.dumps(small))
    model = pretrained.load_speech_model(tmp_path)
    model._settings["eos_token_id"] = -1
    trace = model.run(samples.sound("english"), language="ja")
    assert not trace.is_complete and trace.prompt[1] == model.languages["ja"]
    assert trace.cross.weights(0, 0, trace.writing).shape == (len(trace.tokens), 1500) == (3, 1500)


@given(st.integers(1, 4), st.integers(1, 4), st.integers(1, 3))
def test_patches_are_read_like_a_page(rows, columns, size):
    image = np.random.default_rng(0).random((rows * size, columns * size, 3))
    squares = [
        np.moveaxis(image[r * size : (r + 1) * size, c * size : (c + 1) * size], 2, 0).ravel()
        for r in range(rows)
        for c in range(columns)
    ]
    np.testing.assert_array_equal(patchify(image, size), squares)


@given(st.integers(1, 60), st.integers(1, 60))
def test_resizing_keeps_a_constant(new, old):
    np.testing.assert_allclose(bicubic_matrix(new, old).sum(axis=1), 1)


@given(st.integers(200, 3400))
def test_a_higher_note_lights_a_higher_band(hertz):
    time = np.arange(1600) / 16000
    low, high = (log_mel(np.sin(2 * np.pi * f * time))[5].argmax() for f in (hertz, 2 * hertz))
    assert low < high


@given(st.integers(12, 20), st.integers(0, 99))
def test_precision_and_chance_against_plain_loops(n, seed):
    rng = np.random.default_rng(seed)
    places, scores = rng.normal(0, 5, (n, 3)), rng.random((n, n))
    pairs = [(i, j) for i in range(n) for j in range(i + 6, n)]
    touch = [math.dist(places[i], places[j]) < 8 for i, j in sorted(pairs, key=scores.__getitem__)]
    touching = contacts.true_contacts(places)
    assert contacts.precision(scores, touching) == pytest.approx(np.mean(touch[-n:]))
    assert contacts.chance(touching) == pytest.approx(np.mean(touch))
