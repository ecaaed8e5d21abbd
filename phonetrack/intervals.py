"""95% intervals and tests for figures that are means over speakers.

They generalise to other speakers like those tested, so their width comes from how the speakers differ. Student's t
allows for how little a few speakers show of that, where a bootstrap does not.
"""

import numpy as np
from scipy.special import stdtr, stdtrit


def standard_error(means: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Of the weighted mean of two or more speakers' `means` (speakers, ...)."""
    count = len(means)
    shares = np.full(count, 1 / count) if weights is None else weights / weights.sum()
    residuals = (means - np.average(means, 0, shares)).T * shares
    return np.sqrt(count / (count - 1) * (residuals**2).sum(axis=-1))


def half_width(error: np.ndarray | float, speakers: int) -> np.ndarray:
    return np.asarray(stdtrit(speakers - 1, 0.975) * error)


def paired(differences: np.ndarray, weights: np.ndarray | None = None) -> dict[str, object]:
    """The mean of each speaker's difference, its interval, and the two-sided p of a paired t test."""
    mean = float(np.average(differences, weights=weights))
    if len(differences) < 2:
        return {"difference": mean, "interval": None, "p": None}
    error = float(standard_error(differences, weights))
    half = float(half_width(error, len(differences)))
    p = 2 * stdtr(len(differences) - 1, -abs(mean) / error) if error else float(not mean)
    return {"difference": mean, "interval": [max(mean - half, -1), min(mean + half, 1)], "p": float(p)}
