"""Compare a live run on a sample with what the dashboard ships."""

import numpy as np

from attn_app.media.study import recording

RECORDING_ERROR = 0.04  # in a weight, since a recording has one byte for each number


def distance_from_recording(name, live):
    saved = recording(name)
    assert saved.facts.keys() == live.facts.keys()
    for key, fact in saved.facts.items():
        if key != "jpeg" and np.asarray(fact).dtype.kind == "f":
            np.testing.assert_allclose(fact, live.facts[key], atol=0.02, err_msg=key)
        elif key != "jpeg":
            assert fact == live.facts[key], key
    return max(
        abs(own.weights() - live.layers[key].weights()).max() for key, own in saved.layers.items()
    )
