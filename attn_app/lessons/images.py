"""Lesson: attention among the patches of a photo, in DINOv2."""

import io
from functools import partial

import numpy as np
import streamlit as st
from PIL import Image

from attn_app.charts import Series, lines, patch_attention, patch_attention_by_head, patch_grid
from attn_app.inference import models, samples
from attn_app.inference.recording import load_recording
from attn_app.media.photo import read_photo
from attn_app.streamlit_adapter import stop_if_abandoned
from attn_app.ui import model_requests, uploads
from attn_app.ui.lesson import Lesson, chart_and_controls
from attn_core import scaled_dot_product_attention
from attn_core.modalities.patches import attention_distance, patchify

LAYERS, HEADS, FIRST_LAYER = 12, 6, 8
page = Lesson("images")
t = page.t

view, side = chart_and_controls()
with side, page.control_panel():
    source = page.select("photo", [*samples.PHOTOS, "own"], resets=["row", "column"])
    own, sample = None, "cat" if source == "own" else source
    if source == "own":
        read = partial(read_photo, turn=partial(models.turn_without_model, stop_if_abandoned))
        own = uploads.file_uploader(
            "photo", read, t, ["row", "column"], ["image", ".heic", ".heif"]
        )
    photo = model_requests.photo_input(sample, own)
    with st.container(horizontal=True, wrap=False):
        layer = page.select(
            "layer",
            range(LAYERS),
            FIRST_LAYER,
            widget="menu",
            label=lambda n: photo.option_label(n, f"self{n}"),
        )
        head = page.select(
            "head",
            range(-1, HEADS),
            widget="menu",
            label=lambda n: str(n) if n >= 0 else t("average"),
        )
    with view:
        recording = photo.request([f"self{layer}"], t)
        is_own = bool(recording) and own is not None
        if not recording or (source == "own" and not is_own):
            page.caption("meanwhile")
    if not recording:
        recording, layer = load_recording(sample), FIRST_LAYER
    rows, columns = recording.outputs["grid"]
    start = (rows // 2, columns // 2) if is_own else samples.PHOTOS[sample]
    row = page.slider("row", 0, rows - 1, start[0], 1)
    column = page.slider("column", 0, columns - 1, start[1], 1)

jpeg, size, focus = (
    recording.outputs["jpeg"].tobytes(),
    recording.outputs["size"],
    row * columns + column,
)
heads = recording.layer(layer).weights()
weights = heads[head] if head >= 0 else heads.mean(axis=0)
with view:
    page.figure(
        "spotlight", patch_attention(jpeg, weights, columns, focus), ("row", "column"), layer=layer
    )
    is_first_view = (layer, head, row, column) == (FIRST_LAYER, -1, *start)
    shows_eyes = sample == "cat" and is_first_view and not is_own
    page.markdown("reading", example=t("eyes") if shows_eyes else "")
with side:
    page.caption("own" if is_own else f"credit.{sample}")
    page.caption("source")

page.markdown("tokens")
view, side = chart_and_controls()
patches = patchify(np.asarray(Image.open(io.BytesIO(jpeg))), size)
with view:
    page.figure("patches", patch_grid(jpeg, patches, columns, focus), size=size)
with side:
    n, numbers = patches.shape
    page.markdown(
        "cutting",
        height=rows * size,
        width=columns * size,
        rest=1 - weights[focus].sum(),
        rows=rows,
        columns=columns,
        n=n,
        size=size,
        numbers=numbers,
        pairs=n * n,
    )

if card := page.quiz(right="c"):
    cat = load_recording("cat").outputs
    distances, depth = cat["distances"], range(LAYERS)
    uniform_distance = attention_distance(np.ones((np.prod(cat["grid"]),) * 2), cat["grid"][1])
    series = [
        Series(t("blind"), depth, [uniform_distance] * LAYERS, "ink", "dotted"),
        Series(t("farthest"), depth, distances.max(axis=1), "other", "dashed"),
        Series(t("nearest"), depth, distances.min(axis=1), "weight", "dots"),
    ]
    with card:
        page.figure("distance", lines(series, t("control.layer"), t("distance"), height=260))
        first, second = distances[:2].min(axis=1)
        page.markdown("why", first=first, second=second, blind=uniform_distance)

page.markdown("heads")
names = [t("head", number=number) for number in range(HEADS)]
page.figure(
    "heads", patch_attention_by_head(jpeg, heads[:, focus], names, columns, focus), layer=layer
)
page.markdown("honest")

page.formula_and_code(patchify, scaled_dot_product_attention)
page.finish()
