"""Random changes to training features: what other voices, impairments and rooms might do to a word."""

import numpy as np

from acoustics.frontend.speech import DYNAMIC_RANGE, levelled
from acoustics.training.examples import Example
from phonetrack.jit import compiled, subroutine


def augmented(example: Example, bins: int, strength: float, rng: np.random.Generator) -> Example:
    """The example changed at random, mildly or severely. Strength 0 changes nothing, and only filterbanks change."""
    if not strength or not bins:
        return example
    log_mel, source, noise = _distorted(
        example.features[:, :bins], strength * rng.random(), strength, int(rng.integers(2**32))
    )
    inside = source.clip(0, len(example.path) - 1)
    log_mel = levelled(np.log(np.exp(log_mel) + np.exp(noise)))
    features = np.hstack([log_mel, example.features[inside, bins:]])
    return example._replace(features=features, path=np.where(source == inside, example.path[inside], 0))


@subroutine()
def _curve(length: int, spacing: float) -> np.ndarray:
    """A smooth random curve of about unit spread, which turns every `spacing` points."""
    knots = np.random.randn(int(length / spacing) + 3)
    places = np.random.rand() + np.arange(length) / spacing
    below = places.astype(np.int64)
    return (knots[below] + (places - below) * (knots[below + 1] - knots[below])).astype(np.float32)


@subroutine(fastmath=True)
def _rows_at(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Rows at fractional places."""
    out = np.empty((len(places), values.shape[1]), np.float32)
    for t in range(len(places)):
        place = min(max(places[t], 0), len(values) - 1)
        below, above, row = values[int(place)], values[min(int(place) + 1, len(values) - 1)], out[t]
        share = np.float32(place - int(place))
        for i in range(len(row)):
            row[i] = below[i] + share * (above[i] - below[i])
    return out


@subroutine(fastmath=True)
def _smear(values: np.ndarray, memory: float) -> None:
    """Blur down the rows, in place and without delay."""
    keep = np.float32(memory)
    for rows in (values[::1], values[::-1]):
        for t in range(1, len(rows)):
            row, before = rows[t], rows[t - 1]
            for i in range(len(row)):
                row[i] += keep * (before[i] - row[i])


@compiled(fastmath=True)
def _distorted(
    log_mel: np.ndarray, severity: float, strength: float, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The changed speech, each frame's index in the original (outside it for added silence), and a noise."""
    np.random.seed(seed)
    uniform, (length, bins) = np.random.uniform, log_mel.shape

    # Another vocal tract: formants move, by different amounts across the spectrum.
    bands = np.arange(bins)
    shift = strength * bins / 40 * (uniform(-0.9, 0.9) + 0.3 * _curve(bins, bins / 3))
    voice = _rows_at(np.ascontiguousarray(log_mel.T), bands + shift * np.minimum(bands / 8 + 0.3, 1))
    _smear(voice, 0.3 * severity * uniform(0, 1))

    # Slow and uneven timing.
    pace = np.exp(0.2 * severity * _curve(length, 12) + 0.36 * severity * uniform(-0.3, 1))
    clock = np.cumsum(pace)
    places = np.interp(np.arange(max(int(clock[-1]), 1)) + clock[0], clock, np.arange(length))
    speech = _rows_at(np.ascontiguousarray(voice.T), places)
    count = len(speech)

    # Imprecise articulation: sounds run into each other, and their spectra fall toward the mean.
    _smear(speech, min(0.5 * severity * uniform(0, 1), 0.9))
    mean = speech.sum(axis=0) / np.float32(count)
    shape = speech - mean
    shape -= (shape.sum(axis=1) / np.float32(bins)).reshape(-1, 1)
    speech -= np.float32(0.3 * severity * uniform(0, 1)) * shape

    # A channel, unsteady loudness, and a spectrum that drifts within the word.
    speech += np.float32(0.4 * strength) * _curve(bins, bins / 4)
    speech += np.float32(0.5 * severity) * _curve(count, 20).reshape(-1, 1)
    spacing, width = uniform(10, 40), uniform(3, 12) * bins / 40
    knots = np.empty((int(count / spacing) + 3, bins), np.float32)
    for knot in knots:
        knot[:] = np.float32(3 * severity) * _curve(bins, width)
    speech += _rows_at(knots, uniform(0, 1) + np.arange(count) / spacing)

    # Silence around the word, a background noise, and now and then a telephone's bandwidth.
    before, after = np.random.randint(0, 25, 2) * (uniform(0, 1) < 0.2)
    out = np.full((before + count + after, bins), np.float32(-2 * DYNAMIC_RANGE))
    out[before : before + count] = speech
    source = np.full(len(out), -1)
    source[before : before + count] = (places + 0.5).astype(np.int64)
    level = -DYNAMIC_RANGE + min(7 * severity, 11) * uniform(0, 1) ** 0.5
    colour = level + uniform(-1, 3) * (2 * bands / bins - 1) + 0.5 * _curve(bins, bins / 5)
    grain = (0.4 * np.random.randn(509)).astype(np.float32)
    noise = np.empty_like(out)
    for t in range(len(noise)):
        row, jitter = noise[t], grain[np.random.randint(len(grain) - bins) :]
        for i in range(bins):
            row[i] = colour[i] + jitter[i]
    if uniform(0, 1) < 0.05:
        edge = int(bins * uniform(0.7, 0.8))
        out[:, edge:] = noise[:, edge:] = -2 * DYNAMIC_RANGE
    return out, source, noise
