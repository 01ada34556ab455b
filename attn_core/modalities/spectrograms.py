"""From sound to tokens: how loud each pitch is, a hundred times a second."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from attn_core.support.arrays import Array, Flags, as_single

RATE = 16_000  # samples a second
WINDOW, HOP = 400, 160  # 25 ms, every 10 ms


def log_mel(samples: ArrayLike, bands: int = 80) -> Array:
    """Compute Whisper's spectrogram: (samples,) -> (slices, bands).

    >>> log_mel(np.zeros(RATE)).shape
    (100, 80)
    """
    samples = as_single(samples, axes=1)
    padded = np.pad(samples, WINDOW // 2, mode="reflect")
    slices = sliding_window_view(padded, WINDOW)[::HOP][:-1]
    faded = slices * np.hanning(WINDOW + 1)[:-1]
    power = np.abs(np.fft.rfft(faded)) ** 2  # at each frequency
    loudness = np.log10((power @ mel_filters(bands)).clip(1e-10))
    picture: Array = loudness.clip(loudness.max() - 8) / 4 + 1
    return picture.astype(samples.dtype)


def mel_filters(bands: int) -> Array:
    """Return (frequencies, bands): triangles that widen with pitch.

    The scale is Slaney's: linear up to 1 kHz, which is 15 mels, then logarithmic.
    """
    growth = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / growth, int(bands) + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, np.exp((mels - 15) * growth))
    low, peak, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)[:, None]
    rising = (hertz - low) / (peak - low)
    falling = (high - hertz) / (high - peak)
    filters: Array = np.minimum(rising, falling).clip(0) * 2 / (high - low)
    return filters


def neighbourhoods(x: Array, stride: int = 1) -> Array:
    """Put each row beside its two neighbours, as input for a convolution.

    >>> neighbourhoods(np.array([[1.0], [2.0], [3.0]]), stride=2)
    array([[0., 1., 2.],
           [2., 3., 0.]])
    """
    threes = sliding_window_view(np.pad(x, [(1, 1), (0, 0)]), 3, axis=0)
    return threes[::stride].reshape(-1, 3 * x.shape[1])


def envelope(samples: Array, rows: int, columns: int) -> Flags:
    """Draw a wave: fill each column from its lowest sample to its highest.

    >>> envelope(np.array([0.0, 1.0, -1.0, 0.0]), 3, 2).astype(int)
    array([[1, 0],
           [1, 1],
           [0, 1]])
    """
    rows, columns = int(rows), int(columns)
    loudest = abs(samples).max(initial=1e-3)
    levels = np.rint((1 - samples / loudest) / 2 * (rows - 1))
    starts = np.arange(columns) * len(samples) // columns
    top = np.minimum.reduceat(levels, starts)
    bottom = np.maximum.reduceat(levels, starts)
    row = np.arange(rows)[:, None]
    inside: Flags = (top <= row) & (row <= bottom)
    return inside
