"""Reading audio files as float samples. libsndfile reads what it reads rightly, and FFmpeg the rest."""

import io
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr

from acoustics.audio import headers
from acoustics.audio.segment import TRUNCATED, Segment, UnusableAudio, frame_range
from phonetrack.errors import InputError

SNDFILE_SUFFIXES = frozenset({".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".sph"})
AUDIO_SUFFIXES = SNDFILE_SUFFIXES | {
    *(".3ga", ".3gp", ".3gpp", ".aac", ".aifc", ".amr", ".au", ".awb", ".caf", ".dss", ".ds2", ".m4a", ".mka"),
    *(".mov", ".mp4", ".oga", ".pcm", ".raw", ".rf64", ".spx", ".w64", ".wave", ".weba", ".webm", ".wma", ".wv"),
}
TEXT_SUFFIXES = frozenset({".csv", ".json", ".lab", ".mlf", ".phn", ".textgrid", ".toml", ".tsv", ".txt", ".xlsx"})
LOUDEST = 2.0**31  # some programs write floats on the scale of integers
ARCHIVE_PLACE = re.compile(r"(.+):(\d+)")  # how Kaldi names a WAV file inside an archive


class AudioError(InputError):
    def __init__(self, path: Path, reason: str, *, missing: bool = False) -> None:
        super().__init__(f"{path}: {reason}.")
        self.reason, self.missing = reason, missing


def is_audio(path: Path) -> bool:
    """By its name."""
    return path.suffix.lower() in AUDIO_SUFFIXES


def holds_audio(path: Path) -> bool:
    """By its name, or else by its content."""
    if is_audio(path) or path.suffix.lower() in TEXT_SUFFIXES or not path.is_file():
        return is_audio(path)
    from acoustics.audio import ffmpeg  # which is slow to import

    return ffmpeg.has_audio_stream(path)


def read_segment(path: Path, start: float = 0, end: float | None = None, command: str = "") -> Segment:
    """The samples between two times in seconds.

    With a shell `command` the audio is that command's output, and `path` only names it in errors.
    """
    try:
        with _output(command) if command else _opened(path) as stream:
            if not stream.read(1):
                raise UnusableAudio("empty file")
            segment = _by_sndfile(stream, start, end) or _by_ffmpeg(stream, start, end)
        if not len(segment.samples):
            raise UnusableAudio("a header with no audio")
    except UnusableAudio as error:
        raise AudioError(path, str(error)) from None
    except FileNotFoundError, NotADirectoryError:
        raise AudioError(path, "no such file", missing=True) from None
    except OSError as error:
        raise AudioError(path, f"unreadable: {error.strerror}") from None
    if segment.samples.dtype == np.int16:
        return segment._replace(samples=segment.samples * np.float32(1 / 32768))
    if not np.abs(segment.samples).max() <= LOUDEST:
        raise AudioError(path, "non-finite or huge samples")
    return segment


def audio_file(path: Path) -> Path:
    """`path` itself, or the archive if it names a place in one."""
    place = ARCHIVE_PLACE.fullmatch(str(path))
    return Path(place[1]) if place and not path.exists() else path


def _opened(path: Path) -> BinaryIO:
    if (file := audio_file(path)) is path:
        return path.open("rb", buffering=0)
    with file.open("rb") as archive:
        archive.seek(int(path.name.rpartition(":")[2]))
        head = archive.read(8)
        if not head.startswith(b"RIFF"):
            raise UnusableAudio("the archive has no WAV file at this offset")
        return io.BytesIO(head + archive.read(int.from_bytes(head[4:], "little")))


def _output(command: str) -> BinaryIO:
    done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        raise UnusableAudio(f"`{command}` failed: {done.stderr.decode(errors='replace').strip()[-200:]}")
    return io.BytesIO(done.stdout)


def _by_sndfile(original: BinaryIO, start: float, end: float | None) -> Segment | None:
    """None if libsndfile cannot read the file, or would take its length from a header that understates it."""
    stream = headers.with_true_wav_size(original)
    stream.seek(0)
    try:
        # Given a descriptor, libsndfile reads without calling back into Python. It closes one that it cannot read.
        with soundfile.SoundFile(stream if isinstance(stream, io.BytesIO) else os.dup(stream.fileno())) as file:
            if (length := headers.trusted_length(file, stream)) is None:
                return None
            first, count = frame_range(start, end, file.samplerate, length)
            if first:
                file.seek(first)
            # libsndfile converts to floats in small pieces, which takes several times as long as numpy does.
            samples = file.read(count, "int16" if file.subtype == "PCM_16" else "float32", always_2d=True)
            if len(samples) < count - file.samplerate // 10:
                raise UnusableAudio(TRUNCATED)
            plain = stream is original and not isinstance(stream, io.BytesIO) and length == file.frames
            return Segment(samples, file.samplerate, length if plain else None)
    except soundfile.LibsndfileError:
        return None


def _by_ffmpeg(stream: BinaryIO, start: float, end: float | None) -> Segment:
    from acoustics.audio import ffmpeg

    return ffmpeg.read_segment(stream, start, end)


def loudest_channel(samples: np.ndarray) -> int:
    """We keep one channel and do not mix, since two microphones can cancel each other."""
    return int(samples.var(axis=0).argmax()) if samples.shape[1] > 1 else 0


def resampled(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    samples = np.ascontiguousarray(samples, np.float32)
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def read_audio(path: Path) -> tuple[np.ndarray, int]:
    """The loudest channel of a file, and its sample rate."""
    samples, rate, _ = read_segment(Path(path))
    return samples[:, loudest_channel(samples)], rate


def read_blocks(path: Path) -> Iterator[tuple[np.ndarray, int]]:
    """A file of any length, a fraction of a second at a time: samples (samples, channels), and their rate."""
    from acoustics.audio import ffmpeg

    try:
        with path.open("rb") as stream:
            yield from ffmpeg.read_blocks(stream)
    except UnusableAudio as error:
        raise AudioError(path, str(error)) from None
    except OSError as error:
        raise AudioError(path, f"unreadable: {error.strerror}") from None
