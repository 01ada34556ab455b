"""Download each model once, in the background, for all visitors."""

import threading
from dataclasses import dataclass, field
from pathlib import Path

from attn_app.inference import models
from attn_core.pretrained import ModelError
from attn_core.pretrained.catalog import ModelSpec
from attn_core.pretrained.checkpoint import Checkpoint
from attn_core.pretrained.families import families_of


@dataclass
class Download:
    """The progress and the outcome of one model's download."""

    bytes_done: int = 0
    error: ModelError | None = None
    finished: threading.Event = field(default_factory=threading.Event)


_downloads: dict[str, Download] = {}
_lock = threading.Lock()


def is_ready(spec: ModelSpec) -> bool:
    """Tell whether the model is on disk, with no download of it under way."""
    try:
        Checkpoint(spec.name, download=False).fetch(families_of(spec.modality))
    except ModelError as error:
        if error.kind == "offline":  # any other fault is for the run to explain
            return False
    return running(spec) is None


def is_from_hub(spec: ModelSpec) -> bool:
    """Tell whether the model comes from the hub, and not from a local folder."""
    return not Path(spec.name).expanduser().is_dir()


def running(spec: ModelSpec) -> Download | None:
    """Return the model's unfinished download, if there is one."""
    job = _downloads.get(spec.name)
    return job if job and not job.finished.is_set() else None


def start(spec: ModelSpec, again: bool = False) -> Download:
    """Start a download, or join the running one. `again` replaces damaged files.

    It goes on if the visitor leaves.
    """

    def report(bytes_done: int, _total: object) -> None:
        job.bytes_done = bytes_done

    def work() -> None:
        try:
            Checkpoint(spec.name, progress=report, again=again).fetch(families_of(spec.modality))
        except ModelError as error:
            job.error = error
        finally:
            models.unload()
            job.finished.set()

    with _lock:
        if joined := running(spec):
            return joined
        job = _downloads[spec.name] = Download()
        threading.Thread(target=work, daemon=True).start()
        return job
