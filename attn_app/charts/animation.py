"""Several states of one chart, with a slider that picks among them in the browser."""

from collections.abc import Sequence

import numpy as np

from attn_app.charts.base import Chart, NumberRows, Slider


def animated(
    frames: Sequence[Chart], name: str, label: str, first: float, step: float, start: int
) -> Chart:
    """Join charts into one with a slider, which runs from `first` in steps of `step`.

    The link keeps the slider as the parameter `name`. All frames take the first one's layout.
    `start` is the index of the frame shown by default.
    """
    data = {
        name: {key: np.concatenate([f.data[name][key] for f in frames]) for key in table}
        | {
            "frame": np.repeat(
                range(len(frames)), [len(next(iter(f.data[name].values()))) for f in frames]
            )
        }
        for name, table in frames[0].data.items()
    }
    values = [round(first + step * number, 6) for number in range(len(frames))]
    slider = {"input": "range", "min": first, "max": values[-1], "step": step, "name": label}
    current = {"filter": f"datum.frame == round((moment - {first}) / {step})"}
    spec = frames[0].spec
    spec = spec | {
        "params": [{"name": "moment", "value": values[start], "bind": slider}, *spec["params"]],
        "layer": [
            part | {"transform": [current, *part.get("transform", [])]} for part in spec["layer"]
        ],
    }

    def numbers() -> NumberRows:
        rows = [
            [value, *row]
            for value, f in zip(values, frames, strict=True)
            for row in f.numbers()[1:]
        ]
        return [[label, *frames[0].numbers()[0]], *rows]

    return Chart(spec, data, numbers, Slider(name, values, values[start]))
