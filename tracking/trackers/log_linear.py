"""Fitting a softmax over candidates whose number varies, and of which several may be right."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.sparse import sparray

from phonetrack.workers import stop_if_cancelled

WINDOW = 10


class Choices(NamedTuple):
    """Each choice is a run of rows, and each row a candidate."""

    features: np.ndarray | sparray  # (rows, features)
    sizes: np.ndarray  # (choices,)
    right: np.ndarray  # (rows,), true at least once in each choice

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The summed negative log probability of the right candidates, and its gradient."""
        scores, starts = self.features @ weights, np.cumsum(self.sizes) - self.sizes

        def normalised(own: np.ndarray) -> tuple[float, np.ndarray]:
            peaks = np.maximum.reduceat(own, starts)
            odds = np.exp(own - peaks.repeat(self.sizes))
            totals = np.add.reduceat(odds, starts)
            return (peaks + np.log(totals)).sum(), odds / totals.repeat(self.sizes)

        (every, shares), (right, targets) = normalised(scores), normalised(np.where(self.right, scores, -np.inf))
        return every - right, (shares - targets) @ self.features


def fit_sparse(choices: Choices, start: np.ndarray, penalties: np.ndarray, least_gain: float) -> np.ndarray:
    """Weights under L1 `penalties` on their change from `start`. An infinite penalty holds a weight still.

    Each change is the difference of two numbers that cannot be negative, which makes the penalty smooth. Training
    stops early, once the last ten iterations have gained less than `least_gain` each on average.
    """
    free, history = np.isfinite(penalties), []
    costs = np.tile(np.where(free, penalties, 0), 2)

    def weights(parts: np.ndarray) -> np.ndarray:
        return start + np.subtract(*parts.reshape(2, -1))

    def objective(parts: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = choices.loss(weights(parts))
        return loss + costs @ parts, np.r_[gradient, -gradient] + costs

    def stop_early(intermediate_result: OptimizeResult) -> None:
        stop_if_cancelled()
        history.append(intermediate_result.fun)
        if len(history) > WINDOW and history[-1 - WINDOW] - history[-1] < WINDOW * least_gain:
            raise StopIteration

    bounds = [(0, None if each else 0) for each in np.tile(free, 2)]
    return weights(minimize(objective, 0 * costs, jac=True, method="L-BFGS-B", bounds=bounds, callback=stop_early).x)


def fit_near(choices: Choices, usual: np.ndarray, precision: float) -> np.ndarray:
    """Weights under a Gaussian prior around `usual`, which they keep where the choices say nothing."""

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = choices.loss(weights)
        return loss + precision * ((weights - usual) ** 2).sum() / 2, gradient + precision * (weights - usual)

    return minimize(objective, usual, jac=True, method="L-BFGS-B").x if len(choices.sizes) else usual
