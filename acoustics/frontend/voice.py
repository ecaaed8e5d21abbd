"""Whose voice a recording is in, judged by its long-term spectrum. A room or another microphone changes that too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from acoustics.frontend.filterbank import mfcc
from acoustics.frontend.speech import speech_region

CEPSTRA = 24
FURTHEST = 1.0  # so that a voice which sounds different is doubted, and never shut out


def _statistics(log_mel: np.ndarray) -> np.ndarray:
    """The mean of each cepstrum, and the log of its spread, over the loud frames."""
    region, _ = speech_region(log_mel, log_mel.shape[1])
    cepstra = mfcc(region, coefficients=min(CEPSTRA, region.shape[1]))[:, 1:]
    weights = np.sqrt(np.exp(region).mean(axis=1))
    weights *= weights > weights.max() / 5
    mean = np.average(cepstra, 0, weights)
    return np.r_[mean, np.log(np.average((cepstra - mean) ** 2, 0, weights) + 1e-3)]


class Voice(NamedTuple):
    means: list[float]
    deviations: list[float]

    @classmethod
    def of(cls, takes: Sequence[np.ndarray]) -> Voice:
        """From the filterbanks of a speaker's takes."""
        statistics = np.array(list(map(_statistics, takes)), float)
        return cls(statistics.mean(axis=0).tolist(), (statistics.std(axis=0) + 1e-3).tolist())

    def distance(self, log_mel: np.ndarray) -> float:
        """The log of the mean squared deviation from the takes: about 0 for the speaker, and at most `FURTHEST`."""
        deviations = (_statistics(log_mel) - self.means) / self.deviations
        return float(np.clip(np.log(np.mean(deviations**2) + 1e-9), -FURTHEST, FURTHEST))
