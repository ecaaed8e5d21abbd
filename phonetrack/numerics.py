"""Two of scipy.special's functions. Importing that would double the time that a command takes to start."""

import numpy as np


def softmax(scores: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def entropy_terms(chances: np.ndarray) -> np.ndarray:
    """-p log p of each chance, in nats."""
    return -chances * np.log(np.maximum(chances, np.finfo(float).tiny))
