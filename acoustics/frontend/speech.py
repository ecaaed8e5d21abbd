"""Making recordings comparable: one level, one noise floor, and no long silence."""

import numpy as np

from phonetrack.jit import lanes, vectorised

# In nats below the loudest frame's mean band (1 nat is 4.3 dB). Digital silence and quiet rooms meet here.
DYNAMIC_RANGE = 13.0
MARGIN_FRAMES = 30
ADDED_SILENCE = 16  # frames
STEADIEST_VOICE = 0.998
PURE_TONE, TONE_FRAMES = 0.99, 6  # the share of its energy that is in three bands, and its least length
LEAST_RANGE = 1.2  # nats by which any word rises and falls, in some quarter of the bands


def levelled(log_mel: np.ndarray) -> np.ndarray:
    """Log mel energies relative to the loudest frame, so that the gain of a recording does not matter."""
    return levelled_energy(np.exp(log_mel - log_mel.max()))


def levelled_energy(energy: np.ndarray) -> np.ndarray:
    return np.log(energy / energy.mean(axis=1).max() + np.float32(np.exp(-DYNAMIC_RANGE)))


@vectorised
def active_span(log_mel: np.ndarray, share: float) -> tuple[int, int]:
    """From the first to past the last frame whose rise above the background is `share` of the greatest.

    Each band is smoothed over five frames and has its own background, so that a weak fricative counts under a loud hum.
    """
    frames, bands = log_mel.shape
    times = np.arange(frames)
    counts = (np.minimum(times, 2) + np.minimum(times[::-1], 2) + 1).astype(np.float32)
    padded, smooth, rise = np.zeros(frames + 4, np.float32), np.empty(frames, np.float32), np.zeros(frames, np.float32)
    a, b, c, d, e = padded, padded[1:], padded[2:], padded[3:], padded[4:]
    for band in range(bands):
        for t in lanes(frames):
            c[t] = log_mel[t, band]
        for t in lanes(frames):
            smooth[t] = (a[t] + b[t] + c[t] + d[t] + e[t]) / counts[t]
        background = smooth.min()
        for t in lanes(frames):
            rise[t] += (smooth[t] - background) * (smooth[t] - background)
    rise = np.sqrt(rise)
    active = np.flatnonzero(rise - rise.min() >= np.float32(share) * (rise.max() - rise.min()))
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
    if features.shape[1] == bins:
        return log_mel[first:last], first
    return np.hstack([log_mel[first:last], features[first:last, bins:]]), first


def without_tones(features: np.ndarray, bins: int) -> np.ndarray:
    """With the recording's quietest frame in place of any beep or chime, which a network would take for a vowel."""
    if not bins or len(features) < TONE_FRAMES:
        return features
    energy = np.exp(features[:, :bins] - features[:, :bins].max())
    totals = energy.sum(axis=1)
    pure = (energy[:, :-2] + energy[:, 1:-1] + energy[:, 2:]).max(axis=1) > PURE_TONE * totals
    lasting = np.convolve(pure, np.ones(TONE_FRAMES), "valid") == TONE_FRAMES
    if not lasting.any():
        return features
    cleaned = features.copy()
    cleaned[np.convolve(lasting, np.ones(TONE_FRAMES + 6))[3:-3] > 0] = features[totals.argmin()]  # with its clicks
    return cleaned


def with_silent_ends(region: np.ndarray, bins: int) -> tuple[np.ndarray, slice]:
    """A speech region with silence added where the recording was cut off within sound, and the place of its frames.

    A network knows a word's first and last phones partly by the silence beside them.
    """
    if not bins:
        return region, slice(None)
    first, last = active_span(region[:, :bins], 0.25)
    loud = np.array([first, len(region) - last]) < ADDED_SILENCE // 2
    before, after = (ADDED_SILENCE * loud).tolist()
    padded = np.pad(region, ((before, after), (0, 0)), "edge") if loud.any() else region
    padded[:before, :bins] = padded[before + len(region) :, :bins] = -DYNAMIC_RANGE
    return padded, slice(before, before + len(region))


def is_steady(log_mel: np.ndarray) -> bool:
    """Whether a speech region is a beep or a hiss, which a network may take for a vowel or a fricative."""
    return steadiness(log_mel) > STEADIEST_VOICE or _is_steady_noise(log_mel)


def _is_steady_noise(log_mel: np.ndarray) -> bool:
    """Whether no part of the spectrum ever grows louder or softer, over blocks of five frames."""
    frames, bands = log_mel.shape
    if frames < 10:
        return False
    blocks = log_mel[: frames // 5 * 5, : bands // 4 * 4].reshape(frames // 5, 5, 4, -1).mean(axis=(1, 3))
    return bool(np.ptp(blocks, axis=0).max() < LEAST_RANGE)


def steadiness(log_mel: np.ndarray) -> float:
    """How little the spectrum's shape changes while a sound is loud: 1 for a beep, and less for any voice."""
    energy = np.exp(log_mel)
    totals = energy.sum(axis=1, keepdims=True)
    shapes = np.sqrt(energy / totals)[totals[:, 0] >= totals.max() / 20]
    usual = np.sort(shapes, axis=0)[len(shapes) // 2]
    likeness = np.sort(shapes @ usual) / np.linalg.norm(usual)
    return float(likeness[len(likeness) // 5])  # a low percentile, since one long vowel is not the whole word
