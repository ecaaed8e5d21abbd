"""Measures of a recogniser."""

import numpy as np
from scipy.special import betaincinv

from phonetrack.numerics import softmax

RESAMPLES = 2000
CONFIDENCE_BINS = 10


def accuracy_interval(right: np.ndarray, takes: np.ndarray, speakers: np.ndarray) -> tuple[float, float]:
    """A 95% interval for the share of `right` rows, in which the rows of one take count once.

    Speakers are resampled. Within one, accuracy is drawn from Jeffreys's posterior over the takes, which
    stays honest where a bootstrap would not: when there are few takes, or all are right.
    """
    rng = np.random.default_rng(0)
    counts = []
    for speaker in np.unique(speakers):
        own = speakers == speaker
        total = len(np.unique(takes[own]))
        counts.append((right[own].mean() * total, total, own.sum()))
    if len(counts) == 1:
        return jeffreys_interval(*counts[0][:2])
    correct, total, rows = np.array(counts)[rng.integers(len(counts), size=(RESAMPLES, len(counts)))].T
    low, high = np.percentile(np.average(rng.beta(correct + 0.5, total - correct + 0.5), 0, rows), [2.5, 97.5])
    return float(min(low, right.mean())), float(max(high, right.mean()))


def jeffreys_interval(correct: float, total: float) -> tuple[float, float]:
    low, high = betaincinv(correct + 0.5, total - correct + 0.5, [0.025, 0.975])
    return float(low) if correct else 0.0, float(high) if correct < total else 1.0


def calibration_error(scores: np.ndarray, words: np.ndarray) -> float:
    """Expected calibration error of the best word's confidence, in ten equal bins, from scores (rows, words)."""
    confidence = softmax(scores).max(axis=1)
    bins = np.minimum(confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - (scores.argmax(axis=1) == words))).sum() / len(words))
