"""Images, speech and proteins: the models' speed, and the server under the largest inputs."""

import io
import subprocess
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pillow_heif
import soundfile
from PIL import Image

from attn_app.inference import samples
from attn_core.pretrained.catalog import TEXT_MODELS
from attn_core.pretrained.checkpoint import Checkpoint
from benchmarks.client import ROOT, browser_page, peak_megabytes, server
from benchmarks.models import PEERS

FULL = (8160, 6120)  # 50 megapixels
DONE = {"images": "nobody else can see", "speech": "nobody else can see", "proteins": "not checked"}


def uploads() -> Iterator[tuple[str, str, bytes]]:
    """A page, a file's name, and the file. The photos come last, when the caches are full."""
    for length in (10, 30):
        sound = np.resize(samples.sound("english"), length * 16_000).repeat(3)
        soundfile.write(out := io.BytesIO(), np.c_[sound, sound], 48_000, format="MP3")
        yield "speech", f"{length}s.mp3", out.getvalue()
    for length in (200, 400):
        chain = (samples.structure("globin").sequence * 3)[:length]
        yield "proteins", f"{length}.fasta", chain.encode()
    photos: dict[str, tuple[tuple[int, int], str, dict[str, Any]]] = {
        "12MP.jpeg": ((4000, 3000), "RGB", {}),
        "50MP.jpeg": (FULL, "RGB", {}),
        "50MP-progressive.jpeg": (FULL, "RGB", {"progressive": True}),
        "26MP-progressive-444.jpeg": ((5880, 4410), "RGB", {"progressive": True, "subsampling": 0}),
        "50MP-CMYK.jpeg": (FULL, "CMYK", {}),
        "50MP.png": (FULL, "RGBA", {"compress_level": 1}),
        "31MP.heif": ((6400, 4800), "RGB", {"tile_size": 512}),
        "50MP.webp": (FULL, "RGB", {"method": 0}),
        "26MP-lossless.webp": ((5880, 4410), "RGBA", {"lossless": True, "method": 0, "quality": 0}),
    }
    pillow_heif.register_heif_opener()
    for turn, (name, (size, mode, options)) in enumerate(photos.items()):
        photo = samples.photo("cat").rotate(turn).convert(mode)  # no two alike, so none is cached
        out = io.BytesIO()
        photo.resize(size, Image.Resampling.NEAREST).save(out, name.split(".")[1], **options)
        yield "images", name, out.getvalue()


if __name__ == "__main__":
    subprocess.run([PEERS, "-m", "benchmarks.media_run"], cwd=ROOT, check=True)
    Checkpoint(TEXT_MODELS["multilingual"].name).fetch()
    with server() as (port, pid), browser_page() as page:
        for number, (path, name, data) in enumerate(uploads()):
            # Each upload finds the model with the largest tokenizer in memory.
            query = urlencode({"model": "multilingual", "text": f"{number}" + " cat" * 120})
            page.goto(f"http://127.0.0.1:{port}/explorer?{query}")
            page.wait_for_selector(".st-key-takeaway")
            page.goto(f"http://127.0.0.1:{port}/{path}?lang=en&photo=own&sound=own&protein=own")
            page.wait_for_selector(".st-key-takeaway")
            page.wait_for_timeout(1500)
            kind = {"images": "image/", "speech": "audio/", "proteins": "text/"}[path]
            start = time.perf_counter()
            page.locator("input[type=file]").set_input_files(
                {"name": name, "mimeType": kind + name.split(".")[1], "buffer": data}
            )
            page.get_by_text(DONE[path]).wait_for(timeout=120_000)
            wait = time.perf_counter() - start
            print(
                f"{name:27}{wait:5.1f} s to the page; peak {peak_megabytes(pid):.0f} MB", flush=True
            )
