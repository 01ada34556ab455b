"""Run heavy work one piece at a time, and cache its results for all visitors."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from attn_app.inference.memory import release_memory

MAX_WAITING = 40
CACHE_BYTES = 48 * 2**20


class Cacheable(Protocol):
    """A result that knows its size."""

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""


Result = TypeVar("Result", bound=Cacheable)


class QueueFull(Exception):
    """Too many visitors are waiting already."""


_results: OrderedDict[Hashable, Any] = OrderedDict()
_results_lock, _work_lock = threading.Lock(), threading.Lock()
_places = threading.BoundedSemaphore(MAX_WAITING)


def cached(key: Hashable) -> Any:
    """Return the cached result, or None."""
    with _results_lock:
        if key in _results:
            _results.move_to_end(key)
        return _results.get(key)


def forget(key: Hashable) -> None:
    """Drop a result from the cache."""
    with _results_lock:
        _results.pop(key, None)


@contextmanager
def turn() -> Iterator[None]:
    """Wait until no other heavy work runs, which leaves a core for everyone's reruns."""
    if not _places.acquire(blocking=False):
        raise QueueFull
    try:
        with _work_lock:
            yield
    finally:
        _places.release()


def compute(key: Hashable, work: Callable[[], Result]) -> Result:
    """Run `work` in its turn and cache the result. Callers with the same key share one run."""
    with turn():
        result: Result | None = cached(key)
        if result is None:
            result = work()
            with _results_lock:
                _results[key] = result
                while len(_results) > 1 and sum(r.nbytes for r in _results.values()) > CACHE_BYTES:
                    _results.popitem(last=False)
            release_memory()
        return result
