"""Time scaling, of samples and of lhotse cuts. A rate above 1 is faster, and only `speed` changes the pitch."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from lhotse import MonoCut
from lhotse.augmentation import AudioTransform
from lhotse.utils import fastcopy

from acoustics.frontend import lhotse_features  # noqa: F401  (manifests name its classes beside `TimeScale`)
from acoustics.frontend.copies import scaled_id, scaled_length
from acoustics.frontend.settings import Method
from phonetrack.jit import compiled, subroutine

HOP_SECONDS = 0.016  # also the range searched, so it holds a whole pitch period down to 63 Hz
COARSE = 4  # the search runs on every fourth sample first


def time_scale(samples: np.ndarray, sample_rate: int, rate: float, method: Method = "wsola") -> np.ndarray:
    """Mono float32 `samples` spoken `rate` times as fast. Rate 1 returns its input."""
    if rate == 1:
        return samples
    length = scaled_length(len(samples), rate)
    if method == "wsola":
        return _wsola(samples, length, COARSE * round(HOP_SECONDS * sample_rate / COARSE))
    return (_speed if method == "speed" else _phase_vocoder)(samples, sample_rate, rate, length)


def _speed(samples: np.ndarray, sample_rate: int, rate: float, length: int) -> np.ndarray:
    """Resampling, as in Kaldi's speed perturbation."""
    import torch
    from torchaudio.functional import resample

    from phonetrack.tensors import one_core

    ratio = Fraction(rate).limit_denominator(100)  # torchaudio's filter bank grows with these two numbers
    with one_core():
        scaled = resample(torch.tensor(samples), ratio.numerator, ratio.denominator).numpy()
    return np.pad(scaled[:length], (0, max(length - len(scaled), 0)))


def _phase_vocoder(samples: np.ndarray, sample_rate: int, rate: float, length: int) -> np.ndarray:
    import librosa
    from scipy.ndimage import uniform_filter1d

    # librosa's default window of 2,048 samples suits music and would smear a plosive over 128 ms.
    window = 4 * round(0.008 * sample_rate)
    padded = np.pad(samples, (0, window))
    scaled = librosa.effects.time_stretch(padded, rate=rate, n_fft=window)[:length]
    # The vocoder loses 3 dB on noise and none on vowels, which would weaken fricatives: restore the envelope.
    wanted, found = (uniform_filter1d(each.astype(float) ** 2, window).clip(1e-12) for each in (samples, scaled))
    wanted = np.interp(np.arange(length) * rate, np.arange(len(samples)), wanted)
    return (scaled * np.sqrt(wanted / found).clip(max=2)).astype(np.float32)


@subroutine(fastmath=True)
def _best_match(signal: np.ndarray, wanted: np.ndarray, first: int, last: int) -> tuple[int, float]:
    """Where in [first, last] `signal` is most like `wanted`, and their correlation times the norm of `wanted`."""
    best, best_score = first, -np.inf
    for start in range(first, last + 1):
        piece = signal[start : start + len(wanted)]
        product, energy = np.float32(0), np.float32(1e-20)
        for i in range(len(wanted)):
            product += piece[i] * wanted[i]
            energy += piece[i] * piece[i]
        score = product / np.sqrt(energy)
        if score > best_score:
            best, best_score = start, score
    return best, best_score


@compiled(fastmath=True, error_model="numpy")
def _wsola(samples: np.ndarray, length: int, hop: int) -> np.ndarray:
    """Waveform-similarity overlap-add (Verhelst and Roelands 1993), one cross-fade a hop.

    Each hop fades from the natural continuation of the last piece into the piece most like it near the
    place that the rate asks for. The first and last pieces are pinned, so that neither end is lost.
    """
    size = len(samples)
    padded = np.zeros(size + 4 * hop, np.float32)
    padded[:size] = samples
    coarse = np.zeros(len(padded) // COARSE, np.float32)
    for i in range(len(coarse)):
        for j in range(COARSE):
            coarse[i] += padded[COARSE * i + j]
    fade_in = (0.5 - 0.5 * np.cos(np.pi * (np.arange(hop) + 0.5) / hop)).astype(np.float32)
    out = np.zeros(length + hop, np.float32)
    natural = 0
    for at in range(0, length, hop):
        remaining = length - at
        latest = max(size - min(remaining, 2 * hop), 0)  # a piece must not run off the end
        old = padded[natural : natural + hop]
        if at == 0:
            first = last = 0
        elif hop < remaining <= 2 * hop:
            first, last = max(latest - hop // 2, 0), latest
        elif remaining <= hop:
            first = last = natural
        else:
            last = min(at * size // length + hop // 2, latest)
            first = max(last - hop, 0)
        if last - first > 2 * COARSE:
            wanted = coarse[natural // COARSE : (natural + hop) // COARSE]
            near = COARSE * _best_match(coarse, wanted, first // COARSE, last // COARSE)[0] + natural % COARSE
            first, last = min(max(near - COARSE + 1, first), last), min(near + COARSE - 1, last)
        start, match = _best_match(padded, old, first, last)
        new, target = padded[start : start + hop], out[at : at + hop]
        energy = np.float32(1e-20)
        for i in range(hop):
            energy += old[i] * old[i]
        unlike = np.float32(1 - min(max(match / np.sqrt(energy), 0), 1))
        for i in range(hop):
            # Unlike pieces, such as noise, add in power and not in amplitude: make up the dip in level.
            fade_out = np.float32(1) - fade_in[i]
            power = np.float32(1) - np.float32(2) * unlike * fade_in[i] * fade_out
            target[i] = (fade_out * old[i] + fade_in[i] * new[i]) / np.sqrt(power)
        natural = start + hop
    return out[:length]


@dataclass
class TimeScale(AudioTransform):
    """`time_scale` as a lhotse transform. Manifests that name it load once this module is imported."""

    rate: float
    method: Method = "wsola"

    def __call__(self, samples: np.ndarray, sampling_rate: int) -> np.ndarray:
        rows = np.ascontiguousarray(samples, np.float32)
        return np.stack([time_scale(row, sampling_rate, self.rate, self.method) for row in rows])

    def reverse_timestamps(
        self, offset: float, duration: float | None, sampling_rate: int
    ) -> tuple[float, float | None]:
        return offset * self.rate, None if duration is None else duration * self.rate


def scale_cut(cut: MonoCut, rate: float, method: Method = "wsola") -> MonoCut:
    """A cut whose audio is time-scaled when it is loaded."""
    if rate == 1:
        return cut
    name, sample_rate = scaled_id(cut.id, rate), cut.sampling_rate
    first, length = scaled_length(round(cut.start * sample_rate), rate), scaled_length(cut.num_samples, rate)
    recording = fastcopy(
        cut.recording,
        id=name,
        num_samples=(total := max(first + length, scaled_length(cut.recording.num_samples, rate))),
        duration=total / sample_rate,
        transforms=[*(cut.recording.transforms or []), TimeScale(rate, method)],
    )
    duration = length / sample_rate
    labels = [fastcopy(label, id=name, recording_id=name, duration=duration) for label in cut.supervisions]
    return fastcopy(
        cut, id=name, start=first / sample_rate, duration=duration, recording=recording, supervisions=labels
    )
