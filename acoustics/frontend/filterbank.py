"""Log mel filterbanks and MFCCs, as Kaldi computes them.

The convention is Kaldi's default without dither: Povey windows, on samples scaled to the 16-bit range.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import scipy.fft
import torch
from lhotse.features.kaldi.layers import get_mel_banks

from acoustics.frontend.frames import FRAME_SECONDS, WINDOW_SECONDS, frame_count
from phonetrack.jit import compiled
from phonetrack.tensors import one_core

PREEMPHASIS = np.float32(0.97)
LOWEST_HZ = 20
LIFTER = 22
FLOOR = np.finfo(np.float32).eps
FRAMES_AT_ONCE = 512


@one_core()
def filterbank(samples: np.ndarray, sample_rate: int, *, bins: int = 40) -> np.ndarray:
    """Log mel energies (frames, bins) of mono float32 samples in [-1, 1]."""
    window, size, weights = _analysis(sample_rate, bins)
    shift = int(FRAME_SECONDS * sample_rate)
    energies = np.empty((frame_count(len(samples), sample_rate), bins), np.float32)
    for first in range(0, len(energies), FRAMES_AT_ONCE):
        block = energies[first : first + FRAMES_AT_ONCE]
        frames = _windowed(samples[first * shift :], len(block), shift, window, size)
        spectra = torch.fft.rfft(torch.from_numpy(frames)).numpy()
        _mel_energies(spectra.view(np.float32), weights, block)
    return np.log(energies, out=energies)


def filterbanks(recordings: Sequence[np.ndarray], sample_rate: int, *, bins: int = 40) -> list[np.ndarray]:
    """`filterbank` of each recording, in one pass over them all: threads lose time at every call."""
    shift = int(FRAME_SECONDS * sample_rate)
    gap = np.zeros(shift, np.float32)
    joined = np.concatenate([part for each in recordings for part in (each, gap[: -len(each) % shift])])
    energies, first, parts = filterbank(joined, sample_rate, bins=bins), 0, []
    for each in recordings:
        parts.append(energies[first : first + frame_count(len(each), sample_rate)])
        first += -(-len(each) // shift)
    return parts


def mfcc(log_mel: np.ndarray, *, coefficients: int = 13) -> np.ndarray:
    """Liftered cepstra (frames, coefficients) of log mel energies. The first is C0, not the energy."""
    return log_mel @ _cepstral_basis(log_mel.shape[1], coefficients)


@cache
def _cepstral_basis(bins: int, coefficients: int) -> np.ndarray:
    lifter = 1 + LIFTER / 2 * np.sin(np.pi * np.arange(coefficients) / LIFTER)
    return (scipy.fft.dct(np.eye(bins), norm="ortho")[:, :coefficients] * lifter).astype(np.float32)


@cache
def _analysis(sample_rate: int, bins: int) -> tuple[np.ndarray, int, np.ndarray]:
    """The window, the FFT size, and the mel weights (bins, FFT bins)."""
    length = int(WINDOW_SECONDS * sample_rate)
    size = 1 << (length - 1).bit_length()
    weights = get_mel_banks(bins, size, sample_rate, LOWEST_HZ, 0)[0].numpy()
    return (32768 * np.hanning(length) ** 0.85).astype(np.float32), size, weights


@compiled(fastmath=True)
def _windowed(samples: np.ndarray, count: int, shift: int, window: np.ndarray, size: int) -> np.ndarray:
    length = len(window)
    frames = np.empty((count, size), np.float32)
    for t in range(count):
        piece, frame = samples[t * shift : t * shift + length], frames[t]
        total = np.float32(0)
        for i in range(length):
            total += piece[i]
        offset = (np.float32(1) - PREEMPHASIS) * total / np.float32(length)
        later, weights, rest = piece[1:], window[1:], frame[1:]
        for i in range(length - 1):
            rest[i] = (later[i] - PREEMPHASIS * piece[i] - offset) * weights[i]
        frame[0] = 0  # the window starts at zero
        frame[length:] = 0
    return frames


@compiled(fastmath=True)
def _mel_energies(spectra: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """`spectra` holds real and imaginary parts in turn. A filter covers few FFT bins, and only those are summed."""
    power = np.empty(weights.shape[1], np.float32)
    edges = np.zeros((len(weights), 2), np.uint64)
    for band in range(len(weights)):
        covered = np.flatnonzero(weights[band])
        if len(covered):
            edges[band, 0], edges[band, 1] = covered[0], covered[-1] + 1
    for t in range(len(spectra)):
        parts = spectra[t]
        for i in range(len(power)):
            power[i] = parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1]
        for band in range(len(weights)):
            total = np.float32(0)
            for j in range(edges[band, 0], edges[band, 1]):
                total += weights[band, j] * power[j]
            out[t, band] = max(total, FLOOR)
