"""Download each model once, in the background, for all visitors."""

import logging
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from attn_app.inference import models
from attn_core.pretrained import ModelError
from attn_core.pretrained.catalog import ModelSpec
from attn_core.pretrained.checkpoint import Checkpoint, is_hub_name
from attn_core.pretrained.families import families_of


@dataclass
class Download:
    """The progress and the outcome of one model's download."""

    again: bool = False  # it replaces damaged files
    bytes_done: int = 0
    moved_at: float = field(default_factory=time.monotonic)
    failure: str | None = None  # a kind of ModelError, or "failed"
    finished: threading.Event = field(default_factory=threading.Event)
    _earlier_files: int = 0

    def report(self, done: int, total: int) -> None:
        """Count the bytes of the current file on top of those of the finished ones."""
        self.bytes_done, self.moved_at = self._earlier_files + done, time.monotonic()
        if done == total:
            self._earlier_files = self.bytes_done


_downloads: dict[str, Download] = {}
_lock = threading.Lock()


def is_ready(spec: ModelSpec) -> bool:
    """Tell whether the model is on disk, with no download of it under way."""
    try:
        Checkpoint(spec.name, download=False).fetch(families_of(spec.modality))
    except ModelError as error:
        # Any other fault is for the run to explain.
        if error.kind == "offline" or (error.kind == "missing" and is_from_hub(spec)):
            return False
    return running(spec) is None


def is_from_hub(spec: ModelSpec) -> bool:
    """Tell whether the model comes from the hub, and not from a local folder."""
    return is_hub_name(spec.name) and not Path(spec.name).expanduser().is_dir()


def latest(spec: ModelSpec) -> Download | None:
    """Return the model's last download, finished or not."""
    return _downloads.get(spec.name)


def running(spec: ModelSpec) -> Download | None:
    """Return the model's unfinished download, if there is one."""
    job = latest(spec)
    return job if job and not job.finished.is_set() else None


def start(spec: ModelSpec, again: bool = False) -> Download:
    """Start a download, or join the running one. `again` replaces damaged files.

    It goes on if the visitor leaves.
    """

    def work() -> None:
        try:
            checkpoint = Checkpoint(spec.name, progress=job.report, again=again)
            checkpoint.fetch(families_of(spec.modality))
        except ModelError as error:
            job.failure = error.kind
        except Exception:
            logging.getLogger(__name__).exception("Could not download %r", spec.name)
            job.failure = "failed"
        finally:
            models.unload()
            job.finished.set()

    with _lock:
        if joined := running(spec):
            return joined
        job = _downloads[spec.name] = Download(again)
        threading.Thread(target=work, daemon=True).start()
        return job
