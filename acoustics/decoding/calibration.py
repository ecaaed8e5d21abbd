"""Turning path scores into confidences and rejections, from held-out takes."""

from typing import NamedTuple

import numpy as np

# How strongly a few takes are held to the prior, in takes.
PRIOR_TAKES = 5
REJECTED_SHARE = 0.05  # of held-out takes, which are scored by weaker networks than those in use
# However well the held-out takes fit, a speaker on another day, or a stranger, may be this far off.
LEAST_TOLERANCE, STRANGERS_TOLERANCE = 0.15, 0.22
FAINT = 20  # unscaled nats: keeps the `unexplained_share` of a recording with hardly any speech from being 0 / 0


def unexplained_share(score: float, background: float, silence: float) -> float:
    """How badly a word fits, from 0 (as well as any sequence of phones) to 1 (no better than silence).

    It is the log-likelihood ratio of the free phone loop to the word, over that of the phone loop to silence.
    """
    return (background - score) / (background - silence + FAINT)


class Calibration(NamedTuple):
    scale: float = 0.1  # the softmax of scaled word scores gives confidences
    tolerance: float = STRANGERS_TOLERANCE  # the greatest `unexplained_share` that is accepted
    sharpening: float = 1  # of `scale` for the final networks, after adapting without labels or in a model of 0.1.0

    def final(self) -> Calibration:
        return self._replace(scale=self.scale * self.sharpening)

    def least_score(self, background: float, silence: float) -> float:
        """A best word must score above this, unscaled, or the recording is rejected."""
        return max(background - self.tolerance * (background - silence + FAINT), silence)

    def for_strangers(self) -> Calibration:
        return self._replace(tolerance=max(self.tolerance, STRANGERS_TOLERANCE), sharpening=1)

    def refitted(self, scores: np.ndarray, unexplained: np.ndarray, words: np.ndarray) -> Calibration:
        """Fit to unscaled `scores` (rows, words) of held-out rows, whose right `words` are given.

        This calibration is the prior. It keeps the scale finite when every held-out take is right.
        """
        from scipy.optimize import minimize_scalar
        from scipy.special import log_softmax

        behind = (scores - scores.max(axis=1, keepdims=True)).clip(-1e4).astype(float)
        usable = (behind[np.arange(len(words)), words] > -1e4).astype(float)  # not if the word is too long for it

        def loss(log_scale: float) -> float:
            right = log_softmax(np.exp(log_scale) * behind, axis=1)[np.arange(len(words)), words]
            return -usable @ right + PRIOR_TAKES * (log_scale - np.log(self.scale)) ** 2

        scale = np.exp(minimize_scalar(loss, bounds=(-8, 2), method="bounded").x)
        unexplained, usable = np.append(unexplained, self.tolerance), np.append(usable, 1)
        tolerance = np.quantile(unexplained, 1 - REJECTED_SHARE, weights=usable, method="inverted_cdf")
        return Calibration(float(scale), max(float(tolerance), LEAST_TOLERANCE))
