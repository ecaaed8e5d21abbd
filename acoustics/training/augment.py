"""Random changes to training features: what other voices, impairments and rooms might do to a word."""

from collections.abc import Sequence

import numpy as np

from acoustics.frontend.speech import levelled_energy
from acoustics.lexicon import STATES_PER_PHONE
from acoustics.settings import TrainSettings
from acoustics.training import surroundings
from acoustics.training.disfluency import disfluent
from acoustics.training.examples import Example
from phonetrack.jit import compiled, subroutine

MORE_SILENCE, NO_SILENCE, SMALL_MICROPHONE = 0.2, 0.15, 0.2  # shares of the examples
ROOM_NOISE_DECIBELS = (10, 32)  # below the word
USUAL_MARGIN, LONGEST_MARGIN = 18, 30  # frames that are kept, and added, before or after a word


def augmented(
    example: Example, others: Sequence[Example], bins: int, settings: TrainSettings, rng: np.random.Generator
) -> Example:
    """The example changed at random, mildly or severely. Other voices and sounds are taken from `others`.

    Strength 0 changes nothing. Columns past the filterbanks follow the changes in time, and no others.
    """
    if not (strength := settings.augmentation) or not bins:
        return example
    shares = [settings.disfluency, settings.rooms, settings.talk, MORE_SILENCE, SMALL_MICROPHONE]
    halting, in_a_room, over_talk, padded, narrow = (rng.random(len(shares)) < shares).tolist()
    example = _trimmed(example, rng)
    if halting:
        example = disfluent(example, others, bins, rng)
    severity = strength * rng.random()
    log_mel, source = _distorted(example.features[:, :bins], severity, strength, int(rng.integers(2**32)))
    before, after = (rng.integers(LONGEST_MARGIN, size=2) * (padded or over_talk)).tolist()
    energy = np.zeros((before + len(source) + after, bins), np.float32)
    path, word = np.zeros(len(energy), np.int16), slice(before, before + len(source))
    energy[word], path[word] = np.exp(log_mel - log_mel.max()), example.path[source]
    if over_talk:
        energy += surroundings.talk(energy, others, rng)
    if in_a_room:
        energy = surroundings.reverberant(energy, rng)
    energy *= 1 / energy.mean(axis=1).max()
    noise = surroundings.noise(energy.shape, severity, rng)
    energy += surroundings.below(noise, energy, rng.uniform(*ROOM_NOISE_DECIBELS)) if in_a_room else noise
    if narrow or (in_a_room and rng.random() < 0.5):
        energy *= surroundings.microphone(bins, rng)
    features = levelled_energy(energy)
    if example.features.shape[1] > bins:
        features = np.hstack([features, example.features[np.pad(source, (before, after), "edge"), bins:]])
    return example._replace(features=features, path=path, hindered=halting or in_a_room or over_talk)


def _trimmed(example: Example, rng: np.random.Generator) -> Example:
    """With less of the silence around the word, which teaches little and costs as much as speech."""
    if not len(spoken := np.flatnonzero(example.path >= STATES_PER_PHONE)):
        return example
    before, after = (rng.exponential(USUAL_MARGIN, 2) * (rng.random() > NO_SILENCE)).astype(int).tolist()
    kept = slice(max(spoken[0] - before, 0), spoken[-1] + 1 + after)
    return example._replace(features=example.features[kept], path=example.path[kept])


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
def _distorted(log_mel: np.ndarray, severity: float, strength: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The speech in another voice and less clear, and each frame's index in the original."""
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
    speech += np.float32(0.4 * strength) * (_curve(bins, bins / 4) + _curve(bins, bins))
    speech += np.float32(0.5 * severity) * _curve(count, 20).reshape(-1, 1)
    spacing, width = uniform(10, 40), uniform(3, 12) * bins / 40
    knots = np.empty((int(count / spacing) + 3, bins), np.float32)
    for knot in knots:
        knot[:] = np.float32(3 * severity) * _curve(bins, width)
    speech += _rows_at(knots, uniform(0, 1) + np.arange(count) / spacing)
    return speech, np.minimum((places + 0.5).astype(np.int64), length - 1)
