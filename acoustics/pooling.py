"""From the states of every frame to the phones of every tenth of a second."""

from collections.abc import Iterable

import numpy as np

from acoustics.lexicon import STATES_PER_PHONE

FRAMES_A_STEP = 10
EDGE_FRAMES = 2  # kept on either side of the word


def pool(state_posteriors: np.ndarray) -> np.ndarray:
    """From (frames, states) to (steps, phones): sum each phone's states, and average every 10 frames."""
    phones = state_posteriors.reshape(len(state_posteriors), -1, STATES_PER_PHONE).sum(axis=2)
    return group_means(phones, np.arange(0, len(phones), FRAMES_A_STEP))


def pool_speech(state_posteriors: np.ndarray, paths: Iterable[np.ndarray]) -> np.ndarray:
    """`pool` without the silence around the word, whose states are on `paths`.

    The word may be a wrong and shorter one, so whatever sounds like speech is kept too.
    """
    spoken = state_posteriors[:, :STATES_PER_PHONE].sum(axis=1) < 0.5
    for path in paths:
        spoken[: len(path)] |= path >= STATES_PER_PHONE
    first, last = spoken.argmax(), len(spoken) - spoken[::-1].argmax()
    return pool(state_posteriors[max(first - EDGE_FRAMES, 0) : last + EDGE_FRAMES])


def group_means(rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    sizes = np.diff(starts, append=len(rows))
    return (np.add.reduceat(rows, starts) / sizes[:, None]).astype(np.float32)
