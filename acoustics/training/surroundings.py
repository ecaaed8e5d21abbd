"""What surrounds a word in training: a room, other voices, noise, and a small microphone.

All work on mel energies (frames, bands), in which independent sounds add up.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from acoustics.audio.frames import FRAME_SECONDS
from acoustics.frontend.speech import DYNAMIC_RANGE
from acoustics.lexicon import STATES_PER_PHONE
from acoustics.training.examples import Example
from phonetrack.jit import compiled

NATS_A_DECIBEL = np.log(10) / 10
TALK_DECIBELS = (8, 25)  # below the word
TELEPHONE = 0.3  # the share of small microphones that end at 4 kHz
GRAIN_FRAMES = 4096


def reverberant(energy: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With a tail that falls by 60 dB in 0.15 to 0.9 s, sooner in the high bands, and has up to twice the energy."""
    bands = np.linspace(0, 1, energy.shape[1])
    seconds = rng.uniform(0.15, 0.9) * (1 - rng.uniform(0, 0.5) * bands)
    decay = (10 ** (-6 * FRAME_SECONDS / seconds)).astype(np.float32)
    tail = _tail(energy, decay) * np.float32(np.exp(NATS_A_DECIBEL * rng.uniform(-8, 4)))
    # The tail's phases are random, so it beats against itself and against the direct sound.
    return (energy + tail) * (grain(energy.shape, rng) ** (tail / (energy + tail + np.float32(1e-12))))


@compiled(fastmath=True)
def _tail(energy: np.ndarray, decay: np.ndarray) -> np.ndarray:
    tail = np.zeros_like(energy)
    for t in range(1, len(energy)):
        for band in range(len(decay)):
            tail[t, band] = decay[band] * tail[t - 1, band] + (1 - decay[band]) * energy[t - 1, band]
    return tail


def talk(energy: np.ndarray, others: Sequence[Example], rng: np.random.Generator) -> np.ndarray:
    """A quieter voice for as long as `energy` lasts: pieces of the words of `others`, run together."""
    frames, bands = energy.shape
    pieces, length = [], 0
    while length < frames:
        other = others[int(rng.integers(len(others)))]
        spoken = np.flatnonzero(other.path >= STATES_PER_PHONE)
        first, last = (spoken[0], spoken[-1] + 1) if len(spoken) else (0, len(other.path))
        first += int((last - first) * rng.uniform(0, 0.5))
        pieces.append(other.features[first : last + int(rng.exponential(4)), :bands])
        length += len(pieces[-1])
    tilt = np.linspace(0, rng.normal(), bands, dtype=np.float32)
    return below(np.exp(np.concatenate(pieces)[:frames] + tilt), energy, rng.uniform(*TALK_DECIBELS))


def below(sound: np.ndarray, word: np.ndarray, decibels: float) -> np.ndarray:
    """`sound`, with its loud frames so far below those of `word`."""
    return sound * np.float32(_loud_level(word) / _loud_level(sound) * np.exp(-NATS_A_DECIBEL * decibels))


def _loud_level(energy: np.ndarray) -> float:
    totals = energy @ _without_preemphasis(energy.shape[1])
    return float(totals @ totals / (totals.sum() + 1e-20)) + 1e-20


@cache
def _without_preemphasis(bands: int) -> np.ndarray:
    """Weights that bring mel energies back near the power of the sound."""
    angles = np.pi * np.expm1(np.linspace(0, np.log1p(8000 / 700), bands + 2)[1:-1]) * 700 / 8000
    return (1 / (2.01 - 2 * np.cos(angles))).astype(np.float32)


def noise(shape: tuple[int, int], severity: float, rng: np.random.Generator) -> np.ndarray:
    """Steady or slowly swelling noise of any colour, on the scale of a levelled word."""
    frames, bands = shape
    level = -DYNAMIC_RANGE + min(8 * severity, 11) * rng.random() ** 0.5
    places = np.linspace(-1, 1, bands)
    colour = (
        level
        + rng.uniform(-1, 4) * places
        + rng.random() * np.interp(places, np.linspace(-1, 1, 8), rng.normal(size=8))
    )
    swell = 0.5 * rng.random() ** 2 * np.sin(np.arange(frames) * rng.uniform(0.02, 0.6) + rng.uniform(0, 7))
    return np.outer(np.exp(swell, dtype=np.float32), np.exp(colour, dtype=np.float32)) * grain(shape, rng)


def grain(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Factors near 1, by which the energies of a random sound differ from their means."""
    first = rng.integers(GRAIN_FRAMES)
    return _grain(shape[1]).take(np.arange(first, first + shape[0]), axis=0, mode="wrap")


@cache
def _grain(bands: int) -> np.ndarray:
    """Neighbouring frames and bands overlap. Low bands hold few of the FFT's bins, and so vary most."""
    white = np.random.default_rng(0).normal(size=(GRAIN_FRAMES + 1, bands + 1))
    smooth = white[1:, 1:] + 0.5 * (white[:-1, 1:] + white[1:, :-1]) + 0.25 * white[:-1, :-1]
    return np.exp(smooth / smooth.std() * np.linspace(0.9, 0.3, bands)).astype(np.float32)


def microphone(bands: int, rng: np.random.Generator) -> np.ndarray:
    """The gain in each band of a microphone that lacks the lowest and highest frequencies, or of a telephone."""
    places = np.linspace(0, 1, bands)
    low, high, steepness = rng.uniform(0, 0.16), rng.uniform(0.75, 1), 25 * 10 ** rng.random()
    if rng.random() < TELEPHONE:
        low, high, steepness = low * rng.random(), rng.uniform(0.7, 0.76), 300
    loss = rng.uniform(20, 90) * np.maximum(low - places, 0) + steepness * np.maximum(places - high, 0)
    return np.exp(-loss.clip(max=30), dtype=np.float32)
