"""Decode a sound file to mono samples at 16 kHz."""

import io
import re
import wave
from collections.abc import Iterator

import av
import numpy as np
from av.container import InputContainer

from attn_app.media.errors import UploadError, check_size
from attn_core.modalities.spectrograms import RATE
from attn_core.support.arrays import Array

MAX_SECONDS = 30
GRACE = 0.25  # seconds: MP3 and AAC encoders pad a clip, and that much is cut off
SHORTEST = 0.1
QUIET = 1e-3  # no sample is louder
MAX_RATE, MAX_CHANNELS = 768_000, 8
# FFmpeg reads hundreds of formats, and none of the other decoders should see a visitor's file.
_CODECS = [
    *("flac", "mp3float", "aac", "alac", "opus", "amrnb", "amrwb", "gsm_ms"),
    *(name for name in av.codecs_available if name.startswith(("pcm_", "adpcm_"))),
]
_ALLOWED = {"format_whitelist": "wav,flac,mp3,m4a", "codec_whitelist": ",".join(_CODECS)}
_SIGNATURES = rb"....(....WAVE|ftypM4A)|fLaC|ID3"


def read_audio(data: bytes) -> Array:
    """Decode a WAV, FLAC, MP3 or M4A file to samples from -1 to 1, or raise UploadError."""
    check_size(data)
    try:
        with av.open(io.BytesIO(data), "r", options=_ALLOWED, metadata_errors="ignore") as file:
            sound = np.concatenate([np.zeros(0, np.float32), *_mono_pieces(file)])
    except UploadError:
        raise
    except (av.FFmpegError, ValueError):  # the resampler's, if the sound changes its form midway
        raise UploadError("damaged" if re.match(_SIGNATURES, data, re.S) else "format") from None
    if len(sound) < SHORTEST * RATE:
        raise UploadError("short", limit=SHORTEST)
    loudest = float(np.abs(sound).max())
    if not np.isfinite(loudest):
        raise UploadError("damaged")
    return np.asarray(sound[: MAX_SECONDS * RATE] / max(loudest, 1))


def _mono_pieces(file: InputContainer) -> Iterator[Array]:
    resampler = av.AudioResampler("flt", rate=RATE)
    for frame in _frames(file):
        for piece in resampler.resample(frame):
            yield piece.to_ndarray().reshape(piece.samples, -1).mean(axis=1)


def _frames(file: InputContainer) -> Iterator[av.AudioFrame | None]:
    """Yield the sound's frames while it is within the limits, then None to end the resampling.

    The length is counted, since a file that was written to a pipe does not state it.
    """
    stream = next(iter(file.streams.audio), None)
    if stream is None or not stream.codec_context or stream.codec_context.name not in _CODECS:
        raise UploadError("format")
    seconds = 0.0
    for packet in file.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            if file.format.name == "mp3":
                continue  # taggers leave other data among the frames, and players skip it
            raise
        for frame in frames:
            if frame.sample_rate > MAX_RATE or frame.layout.nb_channels > MAX_CHANNELS:
                raise UploadError("rate", rate=MAX_RATE // 1000, channels=MAX_CHANNELS)
            seconds += frame.samples / frame.sample_rate
            if seconds > MAX_SECONDS + GRACE:
                raise UploadError("long", limit=MAX_SECONDS)
            yield frame
    yield None


def as_wav(sound: Array) -> bytes:
    """Encode samples as a WAV file, for the browser's player."""
    out = io.BytesIO()
    with wave.open(out, "wb") as file:
        file.setparams((1, 2, RATE, len(sound), "NONE", ""))
        file.writeframes((sound * 2**15).round().clip(-(2**15), 2**15 - 1).astype("h").tobytes())
    return out.getvalue()
