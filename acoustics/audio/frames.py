"""Kaldi's framing: 25 ms windows every 10 ms, and only those that fit inside the audio."""

FRAME_SECONDS = 0.01
WINDOW_SECONDS = 0.025


def frame_count(length: int, sample_rate: int) -> int:
    window, shift = int(WINDOW_SECONDS * sample_rate), int(FRAME_SECONDS * sample_rate)
    return max(0, 1 + (length - window) // shift)
