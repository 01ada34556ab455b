"""Live models, shared by all visitors: one download a model, and one run at a time."""

import ctypes
import gc
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from attn_core.pretrained import ModelError
from attn_core.pretrained.catalog import IMAGE_MODEL, PROTEIN_MODEL, SPEECH_MODEL
from attn_core.pretrained.checkpoint import Checkpoint
from attn_core.pretrained.families import FAMILIES, families_of

MAX_WAITING = 40
CACHE_BYTES = 48 * 2**20
_M_ARENA_MAX = -8  # from malloc.h


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Result = TypeVar("Result", bound=Sized)


class Busy(Exception):
    """Too many visitors are waiting already."""


@dataclass
class Download:
    done: int = 0
    error: ModelError | None = None
    finished: threading.Event = field(default_factory=threading.Event)


_downloads: dict[str, Download] = {}
_results: OrderedDict[Hashable, Any] = OrderedDict()
_loaded: dict[Hashable, Any] = {}  # one at most: a large tokenizer alone is most of the memory
_books, _turn = threading.Lock(), threading.Lock()
_places = threading.BoundedSemaphore(MAX_WAITING)


def _families(name: str) -> Collection[str]:
    """A name that a visitor typed may only be a text model's."""
    is_media = name in (IMAGE_MODEL.name, SPEECH_MODEL.name, PROTEIN_MODEL.name)
    return FAMILIES if is_media else families_of("text")


def is_on_disk(name: str) -> bool:
    try:
        Checkpoint(name, download=False).fetch(_families(name))
    except ModelError as error:
        return error.kind != "offline"  # any other fault is for the run to explain
    return True


def running_download(name: str) -> Download | None:
    found = _downloads.get(name)
    return found if found and not found.finished.is_set() else None


def download(name: str, again: bool = False) -> Download:
    """Goes on if the visitor leaves. `again` replaces damaged files."""

    def work() -> None:
        try:
            Checkpoint(
                name, progress=lambda done, _: setattr(job, "done", done), again=again
            ).fetch(_families(name))
        except ModelError as error:
            job.error = error
        finally:
            _loaded.clear()
            job.finished.set()

    with _books:
        if running := running_download(name):
            return running
        job = _downloads[name] = Download()
        threading.Thread(target=work, daemon=True).start()
        return job


def remembered(key: Hashable) -> Any:
    with _books:
        if key in _results:
            _results.move_to_end(key)
        return _results.get(key)


def forget(key: Hashable) -> None:
    with _books:
        _results.pop(key, None)


@contextmanager
def turn() -> Iterator[None]:
    """Heavy work goes one at a time, which leaves room for everyone's reruns."""
    if not _places.acquire(blocking=False):
        raise Busy
    try:
        with _turn:
            yield
    finally:
        _places.release()


@contextmanager
def turn_with_room() -> Iterator[None]:
    """For work that needs the memory of whichever model is loaded."""
    with turn():
        _loaded.clear()
        _give_memory_back()
        try:
            yield
        finally:
            _give_memory_back()


def compute(key: Hashable, work: Callable[[], Result]) -> Result:
    """Whoever asks for the same while it waits or runs gets the same result."""
    with turn():
        result: Result | None = remembered(key)
        if result is None:
            result = work()
            result.nbytes  # noqa: B018 (finishes lazy parts, outside the lock on the books)
            with _books:
                _results[key] = result
                while len(_results) > 1 and sum(r.nbytes for r in _results.values()) > CACHE_BYTES:
                    _results.popitem(last=False)
            _give_memory_back()
        return result


def model(name: str, load: Callable[..., Any]) -> Any:
    """Only for the work that `compute` runs."""
    if (found := _loaded.get((name, load))) is None:
        _loaded.clear()
        _give_memory_back()
        found = _loaded[name, load] = load(name, keep_weights=False, download=False)
        _give_memory_back()
    return found


def can_download(name: str) -> bool:
    return not Path(name).expanduser().is_dir()


def _give_memory_back() -> None:
    """Finished pages hold arrays in cycles, and glibc keeps what is freed unless it is asked."""
    gc.collect()
    _ask_glibc("malloc_trim", 0)


def share_one_heap() -> None:
    """Otherwise each visitor's thread gets a heap of its own, which is never fully given back."""
    _ask_glibc("mallopt", _M_ARENA_MAX, 1)


def _ask_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            getattr(ctypes.CDLL(None), function)(*arguments)
