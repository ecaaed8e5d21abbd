"""The names and lengths of time-scaled copies."""

import re

import numpy as np


def scaled_length(length: int, rate: float) -> int:
    return round(length / rate)


def stretched(frames: np.ndarray, length: int) -> np.ndarray:
    """`length` frames, made by repeating or dropping some evenly."""
    return frames[np.arange(length) * len(frames) // max(length, 1)]


def scaled_id(identifier: str, rate: float) -> str:
    return identifier if rate == 1 else f"{identifier}-tp{rate:g}"


def rate_of(identifier: str) -> float:
    """The rate that an id of ours, or one of Kaldi's speed perturbation, stands for."""
    found = re.search(r"^sp(\d\.\d+)-|-tp(\d(?:\.\d+)?)$", identifier)
    return float(found[1] or found[2]) if found else 1
