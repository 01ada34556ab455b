"""Decode a photo to small, upright sRGB pixels."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image

from attn_app.media.errors import UploadError, check_size

MAX_MEGAPIXELS, GRACE = 50, 2  # a "50 megapixel" camera writes up to 51.2
SIDE = 640
SMALLEST_PREVIEW = 320  # pixels on the long side; the model sees 308 of a usual photo
MAX_UNPACKED = 156  # megabytes that decoding may take
# libvips reads many more formats, and none of their decoders should see a visitor's file.
_SIGNATURES = rb"\xff\xd8\xff|\x89PNG\r\n\x1a\n|RIFF....WEBP"
_HEIC_SIGNATURE = rb"....ftyp(....){0,8}(hei[cxms]|hev[cxms])"  # among the file's brands
_SHRINKING = {"size": "down", "output_profile": "srgb"}

Pixels = NDArray[np.uint8]
Turn = Callable[[], AbstractContextManager[object]]


def read_photo(data: bytes, turn: Turn = nullcontext) -> Pixels:
    """Decode a JPEG, HEIC, PNG or WebP file to (height, width, 3) pixels, or raise UploadError.

    What was transparent is white. The decoding itself runs inside `turn()`.

    libvips shrinks as it decodes. Pillow would hold a large WebP in memory four times over.
    """
    import pyvips

    check_size(data)
    pyvips.cache_set_max(0)  # or it would keep the photo
    pyvips.concurrency_set(1)  # each thread has buffers of its own
    try:
        if re.match(_HEIC_SIGNATURE, data, re.S):
            return _read_heic(data, turn)
        if not re.match(_SIGNATURES, data, re.S):
            raise UploadError("format")
        header = pyvips.Image.new_from_buffer(data, "")
        _check_pixels(header.width, header.height, _unpacked_bytes_per_pixel(header, data))
        with turn():
            return _as_pixels(
                pyvips.Image.thumbnail_buffer(
                    data, SIDE, **_SHRINKING, option_string="fail_on=truncated"
                )
            )
    except pyvips.Error:
        raise UploadError("damaged") from None


def _read_heic(data: bytes, turn: Turn) -> Pixels:
    """Decode a HEIC file with libheif, since libvips comes without that decoder."""
    import pyvips

    with _heif_errors():
        file = pillow_heif.open_heif(data, remove_stride=False)
        photo = _affordable_copy(file[file.primary_index])
    with turn():
        with _heif_errors():
            photo.load()
        (width, height), bands = photo.size, Image.getmodebands(photo.mode.upper())
        # Each row is padded to the stride, and is read where it lies.
        rows = pyvips.Image.new_from_memory(photo.data, photo.stride, height, 1, "uchar")
        image = rows.crop(0, 0, width * bands, height).bandfold(factor=bands)
        image = image.copy(interpretation="srgb" if bands > 2 else "b-w")
        if profile := photo.info.get("icc_profile"):
            image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
        return _as_pixels(image.thumbnail_image(SIDE, **_SHRINKING))


def _affordable_copy(photo: Any) -> Any:
    """Return a HEIC's photo or, if that is too large to unpack, the preview stored with it."""
    width, height = photo.size
    _check_pixels(width, height, 0)
    if width * height / 1e6 * _heic_bytes_per_pixel(photo) > MAX_UNPACKED:
        for preview in map(photo.get_thumbnail, range(len(photo.info["thumbnails"]))):
            has_same_shape = abs(preview.size[0] / preview.size[1] * height / width - 1) < 0.02
            if has_same_shape and max(preview.size) >= SMALLEST_PREVIEW:
                photo = preview
                break
    _check_pixels(photo.size[0], photo.size[1], _heic_bytes_per_pixel(photo))
    return photo


def _heic_bytes_per_pixel(photo: Any) -> float:
    """Return the cost of unpacking a HEIC. Most have 8 bits, and colour at half resolution."""
    cost = 5
    if photo.info.get("chroma") != 420 or photo.mode != "RGB":
        cost *= 2
    if photo.info["bit_depth"] > 8:
        cost *= 3
    return cost


@contextmanager
def _heif_errors() -> Iterator[None]:
    try:
        yield
    except UploadError:
        raise
    except (ValueError, EOFError, SyntaxError, RuntimeError, OSError, IndexError):
        raise UploadError("damaged") from None


def _check_pixels(width: int, height: int, unpacked_bytes_per_pixel: float) -> None:
    if (megapixels := width * height / 1e6) > MAX_MEGAPIXELS + GRACE:
        raise UploadError("megapixels", count=megapixels, limit=MAX_MEGAPIXELS)
    if megapixels * unpacked_bytes_per_pixel > MAX_UNPACKED:
        raise UploadError("unpacked", limit=MAX_UNPACKED // unpacked_bytes_per_pixel)


def _as_pixels(image: Any) -> Pixels:
    image = image.colourspace("srgb")
    if image.hasalpha():
        image = image.flatten(background=255)
    return np.array(image.numpy(), np.uint8).reshape(image.height, image.width, 3)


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
