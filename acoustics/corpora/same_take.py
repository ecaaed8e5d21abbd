"""Telling from the audio alone that two recordings hold one act of speaking.

Two microphones, or two encodings, carry one waveform but for a delay, a filter and noise. So their cross-correlation
with the phase transform (GCC-PHAT) has one sharp peak. Two takes in a steady voice can give as high a peak, but
their pitch periods raise the correlation on both sides of it too. A room's echoes raise only one side.
And where two takes match by chance in one vowel, they do not in the rest of the word.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import soxr
from numpy import fft

RATE, LENGTH = 8000, 16384  # the loudest two seconds are compared
BAND_BINS = 256  # 125 Hz
FAINT_BAND = 1e-4  # a band with this share of the strongest one's power has half the weight, since it holds noise
PEAK_WIDTH, SIDE_WIDTH = 6, 400  # in lags of 0.25 ms
# One take: peak / sides > LEAST_RATIO + RATIO_PER_PEAK * peak. docs/benchmarks.md gives the rates of both errors.
LEAST_RATIO, RATIO_PER_PEAK = 10, 35
LEAST_EVENNESS, BLOCK = 0.25, 64  # blocks of 16 ms
CANDIDATES = 12  # that each recording is compared with, when a word has many
TINY = np.float32(1e-30)


def phase_spectrum(samples: np.ndarray, rate: int) -> np.ndarray:
    """What `same_takes` needs of a recording: the phases of its loudest part, weighted by band, with unit norm."""
    excerpt = soxr.resample(samples, rate, RATE, "LQ")
    excerpt -= excerpt.mean()
    if len(excerpt) > LENGTH:
        energy = np.cumsum(np.square(excerpt), dtype=float)
        excerpt = excerpt[(energy[LENGTH:] - energy[:-LENGTH]).argmax() :][:LENGTH]
    bands = fft.rfft(excerpt, LENGTH, norm="ortho")[:-1].reshape(-1, BAND_BINS)
    magnitudes = np.abs(bands)
    power = np.square(magnitudes).sum(axis=1, keepdims=True)
    weights = np.sqrt(power / (power + FAINT_BAND * power[2:].max() + TINY))
    weights[0] = 0  # hum and rumble, which all recordings from one room share
    weights /= np.sqrt(BAND_BINS * np.square(weights).sum() + TINY)
    return (bands * (weights / (magnitudes + TINY))).ravel()


def same_takes(spectra: Sequence[np.ndarray]) -> Iterator[tuple[int, int]]:
    """The pairs that are one take, among the `phase_spectrum`s of one speaker's recordings of one word."""
    stacked = np.array(spectra)
    offsets = np.arange(PEAK_WIDTH, SIDE_WIDTH) * np.array([[-1], [1]])
    for first, others in _candidates(stacked):
        correlations = np.abs(fft.ifft(stacked[others] * stacked[first].conj())) * stacked.shape[1]
        for second, row in zip(others, correlations, strict=True):
            lag = int(row.argmax())
            quieter_side = np.sqrt(np.square(row.take(lag + offsets, mode="wrap")).mean(axis=1).min())
            is_sharp = row[lag] > quieter_side * (LEAST_RATIO + RATIO_PER_PEAK * row[lag])
            if is_sharp and _evenness(stacked[first], stacked[second], lag) > LEAST_EVENNESS:
                yield first, second


def _evenness(first: np.ndarray, second: np.ndarray, lag: int) -> float:
    """The correlation at `lag` in the third of the word where it is weakest, over that where it is strongest."""
    one, other = fft.ifft(first).reshape(-1, BLOCK), np.roll(fft.ifft(second), -lag).reshape(-1, BLOCK)
    products = (other * one.conj()).sum(axis=1)
    agreement = (products * products.sum().conj()).real
    energy = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    order = np.roll(np.arange(len(energy)), len(energy) // 2 - energy.argmax())  # with the word in the middle
    starts = np.searchsorted(np.cumsum(energy[order]), energy.sum() * np.arange(3) / 3)
    thirds = np.add.reduceat(agreement[order], starts) / np.add.reduceat(energy[order], starts)
    return float(thirds.min() / thirds.max())


def _candidates(spectra: np.ndarray) -> Iterator[tuple[int, list[int]]]:
    """Each recording with the later ones that are worth comparing: all, or those with the likest group delays.

    The step in phase from one frequency to the next is the same at any delay, but for one turn of the whole.
    """
    count = len(spectra)
    if count <= 2 * CANDIDATES:
        yield from ((first, list(range(first + 1, count))) for first in range(count - 1))
        return
    steps = spectra[:, 8::2] * spectra[:, :-8:2].conj()
    steps -= steps.mean(axis=1, keepdims=True)
    steps /= np.linalg.norm(steps, axis=1, keepdims=True) + TINY
    partners: list[set[int]] = [set() for _ in spectra]
    for first, row in enumerate(np.abs(steps @ steps.conj().T)):
        for second in np.argpartition(-row, CANDIDATES)[: CANDIDATES + 1].tolist():
            partners[min(first, second)].add(max(first, second))
    yield from ((first, later) for first, own in enumerate(partners) if (later := sorted(own - {first})))
