"""Place the labels of points in a plane so that they cover neither each other nor a point."""

from collections.abc import Sequence

import numpy as np

from attn_core.support.arrays import Array

HALF_HEIGHT, POINT_RADIUS = 8, 6  # pixels
# Where a label may stand, best first: ever farther out, in each of these directions.
_DIRECTIONS = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)])
_GAPS = np.array([8, 17, 28, 42, 58])


def label_offsets(points: Array, frames: Array, widths: Sequence[float]) -> Array:
    """Return how far each label's centre lies from its point, in pixels: (n, 2).

    Only the browser knows a chart's size, so the places must suit several. `frames` holds those
    sizes, (sizes, 2), and `points` the positions at each of them, (sizes, n or more, 2).
    Points past the n that have labels are only kept clear.
    """
    centres, halves = points, np.full(points.shape[1:], float(POINT_RADIUS))
    offsets = []
    for at, width in enumerate(widths):
        half = np.array([width / 2, HALF_HEIGHT])
        choices = (_DIRECTIONS * (half + _GAPS[:, None, None])).reshape(-1, 2)
        places = points[:, at] + choices[:, None]  # (choices, sizes, 2)
        across, down = (
            (half[k] + halves[:, k] - np.abs(places[..., k, None] - centres[..., k])).clip(0)
            for k in (0, 1)
        )
        outside = (np.abs(places - frames / 2) + half - frames / 2).clip(0)
        cost = (across * down).sum(axis=(1, 2)) + 100 * outside.sum(axis=(1, 2))
        best = int(cost.argmin())
        offsets.append(choices[best])
        centres = np.concatenate([centres, places[best, :, None]], axis=1)
        halves = np.vstack([halves, half])
    return np.array(offsets)
