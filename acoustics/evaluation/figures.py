"""Measures of a recogniser."""

import numpy as np
from scipy.special import betaincinv, expit, logit, ndtr

from phonetrack.intervals import half_width, standard_error
from phonetrack.numerics import softmax

CONFIDENCE_BINS = 10


def accuracy_interval(right: np.ndarray, takes: np.ndarray, speakers: np.ndarray) -> tuple[float, float]:
    """A 95% interval for the share of `right` rows, in which the rows of one take count once.

    With several speakers it covers the mean of other speakers like them. With one it covers that speaker's new takes.
    """
    own = [speakers == speaker for speaker in np.unique(speakers)]
    count, mean = sum(len(np.unique(takes[rows])) for rows in own), float(right.mean())
    means, sizes = np.array([(right[rows].mean(), rows.sum()) for rows in own]).T
    if np.ptp(means) < 1e-12:  # one speaker, or no sign of how speakers differ
        return jeffreys_interval(mean * count, count)
    # On the scale of log odds, since accuracies near 0 or 1 are skewed.
    half = half_width(standard_error(means, sizes), len(own)) / (mean * (1 - mean))
    return float(expit(logit(mean) - half)), float(expit(logit(mean) + half))


def jeffreys_interval(correct: float, total: float) -> tuple[float, float]:
    low, high = betaincinv(correct + 0.5, total - correct + 0.5, [0.025, 0.975])
    return float(low) if correct else 0.0, float(high) if correct < total else 1.0


def calibration_error(scores: np.ndarray, words: np.ndarray) -> float:
    """Expected calibration error of the best word's confidence, in ten equal bins, from scores (rows, words)."""
    confidence = softmax(scores).max(axis=1)
    bins = np.minimum(confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - (scores.argmax(axis=1) == words))).sum() / len(words))


def matched_pairs(first: np.ndarray, second: np.ndarray) -> dict[str, float]:
    """NIST's matched-pairs test (Gillick and Cox 1989) on two systems' errors in each take.

    As in sc_stats, only takes that either system gets wrong count. It generalises to new takes of the same speakers.
    """
    differences = (second - first)[(first > 0) | (second > 0)].astype(float)
    spread = differences.std(ddof=1) if len(differences) > 1 else 0
    if not spread:  # every difference is the same, which is as likely as so many heads in a row
        return {"takes": len(differences), "z": 0, "p": min(2 * 0.5 ** np.count_nonzero(differences), 1)}
    z = float(differences.mean() / spread * np.sqrt(len(differences)))
    return {"takes": len(differences), "z": z, "p": float(2 * ndtr(-abs(z)))}
