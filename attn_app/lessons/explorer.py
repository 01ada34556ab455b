import streamlit as st

from attn_app import address, settings
from attn_app.charts import bars, overview
from attn_app.lesson import Lesson, stage
from attn_app.models import asking, head_view, recorded
from attn_core.demos.inspection import head_scores
from attn_core.pretrained.catalog import TEXT_MODELS, ModelSpec

MAX_CHARACTERS = 2000
CHOICES = ["layer", "head", "query", "key", "off"]
page = Lesson("explorer")
t = page.t

view, side = stage()
with side, page.play():
    titles = {key: f"{o.title} · {t(f'about.{key}')}" for key, o in TEXT_MODELS.items()}
    model = page.choice(
        "model", list(titles), look="menu", label=titles.__getitem__, clears=CHOICES
    )
    offer, (example, *start) = TEXT_MODELS[model], recorded.EXAMPLES[model]
    if settings.is_on("ATTN_ANY_MODEL") and (name := page.text("name", "", CHOICES).strip()):
        offer, start = ModelSpec(name, t("your_model"), 0, reads_japanese=True), [0, 0, 0]
    text = page.text("text", example, ["query", "key"], limit=MAX_CHARACTERS, lines=3)
    is_recorded = text == example and offer == TEXT_MODELS[model]
    choosers = st.container(horizontal=True, wrap=False)
with view:
    reading = None if is_recorded else asking.read(offer, text, t, "text")
    if reading is None and not is_recorded:
        page.note("meanwhile")
    if reading is None:
        reading, is_recorded, (_, *start) = recorded.example(model), True, recorded.EXAMPLES[model]
    elif reading.tokens.unknown or (head_view.has_japanese(text) and not offer.reads_japanese):
        st.warning(t("unreadable"))
        if not offer.reads_japanese:
            switch = {"model": "multilingual", **dict.fromkeys(CHOICES)}
            st.button(t("use_multilingual"), on_click=address.change, args=(switch,))

layers, heads = reading.Q.shape[:2]
with choosers:
    layer, head = (
        page.choice(
            kind,
            range(-1, count),
            first,
            look="menu",
            label=lambda n: str(n) if n >= 0 else t("average"),
        )
        for kind, count, first in zip(("layer", "head"), (layers, heads), start, strict=False)
    )
head = head if layer >= 0 else -1
with view:
    names = t("control.layer"), t("control.head")
    chart = overview(reading.summary.overview, (layer, head), names, reading.summary.scores)
    page.figure("overview", chart, picks=("layer", "head"), layers=layers, heads=heads)
    page.say("overview")
with side:
    page.note("recorded" if is_recorded else "live", name=TEXT_MODELS[model].name)

head_view.show(page, reading, layer, head, query=start[2] if is_recorded else None)

page.say("ranking")
view, side = stage()
with side, page.play():
    score = page.choice("score", list(reading.summary.scores))
best, table = reading.best_heads(score), reading.summary.scores[score]
with view:
    if table.any():
        labels = [t("short", layer=a, head=b) for a, b in best]
        page.figure("ranking", bars(labels, [table[place] for place in best], largest=1))
        with st.container(horizontal=True):
            for label, (a, b) in zip(labels, best, strict=True):
                st.button(
                    label,
                    icon=":material/arrow_upward:",
                    on_click=address.change,
                    args=({"layer": str(a), "head": str(b)},),
                )
    else:
        st.info(t("no_score"))
with side:
    page.say(f"score.{score}")

if card := page.predict(right="c"):
    saved = recorded.arrays("distilgpt2")
    with card:
        for column, key in zip(st.columns(2), ("following", "following_without"), strict=True):
            with column:
                page.figure(key, head_view.candidates(saved[key]))
        page.say("why", before=saved["following"][0][1], after=saved["following_without"][-1][1])

page.say("switching")
if reading.following:
    with page.play():
        every = {
            f"{a}.{b}": t("short", layer=a, head=b) for a in range(layers) for b in range(heads)
        }
        off = page.several("off", every)
        with st.container(horizontal=True):
            inducers = [f"{a}.{b}" for a, b in reading.best_heads("induction")]
            offers = {"off_induction": (inducers, bool(reading.summary.scores["induction"].any()))}
            offers["off_current"] = ([*off, f"{layer}.{head}"], head >= 0)
            for key, (chosen, possible) in offers.items():
                st.button(
                    t(key),
                    disabled=not possible,
                    on_click=address.change,
                    args=({"off": "_".join(chosen)},),
                )
    silent = tuple(sorted((int(a), int(b)) for a, b in (name.split(".") for name in off)))
    left, right = st.columns(2)
    with left:
        page.figure("all_on", head_view.candidates(reading.following))
    with right:
        saved = recorded.arrays(model)
        if is_recorded and [*map(list, silent)] == saved["heads_off"]:
            without = saved["following_without"]
        elif silent:
            asked = (TEXT_MODELS[model], example) if is_recorded else (offer, text)
            rerun = asking.read(*asked, t, "off", silent)
            without = rerun.following if rerun else None
        else:
            without = None
            page.say("pick_off")
        if without:
            page.figure("some_off", head_view.candidates(without), count=len(silent))
else:
    page.say("encoder")
    switch = {"model": "distilgpt2", "name": None, **dict.fromkeys(CHOICES)}
    st.button(t("use_decoder"), on_click=address.change, args=(switch,))

page.formula(head_scores)
page.finish()
