import streamlit as st

from attn_app import address
from attn_app.charts import bars, by_row, fold, head_grid, passage, square
from attn_app.lesson import Lesson, stage
from attn_app.media import bringing, samples, subject
from attn_app.media.refusal import Refusal
from attn_app.media.sequence import MAX_CHARACTERS, read_fasta, read_sequence
from attn_app.media.study import recording
from attn_core import scaled_dot_product_attention
from attn_core.modalities import contacts

LAYERS, HEADS, FIRST_HEAD = 12, 20, (11, 13)
page = Lesson("proteins")
t = page.t

charts = st.container()
with page.play():
    source = page.choice("protein", [*samples.PROTEINS, "own"], clears=["residue"])
    own, sample = None, "ubiquitin" if source == "own" else source
    if source == "own":
        # Twice the limit, so that a paste which is too long gets an explanation.
        text = page.text("text", "", ["residue"], limit=2 * MAX_CHARACTERS, lines=3)
        bringing.own_file(
            "protein", lambda f: address.change({"text": read_fasta(f)}), t, ["residue"]
        )
        try:
            own = read_sequence(text) if text.strip() else None
        except Refusal as refusal:
            bringing.explain(refusal, t)
    chain, place = subject.protein(sample, own), st.container()
    choosers = st.container(horizontal=True)
    with choosers:
        layer = page.choice(
            "layer",
            range(LAYERS),
            FIRST_HEAD[0],
            look="menu",
            label=lambda n: chain.marked(n, f"self{n}"),
        )
        head = page.choice("head", range(HEADS), FIRST_HEAD[1], look="menu")
    with place:
        study = chain.study([f"self{layer}"], t)
    if not study or (source == "own" and not own):
        charts.caption(t("meanwhile", name=t(f"option.protein.{sample}")))
    if not study:
        study, layer = recording(sample), FIRST_HEAD[0]
    sequence, weights = study.facts["sequence"], study.layers[f"self{layer}"].weights(head)
    n, known = len(sequence), samples.structure_of(sequence)
    labels = [f"{letter}{number}" for number, letter in enumerate(sequence, 1)]
    with choosers:
        residue = page.choice(
            "residue", range(n), min(13, n - 1), look="menu", label=labels.__getitem__
        )

with charts:
    left, right = st.columns(2)
    with left:
        numbers = [
            ["", labels[residue]],
            *map(list, zip(labels, weights[residue].tolist(), strict=True)),
        ]
        axes = t("query_residue"), t("key_residue")
        chart = square(by_row(weights), axes, numbers, focus=residue)
        page.figure("attention", chart, ("residue",), layer=layer, head=head)
    with right:
        axes = t("residue"), t("residue")
        if known:
            scores = contacts.pair_scores(weights)
            best = zip(*contacts.best_pairs(scores), strict=True)
            pairs = [(int(i), int(j), bool(known.touching[i, j])) for i, j in best]
            numbers = [
                ["i", "j", t("touching")],
                *([labels[i], labels[j], int(ok)] for i, j, ok in pairs),
            ]
            page.figure("contacts", square(known.touching * 1.0, axes, numbers, pairs=pairs))
        else:
            guess = study.facts["contacts"]
            best = zip(*contacts.best_pairs(guess), strict=True)
            numbers = [
                ["i", "j", "p"],
                *([labels[i], labels[j], float(guess[i, j])] for i, j in best),
            ]
            page.figure("guess", square(guess**0.5, axes, numbers))
    if known:
        precision, chance = (
            contacts.precision(scores, known.touching),
            contacts.chance(known.touching),
        )
        page.say("reading", n=n, precision=precision, chance=chance)
    else:
        page.say("unknown")
page.note("source")

page.say("tokens", n=n)
left, right = st.columns(2)
with left:
    page.figure(
        "letters",
        passage(weights[residue], sequence, residue, relative=True),
        ("residue",),
        residue=labels[residue],
    )
    strongest = int(weights[residue].argmax())
    page.say(
        "looks" if strongest != residue else "itself",
        query=labels[residue],
        key=labels[strongest],
        weight=weights[residue, strongest],
        apart=abs(strongest - residue),
    )
with right:
    if known:
        page.figure(
            "fold",
            fold(contacts.flattened(known.places), labels, weights[residue], residue),
            ("residue",),
        )
        if strongest != residue:
            page.say("in_space", distance=contacts.distances(known.places)[residue, strongest])

if card := page.predict(right="c"):
    facts = recording("ubiquitin").facts
    shares = {
        "chance": contacts.chance(samples.structure("ubiquitin").touching),
        "averaged": facts["averaged"],
        "best": facts["precisions"].max(),
        "learned": facts["learned"],
    }
    with card:
        texts, tones = (
            [f"{share:.0%}" for share in shares.values()],
            ["muted", "other", "weight", "weight"],
        )
        page.figure(
            "mixes", bars([*map(t, shares)], [*shares.values()], tone=tones, texts=texts, largest=1)
        )
        page.say("why", **shares)

page.say("how_good")
scored_name = next((p for p in samples.PROTEINS if samples.structure(p) is known), "ubiquitin")
scored, blind = (
    recording(scored_name).facts,
    contacts.chance(samples.structure(scored_name).touching),
)
view, side = stage()
with view:
    names = t("control.layer"), t("control.head")
    chart = head_grid(scored["precisions"], (layer, head), names, t("precision"))
    page.figure("heads", chart, ("layer", "head"), name=t(f"option.protein.{scored_name}"))
with side:
    page.say(
        "weak",
        count=(scored["precisions"] < 2 * blind).sum(),
        total=LAYERS * HEADS,
        limit=2 * blind,
    )
view, side = stage()
with view:
    results = {
        t("result", name=t(f"option.protein.{name}"), kind=t(kind)): share
        for name in samples.PROTEINS
        for kind, share in (
            ("model_short", recording(name).facts["learned"]),
            ("chance_short", contacts.chance(samples.structure(name).touching)),
        )
    }
    texts = [f"{share:.0%}" for share in results.values()]
    page.figure(
        "chains",
        bars(
            list(results), [*results.values()], tone=["weight", "muted"] * 3, texts=texts, largest=1
        ),
    )
with side:
    page.say("modest")

page.say("alphafold")
page.formula(
    contacts.pair_scores, contacts.best_pairs, contacts.precision, scaled_dot_product_attention
)
page.finish()
