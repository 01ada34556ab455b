"""Decode a photo to small, upright sRGB pixels."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attn_app.media.errors import UploadError, check_size

MAX_MEGAPIXELS, GRACE = 50, 2  # a "50 megapixel" camera writes up to 51.2
SIDE = 640
MAX_UNPACKED = 156  # megabytes that decoding may take
# libvips reads many more formats, and none of their decoders should see a visitor's file.
_SIGNATURES = rb"\xff\xd8\xff|\x89PNG\r\n\x1a\n|RIFF....WEBP"


def read_photo(
    data: bytes, turn: Callable[[], AbstractContextManager[object]] = nullcontext
) -> NDArray[np.uint8]:
    """Decode a JPEG, PNG or WebP file to (height, width, 3) pixels, or raise UploadError.

    What was transparent is white. The decoding itself runs inside `turn()`.

    libvips shrinks as it decodes. Pillow would hold a large WebP in memory four times over.
    """
    import pyvips

    check_size(data)
    if not re.match(_SIGNATURES, data, re.S):
        raise UploadError("format")
    pyvips.cache_set_max(0)  # or it would keep the photo
    pyvips.concurrency_set(1)  # each thread has buffers of its own
    try:
        header = pyvips.Image.new_from_buffer(data, "")
        if (megapixels := header.width * header.height / 1e6) > MAX_MEGAPIXELS + GRACE:
            raise UploadError("megapixels", count=megapixels, limit=MAX_MEGAPIXELS)
        if megapixels * (cost := _unpacked_bytes_per_pixel(header, data)) > MAX_UNPACKED:
            raise UploadError("unpacked", limit=MAX_UNPACKED // cost)
        with turn():
            image = pyvips.Image.thumbnail_buffer(
                data, SIDE, size="down", output_profile="srgb", option_string="fail_on=truncated"
            ).colourspace("srgb")
            if image.hasalpha():
                image = image.flatten(background=255)
            return np.array(image.numpy(), np.uint8).reshape(image.height, image.width, 3)
    except pyvips.Error:
        raise UploadError("damaged") from None


def _unpacked_bytes_per_pixel(header: Any, data: bytes) -> float:
    """Return the cost of a form that is unpacked whole, or 0 if it decodes by lines."""
    if data.startswith(b"RIFF"):
        chunk = re.search(rb"VP8[ L]", data)
        return 6 if chunk and chunk[0] == b"VP8L" else 0  # lossless
    if not header.get_typeof("interlaced"):
        return 0
    if data.startswith(b"\xff"):
        return 3 if header.get("jpeg-chroma-subsample") == "4:2:0" else 2 * int(header.bands)
    return int(header.bands) * (3 if header.format == "ushort" else 1.5)
