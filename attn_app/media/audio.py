"""Decode a sound file to mono samples at 16 kHz."""

import io

import miniaudio
import numpy as np
import soundfile
import soxr

from attn_app.media.errors import UploadError, check_size
from attn_core.modalities.spectrograms import RATE
from attn_core.support.arrays import Array

MAX_SECONDS = 30
GRACE = 0.25  # seconds: MP3 encoders pad a clip, and that much is cut off
SHORTEST = 0.1
SILENCE = 1e-3  # no sample is louder
FORMATS = ("WAV", "WAVEX", "RF64", "FLAC", "MP3")
MAX_RATE, MAX_CHANNELS = 768_000, 8


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    """A sound file that is read straight through, since seeking fails in a piped one."""

    def seekable(self) -> bool:
        return False


def read_audio(data: bytes) -> Array:
    """Decode a WAV, FLAC or MP3 file to samples from -1 to 1, or raise UploadError."""
    check_size(data)
    try:
        with _Stream(io.BytesIO(data)) as file:
            if file.format not in FORMATS:
                raise UploadError("format")
            if file.samplerate > MAX_RATE or file.channels > MAX_CHANNELS:
                raise UploadError("rate", rate=MAX_RATE // 1000, channels=MAX_CHANNELS)
            sound = _from_mp3(data) if file.format == "MP3" else _from_stream(file)
    except (soundfile.SoundFileError, miniaudio.MiniaudioError):
        is_known = data[8:12] == b"WAVE" or data[:3] in (b"fLa", b"ID3")
        raise UploadError("damaged" if is_known else "format") from None
    if len(sound) < SHORTEST * RATE:
        raise UploadError("short", limit=SHORTEST)
    loudest = float(np.abs(sound).max())
    if not np.isfinite(loudest):
        raise UploadError("damaged")
    return sound[: MAX_SECONDS * RATE] / max(loudest, 1)


def _from_stream(file: _Stream) -> Array:
    stream = soxr.ResampleStream(file.samplerate, RATE, 1)
    pieces, count = [], 0
    while len(block := file.read(file.samplerate, "float32", always_2d=True)):
        _check_seconds((count := count + len(block)) / file.samplerate)
        pieces.append(stream.resample_chunk(block.mean(axis=1)))
    return np.concatenate([*pieces, stream.resample_chunk(np.zeros(0, np.float32), last=True)])


def _from_mp3(data: bytes) -> Array:
    """Decode an MP3 with miniaudio, since libsndfile guesses its length and stops there."""
    _check_seconds(miniaudio.mp3_get_info(data).duration)
    found = miniaudio.mp3_read_f32(data)
    mono = np.reshape(found.samples, (-1, found.nchannels)).mean(axis=1)
    return np.asarray(soxr.resample(mono, found.sample_rate, RATE), np.float32)


def _check_seconds(seconds: float) -> None:
    if seconds > MAX_SECONDS + GRACE:
        raise UploadError("long", limit=MAX_SECONDS)


def as_wav(sound: Array) -> bytes:
    """Encode samples as a WAV file, for the browser's player."""
    out = io.BytesIO()
    soundfile.write(out, sound, RATE, "PCM_16", format="WAV")
    return out.getvalue()
