"""A stretch of an audio file, and the limits that hold whichever decoder reads it."""

from typing import NamedTuple

import numpy as np

LONGEST_SECONDS = 600
LOWEST_RATE, HIGHEST_RATE = 4000, 768_000
OVERSHOOT_SECONDS = 0.5  # a segment may end this far past its audio and is then clipped, as in Kaldi
TRUNCATED = "truncated: the file holds less audio than its header says"


class UnusableAudio(Exception):
    """Its message is the reason, without the file's name."""


class Segment(NamedTuple):
    samples: np.ndarray  # (frames, channels), in [-1, 1]
    rate: int
    file_length: int | None  # in frames, if any program built on libsndfile would read the file as we do


def frame_range(start: float, end: float | None, rate: int, length: int) -> tuple[int, int]:
    """The first frame and the number of frames between two times, in audio of `length` frames."""
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise UnusableAudio(f"its header gives a sample rate of {rate} Hz, which cannot hold speech")
    if start > length / rate or (end or 0) > length / rate + OVERSHOOT_SECONDS:
        raise UnusableAudio(f"the segment reaches past the audio's {length / rate:.2f} s")
    first, last = min(round(start * rate), length), length if end is None else min(round(end * rate), length)
    if last - first > LONGEST_SECONDS * rate:
        raise UnusableAudio(f"longer than the limit of {LONGEST_SECONDS} s for one word")
    return first, max(last - first, 0)
