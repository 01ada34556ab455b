"""A memory figure counts one call, whatever else the process is doing."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from attn_core.demos.measure import peak_bytes


def test_visitors_who_measure_at_once_get_their_own_figures():
    alone, finished = [peak_bytes(n) for n in (128, 512)], threading.Event()

    def another_visitor():
        while not finished.wait(0.001):
            np.empty(2**26, np.uint8)

    with ThreadPoolExecutor(3) as pool:
        pool.submit(another_visitor)
        try:
            together = list(pool.map(peak_bytes, (128, 512)))
        finally:
            finished.set()
    assert together == pytest.approx(alone, rel=0.02)
    assert 4 * 512**2 < alone[1] < 8 * 4 * 512**2  # a few float32 tables


def test_a_lambda_can_be_measured_too():
    peak = peak_bytes(4, method=lambda Q, K, V: np.empty(10**7, np.uint8))
    assert peak == pytest.approx(10**7, rel=0.01)
