"""Lesson: attention among a protein's residues in ESM-2, and how well it finds contacts."""

import streamlit as st

from attn_app.charts import head_grid, percent_bars, protein_chain, sequence_heatmap, shade_by_row
from attn_app.charts import highlighted_text as highlighted_text
from attn_app.inference import samples
from attn_app.inference.recording import load_recording
from attn_app.media.errors import UploadError
from attn_app.media.sequence import MAX_CHARACTERS, read_fasta, read_sequence
from attn_app.ui import link_state, model_requests, uploads
from attn_app.ui.lesson import Lesson, chart_and_controls
from attn_core import scaled_dot_product_attention
from attn_core.modalities import contacts

LAYERS, HEADS, FIRST_HEAD = 12, 20, (11, 13)
page = Lesson("proteins")
t = page.t

charts = st.container()
with page.control_panel():
    source = page.select("protein", [*samples.PROTEINS, "own"], resets=["residue"])
    own, sample = None, "ubiquitin" if source == "own" else source
    if source == "own":
        # Twice the limit, so that a paste which is too long gets an explanation.
        text = page.text_input("text", "", ["residue"], limit=2 * MAX_CHARACTERS, lines=3)
        uploads.file_uploader(
            "protein", lambda f: link_state.update({"text": read_fasta(f)}), t, ["residue"]
        )
        try:
            own = read_sequence(text) if text.strip() else None
        except UploadError as error:
            uploads.show_error(error, t)
    chain, place = model_requests.protein_input(sample, own), st.container()
    choosers = st.container(horizontal=True)
    with choosers:
        layer = page.select(
            "layer",
            range(LAYERS),
            FIRST_HEAD[0],
            widget="menu",
            label=lambda n: chain.option_label(n, f"self{n}"),
        )
        head = page.select("head", range(HEADS), FIRST_HEAD[1], widget="menu")
    with place:
        recording = chain.request([f"self{layer}"], t)
    if not recording or (source == "own" and not own):
        charts.caption(t("meanwhile", name=t(f"option.protein.{sample}")))
    if not recording:
        recording, layer = load_recording(sample), FIRST_HEAD[0]
    sequence, weights = recording.outputs["sequence"], recording.layer(layer).weights(head)
    n, structure = len(sequence), samples.structure_of(sequence)
    labels = [f"{letter}{number}" for number, letter in enumerate(sequence, 1)]
    with choosers:
        residue = page.select(
            "residue", range(n), min(13, n - 1), widget="menu", label=labels.__getitem__
        )

with charts:
    left, right = st.columns(2)
    with left:
        numbers = [
            ["", labels[residue]],
            *map(list, zip(labels, weights[residue].tolist(), strict=True)),
        ]
        axes = t("query_residue"), t("key_residue")
        chart = sequence_heatmap(shade_by_row(weights), axes, numbers, focus=residue)
        page.figure("attention", chart, ("residue",), layer=layer, head=head)
    with right:
        axes = t("residue"), t("residue")
        if structure:
            scores = contacts.pair_scores(weights)
            best = zip(*contacts.best_pairs(scores), strict=True)
            pairs = [(int(i), int(j), bool(structure.touching[i, j])) for i, j in best]
            numbers = [
                ["i", "j", t("touching")],
                *([labels[i], labels[j], int(ok)] for i, j, ok in pairs),
            ]
            page.figure(
                "contacts",
                sequence_heatmap(structure.touching.astype(float), axes, numbers, pairs=pairs),
            )
        else:
            predicted = recording.outputs["contacts"]
            best = zip(*contacts.best_pairs(predicted), strict=True)
            numbers = [
                ["i", "j", "p"],
                *([labels[i], labels[j], float(predicted[i, j])] for i, j in best),
            ]
            page.figure("guess", sequence_heatmap(predicted**0.5, axes, numbers))
    if structure:
        precision, chance = (
            contacts.precision(scores, structure.touching),
            contacts.chance(structure.touching),
        )
        page.markdown("reading", n=n, precision=precision, chance=chance)
    else:
        page.markdown("unknown")
page.caption("source")

page.markdown("tokens", n=n)
left, right = st.columns(2)
with left:
    page.figure(
        "letters",
        highlighted_text(weights[residue], sequence, residue, relative=True),
        ("residue",),
        residue=labels[residue],
    )
    strongest = int(weights[residue].argmax())
    page.markdown(
        "looks" if strongest != residue else "itself",
        query=labels[residue],
        key=labels[strongest],
        weight=weights[residue, strongest],
        apart=abs(strongest - residue),
    )
with right:
    if structure:
        page.figure(
            "fold",
            protein_chain(
                contacts.flattened(structure.coordinates), labels, weights[residue], residue
            ),
            ("residue",),
        )
        if strongest != residue:
            page.markdown(
                "in_space", distance=contacts.distances(structure.coordinates)[residue, strongest]
            )

if card := page.quiz(right="c"):
    outputs = load_recording("ubiquitin").outputs
    shares = {
        "chance": contacts.chance(samples.structure("ubiquitin").touching),
        "averaged": outputs["averaged"],
        "best": outputs["precisions"].max(),
        "learned": outputs["learned"],
    }
    with card:
        tones = ["muted", "other", "weight", "weight"]
        page.figure("mixes", percent_bars([*map(t, shares)], [*shares.values()], tones))
        page.markdown("why", **shares)

page.markdown("how_good")
scored_name = next((p for p in samples.PROTEINS if samples.structure(p) is structure), "ubiquitin")
scored, chance_precision = (
    load_recording(scored_name).outputs,
    contacts.chance(samples.structure(scored_name).touching),
)
view, side = chart_and_controls()
with view:
    names = t("control.layer"), t("control.head")
    chart = head_grid(scored["precisions"], (layer, head), names, t("precision"))
    page.figure("heads", chart, ("layer", "head"), name=t(f"option.protein.{scored_name}"))
with side:
    page.markdown(
        "weak",
        count=(scored["precisions"] < 2 * chance_precision).sum(),
        total=LAYERS * HEADS,
        limit=2 * chance_precision,
    )
view, side = chart_and_controls()
with view:
    results = {
        t("result", name=t(f"option.protein.{name}"), kind=t(kind)): share
        for name in samples.PROTEINS
        for kind, share in (
            ("model_short", load_recording(name).outputs["learned"]),
            ("chance_short", contacts.chance(samples.structure(name).touching)),
        )
    }
    page.figure("chains", percent_bars([*results], [*results.values()], ["weight", "muted"] * 3))
with side:
    page.markdown("modest")

page.markdown("alphafold")
page.formula_and_code(
    contacts.pair_scores, contacts.best_pairs, contacts.precision, scaled_dot_product_attention
)
page.finish()
