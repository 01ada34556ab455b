"""Every weight of the image, speech and protein models, against transformers.

With `--save`, a thin slice of transformers' values becomes the tests' expected values.
"""

import sys
from pathlib import Path

import numpy as np

from attn_app.inference import samples
from attn_core.pretrained import load_image_model, load_protein_model, load_speech_model
from attn_core.pretrained.catalog import IMAGE_MODEL, PROTEIN_MODEL, SPEECH_MODEL
from tests.reference.media_oracle import photo_oracle, protein_oracle, sound_oracle

saved, failed = {}, False


def compare(name, theirs, **ours):
    global failed
    theirs = {part: np.asarray(value) for part, value in theirs.items()}
    gaps = {part: np.abs(value - theirs[part][: len(value)]).max() for part, value in ours.items()}
    print(f"{name:12}", *(f"{part} {gap:.1e} " for part, gap in gaps.items()))
    failed |= any(gap > 1e-4 for part, gap in gaps.items() if part not in ("output", "mel"))
    if name in ("cat", "english", "japanese", "ubiquitin"):
        for part, value in theirs.items():
            # In every layer, one late query of the last head: it depends on all before it.
            thin = {4: np.s_[:, -1, -2], 2: np.s_[:200:9, ::7]}.get(value.ndim, ())
            saved[f"{name}-{part}"] = value[thin]


model, oracle = load_image_model(IMAGE_MODEL.name), photo_oracle()
photos = {name: samples.photo(name) for name in samples.PHOTOS}
for name, photo in (photos | {"tall": photos["cat"].resize((60, 900))}).items():
    trace = model.run(photo)
    compare(name, oracle(trace.pixels.copy()), attentions=trace.attentions, output=trace.output)

model, oracle = load_speech_model(SPEECH_MODEL.name), sound_oracle()
sounds = {name: samples.sound(name) for name in (*samples.SOUNDS, "silence")}
noise = np.random.default_rng(0).normal(0, 0.02, 480_000).astype(np.float32)
sounds["30 s, noisy"] = np.resize(np.pad(sounds["english"], (0, 60_000)), 480_000) + noise
for name, sound in sounds.items():
    trace, theirs = model.run(sound), oracle(sound)
    print(trace.text)
    assert (trace.prompt + trace.ids, trace.text) == (theirs["ids"].tolist(), theirs["text"])
    attentions = {part: getattr(trace, part).attentions for part in ("encoder", "decoder", "cross")}
    compare(name, theirs, mel=trace.mel, **attentions)

model, oracle = load_protein_model(PROTEIN_MODEL.name), protein_oracle()
chains = {name: samples.structure(name).sequence for name in samples.PROTEINS}
chains["400, rare"] = ("".join(chains.values()) + "BOUXZ" + chains["globin"])[:400]
for name, chain in chains.items():
    trace = model.run(chain)
    parts = {part: getattr(trace, part) for part in ("attentions", "contacts", "output")}
    compare(name, oracle(chain), **parts)

if "--save" in sys.argv:
    np.savez_compressed(Path(__file__).parents[1] / "data" / "media.npz", **saved)
sys.exit(int(failed))
