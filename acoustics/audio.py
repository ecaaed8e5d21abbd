"""Reading audio files as one channel of float samples."""

import io
import re
import subprocess
from pathlib import Path

import numpy as np
import soundfile
import soxr

from phonetrack.errors import InputError

AUDIO_SUFFIXES = frozenset({".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".sph"})
LONGEST_SECONDS = 600
# Segment times are rounded by whoever wrote them, so an end this far past the audio is no fault.
SEGMENT_TOLERANCE_SECONDS = 0.05
# Programs that write WAV to a pipe put a size near 2**31 or 2**32 in the header, meaning "unknown".
_UNKNOWN_SIZE = 0x7FFF0000


class AudioError(InputError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}.")
        self.reason = reason


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def read_channels(path: Path, start: float = 0, end: float | None = None, command: str = "") -> tuple[np.ndarray, int]:
    """Samples (frames, channels) in [-1, 1] between two times in seconds, and their rate.

    With a shell `command` the audio is that command's output, and `path` only names it in errors.
    """
    try:
        with soundfile.SoundFile(_output(command, path) if command else path) as file:
            rate = file.samplerate
            if _cut_short(file.extra_info):
                raise AudioError(path, "truncated: the file holds less audio than its header says")
            if max(start, end or 0) > file.frames / rate + SEGMENT_TOLERANCE_SECONDS:
                raise AudioError(path, f"the segment reaches past the audio's {file.frames / rate:.2f} s")
            first = min(round(start * rate), file.frames)
            count = (file.frames if end is None else min(round(end * rate), file.frames)) - first
            if count > LONGEST_SECONDS * rate:
                raise AudioError(path, f"longer than the limit of {LONGEST_SECONDS} s for one word")
            if first:
                file.seek(first)
            # libsndfile converts to floats in small pieces, which takes several times as long as numpy does.
            samples = file.read(max(count, 0), "int16" if file.subtype == "PCM_16" else "float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        if not path.is_file():
            raise AudioError(path, "no such file") from None
        reason = f"unreadable: {error.error_string.rstrip('.')}" if path.stat().st_size else "empty file"
        raise AudioError(path, reason) from None
    if not len(samples):
        raise AudioError(path, "a header with no audio")
    if len(samples) < count - rate // 10:  # MP3 lengths are estimates
        raise AudioError(path, "truncated: the file holds less audio than its header says")
    if samples.dtype == np.int16:
        return samples * np.float32(1 / 32768), rate
    if not np.isfinite(samples).all():
        raise AudioError(path, "non-finite samples (NaN or infinity)")
    return samples, rate


def _output(command: str, path: Path) -> io.BytesIO:
    done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        raise AudioError(path, f"`{command}` failed: {done.stderr.decode(errors='replace').strip()[-200:]}")
    return io.BytesIO(done.stdout)


def _cut_short(header_log: str) -> bool:
    """libsndfile reads a truncated file without complaint, and notes the fact only in its log."""
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", header_log)
    return bool(sizes and int(sizes[2]) < int(sizes[1]) < _UNKNOWN_SIZE) or "end-of-stream bit" in header_log


def loudest_channel(samples: np.ndarray) -> int:
    """We keep one channel and do not mix, since two microphones can cancel each other."""
    return int(samples.var(axis=0).argmax()) if samples.shape[1] > 1 else 0


def resampled(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    samples = np.ascontiguousarray(samples, np.float32)
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def read_audio(path: Path) -> tuple[np.ndarray, int]:
    """The loudest channel of a file, and its sample rate."""
    samples, rate = read_channels(path)
    return samples[:, loudest_channel(samples)], rate
