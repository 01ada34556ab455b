"""From a picture to tokens: square patches, read like the words on a page."""

import numpy as np
from numpy.typing import ArrayLike

from attn_core.support.arrays import Array, as_single, check_divides


def patchify(image: ArrayLike, size: int) -> Array:
    """Cut an image into square patches, row by row.

    (height, width, colours) -> (n, colours × size × size).

    >>> patchify(np.arange(8).reshape(2, 4, 1), 2)
    array([[0., 1., 4., 5.],
           [2., 3., 6., 7.]])
    """
    image = as_single(image, axes=3)
    size = check_divides("size", size, image, axis=0)
    check_divides("size", size, image, axis=1)
    height, width, colours = image.shape
    tiles = image.reshape(height // size, size, width // size, size, colours)
    return tiles.transpose(0, 2, 4, 1, 3).reshape(-1, colours * size * size)


def attention_distance(weights: Array, columns: int) -> Array:
    """Return how many patches away queries look: (..., n, n) -> (...).

    >>> attention_distance(np.full((2, 2), 0.5), columns=2)
    np.float64(0.5)
    """
    row, column = np.divmod(np.arange(weights.shape[-1]), columns)
    apart = np.hypot(row[:, None] - row, column[:, None] - column)
    mean: Array = (weights * apart).sum((-2, -1)) / weights.sum((-2, -1))
    return mean.astype(weights.dtype)


def bicubic_matrix(new: int, old: int) -> Array:
    """Return the (new, old) matrix that resizes one axis as PyTorch does.

    Pillow's bicubic has another curve, and would give other weights.

    >>> bicubic_matrix(2, 2)
    array([[1., 0.],
           [0., 1.]])
    """
    new, old = int(new), int(old)
    a, places = -0.75, (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(places)[:, None] + np.arange(-1, 3)
    x = np.abs(places[:, None] - taps)
    near = ((a + 2) * x - (a + 3)) * x * x + 1
    far = (((x - 5) * x + 8) * x - 4) * a
    sources = taps.clip(0, old - 1)[..., None] == np.arange(old)
    matrix: Array = (np.where(x <= 1, near, far)[..., None] * sources).sum(1)
    return matrix
