"""A diagonal Gaussian mixture for each state, trained from hard alignments."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phonetrack.jit import compiled

VARIANCE_FLOOR = 0.02  # features have unit variance
FRAMES_A_COMPONENT = 40


@dataclass(frozen=True)
class Mixtures:
    weights: np.ndarray  # (states, components); a component of weight 0 is not in use
    means: np.ndarray  # (states, components, dimensions)
    variances: np.ndarray

    @classmethod
    def flat(cls, states: int, dimensions: int) -> Mixtures:
        return cls(np.ones((states, 1)), np.zeros((states, 1, dimensions)), np.ones((states, 1, dimensions)))

    @cached_property
    def _linear(self) -> np.ndarray:
        """Each component's log density is linear in `moments`: (states, components, 2 * dimensions + 1)."""
        precision = 1 / self.variances
        spread = (np.log(2 * np.pi * self.variances) + self.means**2 * precision).sum(axis=2)
        constant = np.log(self.weights + 1e-30) - spread / 2
        return np.dstack([self.means * precision, -precision / 2, constant]).astype(np.float32)

    def log_likelihoods(self, frames: np.ndarray, states: np.ndarray) -> np.ndarray:
        """Scores (frames, all states) of `moments` rows by each state's best component, for `states` only."""
        return _log_likelihoods(self._linear, frames, states)

    def statistics(self, frames: np.ndarray, path: np.ndarray) -> np.ndarray:
        """The `moments` rows summed into the components of their states, by each one's responsibility."""
        return _statistics(self._linear, frames, path)

    def refitted(self, statistics: np.ndarray) -> Mixtures:
        """The maximum-likelihood update. One frame of the old model keeps unheard states as they were."""
        sums, squares = np.split(statistics[..., :-1], 2, axis=2)
        counts = statistics[..., -1:] + 1
        means = (sums + self.means) / counts
        variances = (squares + self.variances + self.means**2) / counts - means**2
        weights = statistics[..., -1] + self.weights
        return Mixtures(weights / weights.sum(axis=1, keepdims=True), means, variances.clip(VARIANCE_FLOOR))

    def split(self, frames_by_state: np.ndarray) -> Mixtures:
        """Twice the components, each pushed apart from its twin if it has the frames to feed both."""
        divides = self.weights * frames_by_state[:, None] >= 2 * FRAMES_A_COMPONENT
        signs = np.random.default_rng(0).choice([-1, 1], self.means.shape)
        shift = 0.2 * np.sqrt(self.variances) * signs * divides[..., None]
        return Mixtures(
            np.hstack([self.weights * (1 - divides / 2), self.weights * divides / 2]),
            np.hstack([self.means + shift, self.means - shift]),
            np.hstack([self.variances, self.variances]),
        )


def moments(features: np.ndarray) -> np.ndarray:
    """Each frame as its values, their squares and a one."""
    return np.hstack([features, features**2, np.ones((len(features), 1), np.float32)])


@compiled(fastmath=True)
def _log_likelihoods(linear: np.ndarray, frames: np.ndarray, states: np.ndarray) -> np.ndarray:
    components = linear.shape[1]
    densities = frames @ linear[states].reshape(-1, linear.shape[2]).T
    scores = np.zeros((len(frames), len(linear)), np.float32)
    for t in range(len(frames)):
        for i, state in enumerate(states):
            best = densities[t, i * components]
            for k in range(1, components):
                best = max(best, densities[t, i * components + k])
            scores[t, state] = best
    return scores


@compiled(fastmath=True)
def _statistics(linear: np.ndarray, frames: np.ndarray, path: np.ndarray) -> np.ndarray:
    totals = np.zeros_like(linear)
    share = np.empty(linear.shape[1], np.float32)
    for t in range(len(path)):
        frame, state = frames[t], path[t]
        for k in range(len(share)):
            density = np.float32(0)
            for i in range(len(frame)):
                density += linear[state, k, i] * frame[i]
            share[k] = density
        best, total = share.max(), np.float32(0)
        for k in range(len(share)):
            share[k] = np.exp(max(share[k] - best, np.float32(-30)))
            total += share[k]
        for k in range(len(share)):
            weight = share[k] / total
            for i in range(len(frame)):
                totals[state, k, i] += weight * frame[i]
    return totals
