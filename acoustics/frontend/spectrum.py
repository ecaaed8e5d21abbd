"""Mel energies of many frames at once. Each frame is a lane, so that every step of the FFT fills a vector register.

A library's FFT works along one frame, and takes longer for frames this short.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from acoustics.audio.frames import WINDOW_SECONDS
from phonetrack.jit import EXACT, lanes, subroutine, vectorised

PREEMPHASIS = np.float32(0.97)
LOWEST_HZ = 20
FLOOR = np.finfo(np.float32).eps
OVERLAP = 2  # how many later shifts a window reaches into
LANES = 128  # frames at a time, which then stay in the processor's cache


class Analysis(NamedTuple):
    """The tables for one sample rate. A real FFT of 2n samples is done as a complex FFT of n pairs of them."""

    window: np.ndarray  # Povey's, times 32768
    cosines: np.ndarray  # of pi * k / n, for k below n
    sines: np.ndarray
    reversed_bits: np.ndarray  # where the FFT leaves bin k, for k up to n
    weights: np.ndarray  # (bands, n + 1): Kaldi's triangles on the mel scale
    edges: np.ndarray  # (bands, 2): the first bin of each triangle, and the one past its last

    @staticmethod
    @cache
    def of(sample_rate: int, bands: int) -> Analysis:
        length = int(WINDOW_SECONDS * sample_rate)
        bits = (length - 1).bit_length() - 1
        n = 1 << bits
        angles = np.pi * np.arange(n) / n
        reversed_bits = [int(f"{k % n:0{bits}b}"[::-1], 2) for k in range(n + 1)]
        mels = np.log1p(np.linspace(0, sample_rate / 2, n + 1) / 700)
        centres, spacing = np.linspace(np.log1p(LOWEST_HZ / 700), mels[-1], bands + 2, retstep=True)
        weights = np.maximum(1 - np.abs(mels - centres[1:-1, None]) / spacing, 0)
        edges = np.searchsorted(mels, np.column_stack([centres[:-2], centres[2:]]))
        window = (32768 * np.hanning(length) ** 0.85).astype(np.float32)
        cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        return Analysis(window, cosines, sines, np.array(reversed_bits), weights.astype(np.float32), edges)


@vectorised
def mel_energies(shifts: np.ndarray, analysis: Analysis) -> np.ndarray:
    """(frames, bands) of samples in rows of one frame shift. A frame begins at each row but the last `OVERLAP`."""
    frames = len(shifts) - OVERLAP
    n, bands = len(analysis.reversed_bits) - 1, len(analysis.weights)
    energies = np.empty((frames, bands), np.float32)
    rows, power, total = (
        np.empty((2 * n, LANES), np.float32),
        np.empty((n + 1, LANES), np.float32),
        np.empty(LANES, np.float32),
    )
    for first in range(0, frames, LANES):
        count = min(LANES, frames - first)
        _window(shifts[first:], count, analysis.window, rows)
        _transform(rows, count, analysis)
        _power(rows, count, analysis, power)
        for band in range(bands):
            total[:] = 0
            for k in range(analysis.edges[band, 0], analysis.edges[band, 1]):
                weight, row = analysis.weights[band, k], power[k]
                for i in lanes(count):
                    total[i] += weight * row[i]
            column = energies[first:, band]
            for i in lanes(count):
                column[i] = np.maximum(total[i], FLOOR)
    return energies


@subroutine(fastmath=EXACT)
def _window(shifts: np.ndarray, count: int, window: np.ndarray, rows: np.ndarray) -> None:
    """Fill `rows` (samples, frames) with the frames: without their mean, pre-emphasised, windowed and padded."""
    shift = shifts.shape[1]
    columns, offset = np.empty((shift, count + OVERLAP), np.float32), np.zeros(count, np.float32)
    for t in range(shift):
        for i in lanes(count + OVERLAP):
            columns[t, i] = shifts[i, t]
    for t in range(len(window)):
        sample = columns[t % shift, t // shift :]
        for i in lanes(count):
            offset[i] += sample[i]
    offset *= (np.float32(1) - PREEMPHASIS) / np.float32(len(window))
    for t in range(1, len(window)):
        sample, before = columns[t % shift, t // shift :], columns[(t - 1) % shift, (t - 1) // shift :]
        row, weight = rows[t], window[t]
        for i in lanes(count):
            row[i] = (sample[i] - PREEMPHASIS * before[i] - offset[i]) * weight
    rows[0] = 0  # the window starts at zero
    rows[len(window) :] = 0


@subroutine(fastmath=EXACT)
def _transform(rows: np.ndarray, count: int, analysis: Analysis) -> None:
    """A radix-2 FFT in place, by decimation in frequency. Even rows are real parts, and odd rows imaginary ones."""
    n = len(rows) // 2
    half = n // 2
    while half:
        for start in range(0, n, 2 * half):
            for j in range(half):
                a, b = 2 * (start + j), 2 * (start + j + half)
                a_re, a_im, b_re, b_im = rows[a], rows[a + 1], rows[b], rows[b + 1]
                cos, sin = analysis.cosines[j * n // half], analysis.sines[j * n // half]
                for i in lanes(count):
                    re, im = a_re[i] - b_re[i], a_im[i] - b_im[i]
                    a_re[i] += b_re[i]
                    a_im[i] += b_im[i]
                    b_re[i] = re * cos + im * sin
                    b_im[i] = im * cos - re * sin
        half //= 2


@subroutine(fastmath=EXACT)
def _power(rows: np.ndarray, count: int, analysis: Analysis, power: np.ndarray) -> None:
    """The real signal's power in bins k and n - k comes from the complex FFT's bins k and n - k."""
    n, quarter = len(rows) // 2, np.float32(0.25)
    for k in range(n // 2 + 1):
        a, b = 2 * analysis.reversed_bits[k], 2 * analysis.reversed_bits[n - k]
        a_re, a_im, b_re, b_im = rows[a], rows[a + 1], rows[b], rows[b + 1]
        cos, sin, low, high = analysis.cosines[k], analysis.sines[k], power[k], power[n - k]
        for i in lanes(count):
            even_re, even_im = a_re[i] + b_re[i], a_im[i] - b_im[i]
            odd_re, odd_im = a_im[i] + b_im[i], b_re[i] - a_re[i]
            re, im = odd_re * cos + odd_im * sin, odd_im * cos - odd_re * sin
            low[i] = quarter * ((even_re + re) * (even_re + re) + (even_im + im) * (even_im + im))
            high[i] = quarter * ((even_re - re) * (even_re - re) + (even_im - im) * (even_im - im))
