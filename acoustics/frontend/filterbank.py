"""Log mel filterbanks and MFCCs, as Kaldi computes them.

The convention is Kaldi's default without dither: Povey windows, on samples scaled to the 16-bit range.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate

import numpy as np

from acoustics.audio.frames import FRAME_SECONDS, frame_count
from acoustics.frontend.spectrum import OVERLAP, Analysis, mel_energies

LIFTER = 22


def filterbank(samples: np.ndarray, sample_rate: int, *, bins: int = 40) -> np.ndarray:
    """Log mel energies (frames, bins) of mono float32 samples in [-1, 1]."""
    return filterbanks([samples], sample_rate, bins=bins)[0]


def filterbanks(recordings: Sequence[np.ndarray], sample_rate: int, *, bins: int = 40) -> list[np.ndarray]:
    """`filterbank` of each recording, in one pass over them all: threads lose time at every call."""
    shift = int(FRAME_SECONDS * sample_rate)
    firsts = list(accumulate((-(-len(each) // shift) for each in recordings), initial=0))
    shifts = np.zeros((firsts[-1] + OVERLAP, shift), np.float32)
    for first, samples in zip(firsts, recordings, strict=False):
        shifts[first:].reshape(-1)[: len(samples)] = samples
    energies = mel_energies(shifts, Analysis.of(sample_rate, bins))
    np.log(energies, out=energies)
    counts = [frame_count(len(each), sample_rate) for each in recordings]
    return [energies[first : first + count] for first, count in zip(firsts, counts, strict=False)]


def mfcc(log_mel: np.ndarray, *, coefficients: int = 13) -> np.ndarray:
    """Liftered cepstra (frames, coefficients) of log mel energies. The first is C0, not the energy."""
    return log_mel @ _cepstral_basis(log_mel.shape[1], coefficients)


@cache
def _cepstral_basis(bins: int, coefficients: int) -> np.ndarray:
    """An orthonormal DCT-II."""
    orders = np.arange(coefficients)
    basis = np.cos(np.pi * (np.arange(bins)[:, None] + 0.5) * orders / bins) * np.sqrt(np.where(orders, 2, 1) / bins)
    return (basis * (1 + LIFTER / 2 * np.sin(np.pi * orders / LIFTER))).astype(np.float32)
