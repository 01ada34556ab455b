"""`make check-models`: all five offered models, against transformers and the recordings."""

import sys
import warnings

import numpy as np

from attn_app.media.runs import study_samples
from attn_app.models.recorded import arrays
from attn_app.record import record_context, record_example, record_heads
from attn_core.pretrained import load
from attn_core.pretrained.catalog import TEXT_MODELS
from tests.reference.oracle import TEXTS, expected, open_model, text_of_length
from tests.support.recordings import RECORDING_ERROR, distance_from_recording

warnings.simplefilter("ignore")
failed = False
for spec in TEXT_MODELS.values():
    ours, (model, tokenizer), gaps = load(spec.name), open_model(spec.name), []
    for text in [*TEXTS, text_of_length(tokenizer, ours.max_tokens)]:
        theirs, trace = expected(model, tokenizer, text), ours.run(text)
        assert trace.ids == theirs["ids"].tolist(), (spec.name, text)
        assert not set("".join(trace.tokens)) & set("Ġ▁\ufffd"), trace.tokens
        pairs = zip(trace.layers.attention, theirs["attentions"], strict=True)
        gaps.append(max(np.abs(state.weights - weights).max() for state, weights in pairs))
        if "next" in theirs:
            np.testing.assert_allclose(trace.next_token_probabilities, theirs["next"], atol=1e-4)
    print(
        f"{spec.title:20} short texts {max(gaps[:-1]):.1e}, {len(trace.ids)} tokens {gaps[-1]:.1e}"
    )
    failed |= max(gaps) > 1e-4


def same(saved, live):
    if isinstance(live, np.ndarray):
        return np.allclose(saved, live, rtol=2e-3, atol=2e-3)
    if isinstance(live, list | tuple):
        return len(saved) == len(live) and all(map(same, saved, live))
    return abs(saved - live) < 1e-4 if isinstance(live, float) else saved == live


for name, live in (
    {key: record_example(key) for key in TEXT_MODELS}
    | {"context": record_context(), "heads": record_heads()}
).items():
    stale = [key for key in live if not same(arrays(name)[key], live[key])]
    print(f"recorded {name}:", stale or "matches the live model")
    failed |= bool(stale)
for name, live in study_samples():
    gap = distance_from_recording(name, live)
    print(f"recorded {name}: weights within {gap:.3f} of the live model's")
    failed |= gap > RECORDING_ERROR
sys.exit(int(failed))
