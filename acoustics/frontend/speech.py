"""Making recordings comparable: one level, one noise floor, and no long silence."""

import numpy as np

from phonetrack.jit import compiled

# In nats below the loudest frame's mean band (1 nat is 4.3 dB). Digital silence and quiet rooms meet here.
DYNAMIC_RANGE = 13.0
MARGIN_FRAMES = 30


@compiled()
def _moving_mean(values: np.ndarray, reach: int) -> np.ndarray:
    out = np.empty_like(values)
    for t in range(len(values)):
        near = values[max(t - reach, 0) : t + reach + 1]
        out[t] = 0
        for row in near:
            for i in range(len(row)):
                out[t, i] += row[i] / np.float32(len(near))
    return out


def levelled(log_mel: np.ndarray) -> np.ndarray:
    """Log mel energies relative to the loudest frame, so that the gain of a recording does not matter."""
    energy = np.exp(log_mel - log_mel.max())
    return np.log(energy / energy.mean(axis=1).max() + np.float32(np.exp(-DYNAMIC_RANGE)))


@compiled()
def active_span(log_mel: np.ndarray, share: float) -> tuple[int, int]:
    """From the first to past the last frame whose rise above the background is `share` of the greatest.

    Each band has its own background, so that a weak fricative counts under a loud hum.
    """
    smooth = _moving_mean(log_mel, 2)
    background = smooth[0].copy()
    for row in smooth:
        np.minimum(background, row, background)
    rise = np.sqrt(((smooth - background) ** 2).sum(axis=1))
    active = np.flatnonzero(rise >= rise.min() + share * (rise.max() - rise.min()))
    return active[0], active[-1] + 1


def speech_region(features: np.ndarray, bins: int) -> tuple[np.ndarray, int]:
    """The levelled frames around the speech, and the index of the first.

    The margin is generous, since the search finds the word's true ends. Columns past `bins` are not
    filterbanks, and pass unchanged.
    """
    if not bins:
        return features, 0
    log_mel = levelled(features[:, :bins])
    first, last = active_span(log_mel, 0.25)
    first, last = max(first - MARGIN_FRAMES, 0), last + MARGIN_FRAMES
    return np.hstack([log_mel[first:last], features[first:last, bins:]]), first


def steadiness(log_mel: np.ndarray) -> float:
    """How little the spectrum's shape changes while a sound is loud: 1 for a beep, and less for any voice."""
    energy = np.exp(log_mel)
    totals = energy.sum(axis=1, keepdims=True)
    shapes = np.sqrt(energy / totals)[totals[:, 0] >= totals.max() / 20]
    usual = np.median(shapes, axis=0)
    return float(np.percentile(shapes @ usual, 20) / np.linalg.norm(usual))  # one long vowel is not the whole word
