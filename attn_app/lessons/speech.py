"""Lesson: how Whisper's cross-attention finds each word in a sound."""

import numpy as np
import streamlit as st

from attn_app.charts import (
    Band,
    Chart,
    NumberRows,
    sequence_heatmap,
    shade_by_row,
    spectrogram,
    timeline,
)
from attn_app.inference import samples
from attn_app.inference.analysis import alignment_weights
from attn_app.inference.recording import Recording, load_recording
from attn_app.media import audio
from attn_app.ui import model_requests, uploads
from attn_app.ui.lesson import Lesson, chart_and_controls
from attn_core import scaled_dot_product_attention
from attn_core.modalities.spectrograms import RATE, envelope, log_mel
from attn_core.pretrained.speech_model import FRAME
from attn_core.support.arrays import Array

LAYERS, HEADS, SECONDS = 4, 6, FRAME / RATE
TIMING_LAYERS = ["cross2", "cross3"]
SOUND_ALIASES = {"en": "english", "ja": "japanese"}  # in links that are already shared
MOST_ROWS, MARGIN, ZOOM = 30, 90, 20
page = Lesson("speech")
t = page.t
pitches = t("high"), t("low")


def words_in_time(recording: Recording, weights: Array, start: int = 0) -> Chart:
    """Return a chart of where in the sound each written token attends.

    A long text shows a few tokens from `start` on, and the stretch that they attend to.
    """
    tokens, peaks = recording.outputs["tokens"], weights.argmax(axis=1)
    shown, first, last = np.s_[start : start + MOST_ROWS], 0, weights.shape[1]
    if len(tokens) > MOST_ROWS:
        low, high = np.percentile(peaks[shown], [15, 85]).astype(int)
        first, last = max(0, low - MARGIN), min(last, high + MARGIN)
    height = (22 if len(tokens) < 15 else 16) * len(tokens[shown])
    bands = [
        spectrogram(recording.outputs["mel"][2 * first : 2 * last], 80, pitches),
        Band(shade_by_row(weights[shown])[:, first:last], height, tokens[shown], "query"),
    ]
    rows = zip(tokens, peaks * SECONDS, weights.sum(axis=1).tolist(), strict=True)
    numbers = [["", t("peak"), t("on_sound")], *map(list, rows)]
    return timeline(bands, first * SECONDS, (last - first) * SECONDS, t("time"), numbers)


view, side = chart_and_controls()
with side, page.control_panel():
    default = t("default_sound")
    source = page.select(
        "sound",
        [*samples.SOUNDS, "own"],
        default,
        resets=["moment", "start"],
        aliases=SOUND_ALIASES,
    )
    own, spoken, sample = None, "auto", default if source == "own" else source
    if source == "own":
        own = uploads.file_uploader(
            "sound", audio.read_audio, t, ["moment", "start"], ["audio", ".m4a"], True
        )
        spoken = page.select("spoken", ["auto", "en", "ja"], resets=["start"])
    clip = model_requests.sound_input(sample, own, None if spoken == "auto" else spoken)
    names = {"aligned": t("aligned")} | {
        f"{a}.{b}": clip.option_label(t("one_head", layer=a, head=b), f"cross{a}")
        for a in range(LAYERS)
        for b in range(HEADS)
    }
    cross = page.select("cross", list(names), widget="menu", label=names.__getitem__)
with view:
    recording = clip.request(TIMING_LAYERS if cross == "aligned" else [f"cross{cross[0]}"], t)
    if not recording or (source == "own" and own is None):
        page.caption("meanwhile")
    if not recording:
        recording, clip, own, cross = (
            load_recording(sample),
            model_requests.sound_input(sample),
            None,
            "aligned",
        )
    sound = samples.sound(sample) if own is None else own
    if np.abs(sound).max() < audio.QUIET:
        st.info(t("quiet" if sound.any() else "silent"))
    if cross == "aligned":
        weights = alignment_weights(recording)
    else:
        weights = recording.layer(int(cross[0]), "cross").weights(int(cross[2]))
    chart_place, later = st.container(), len(weights) - MOST_ROWS
    start = page.slider("start", 0, later, 0, 1) if later > 0 else 0
    with chart_place:
        page.figure("cross", words_in_time(recording, weights, start))
    page.markdown("reading")
    if any(token.endswith("₂") for token in recording.outputs["tokens"]):
        page.caption("pieces")
with side:
    st.audio(audio.as_wav(sound), alt=t("player"))
    page.markdown("transcript")
    text = recording.outputs["text"]
    st.container(height=200 if len(text) > 300 else "content", border=False).text(text)
    if not recording.outputs["is_complete"]:
        st.info(t("cut_short"))
    page.caption(f"credit.{sample}" if own is None else "own")
    page.caption("source")

page.markdown("tokens")
frames, mel = weights.shape[1], recording.outputs["mel"]
count = min(ZOOM, len(mel) // 2)
first = int(np.clip(mel.max(axis=1).argmax() // 2 - count // 2, 0, len(mel) // 2 - count))
view, side = chart_and_controls()
with view:
    close_up = mel[2 * first : 2 * (first + count)]
    bands = [
        Band(
            envelope(sound[first * FRAME : (first + count) * FRAME], 70, 400).astype(float),
            70,
            [t("wave")],
        ),
        spectrogram(close_up, 120, pitches),
        Band(np.tile([0.0, *[0.8] * 8, 0], (1, count)), 24, [t("token")], "key"),
    ]
    rows = [[(2 * first + at) * SECONDS / 2, *row] for at, row in enumerate(close_up.tolist())]
    numbers: NumberRows = [[t("time"), *range(mel.shape[1])], *rows]
    page.figure(
        "slices", timeline(bands, first * SECONDS, count * SECONDS, t("time"), numbers), count=count
    )
with side:
    page.markdown(
        "slicing",
        rest=1 - weights.sum(axis=1).mean(),
        samples=len(sound),
        slices=len(mel),
        bands=mel.shape[1],
        frames=frames,
    )

if card := page.quiz(right="b"):
    silence = load_recording("silence")
    with card:
        page.figure("silence", words_in_time(silence, alignment_weights(silence)))
        page.markdown("why", word=silence.outputs["text"])

page.markdown("frames")
view, side = chart_and_controls()
with side, page.control_panel():
    layer = page.select("layer", range(LAYERS), 1, label=lambda n: clip.option_label(n, f"self{n}"))
    head = page.select("head", range(HEADS), 1)
    moment = page.slider("moment", 0, frames - 1, frames // 4, 1)
with view:
    whole = clip.request([f"self{layer}"], t, "frames")
    if not whole:
        whole, layer, moment = load_recording(sample), 1, 0
        page.caption("meanwhile")
    table = whole.layer(layer).weights(head)
    numbers = [[t("time"), "="], *([j * SECONDS, w] for j, w in enumerate(table[moment].tolist()))]
    axes = t("query_time"), t("key_time")
    chart = sequence_heatmap(
        shade_by_row(table), axes, numbers, first=0, step=SECONDS, focus=moment
    )
    page.figure("frames", chart, ("moment",), layer=layer, head=head)
with side:
    page.markdown("patterns", time=moment * SECONDS)


page.formula_and_code(scaled_dot_product_attention, inside_model=[log_mel])
page.finish()
