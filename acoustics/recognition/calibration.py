"""Turning path scores into confidences and rejections, from held-out takes."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

REJECTED_SHARE = 0.02  # of held-out commands
# How strongly a few takes are held to the prior, in takes.
PRIOR_TAKES = 5


class Calibration(NamedTuple):
    scale: float = 0.1  # the softmax of scaled word scores gives confidences
    most_misfit: float = 100  # how far the best word may fall behind the free phone loop, unscaled

    def refitted(
        self, scores: np.ndarray, background: np.ndarray, words: np.ndarray, weights: np.ndarray
    ) -> "Calibration":
        """Fit to unscaled `scores` (rows, words) of held-out rows, whose right `words` are given.

        This calibration is the prior. It keeps the scale finite when every held-out take is right.
        """
        behind = (scores - scores.max(axis=1, keepdims=True)).clip(-1e4).astype(float)
        usable = weights * (behind[np.arange(len(words)), words] > -1e4)

        def loss(log_scale: float) -> float:
            right = log_softmax(np.exp(log_scale) * behind, axis=1)[np.arange(len(words)), words]
            return -usable @ right + PRIOR_TAKES * (log_scale - np.log(self.scale)) ** 2

        scale = np.exp(minimize_scalar(loss, bounds=(-8, 2), method="bounded").x)
        misfit = np.append(background - scores.max(axis=1), self.most_misfit)
        limit = np.quantile(misfit, 1 - REJECTED_SHARE, weights=np.append(usable, 1), method="inverted_cdf")
        return Calibration(float(scale), float(limit))
