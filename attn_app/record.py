"""`make record`: run the default examples through the live models, and save what pages show."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from attn_app.media.runs import RECORDED, study_samples
from attn_app.models.reading import Reading
from attn_app.models.recorded import BANKS, EXAMPLES, FOLDER, HEADS, PAIR_MODELS, PAIRS, PASSAGE
from attn_core.pretrained import load
from attn_core.pretrained.catalog import TEXT_MODELS


def record_example(key: str) -> dict[str, Any]:
    model, text = load(TEXT_MODELS[key].name), EXAMPLES[key][0]
    reading = Reading.of(model.run(text))
    found = asdict(reading)
    if model.predicts:
        found["heads_off"] = heads = sorted(reading.best_heads("induction"))
        found["following_without"] = Reading.of(model.run(text, heads_off=heads)).following
    return found


def record_context() -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key in PAIR_MODELS:
        model = load(TEXT_MODELS[key].name)
        for number, (sentence, _, endings) in enumerate(PAIRS):
            for side, ending in enumerate(endings):
                trace = model.run(sentence.format(ending))
                found[f"{key}-{number}-{side}"] = trace.attentions[:, :, trace.tokens.index("it")]
                found[f"{key}-{number}-{side}-tokens"] = trace.tokens
    model = load(TEXT_MODELS["distilbert"].name)
    traces = [model.run(sentence) for sentences in BANKS.values() for sentence in sentences]
    found["bank"] = np.stack([t.hidden_states[:, t.tokens.index("bank")] for t in traces], axis=1)
    return found


def record_heads() -> dict[str, Any]:
    trace = load(TEXT_MODELS["distilgpt2"].name).run(PASSAGE)
    parts = trace.queries, trace.keys, trace.values
    return {name: np.array([part[place] for part in parts]) for name, place in HEADS.items()}


def save(name: str, found: dict[str, Any]) -> None:
    halves: dict[str, Any] = {
        k: v.astype(np.float16) for k, v in found.items() if isinstance(v, np.ndarray)
    }
    notes = json.dumps({key: value for key, value in found.items() if key not in halves})
    FOLDER.mkdir(exist_ok=True)
    np.savez_compressed(FOLDER / f"{name}.npz", notes=notes, **halves)


if __name__ == "__main__":
    for key in EXAMPLES:
        save(key, record_example(key))
    save("context", record_context())
    save("heads", record_heads())
    for name, study in study_samples():
        study.save(name, RECORDED[name])
