"""Recordings with no speech in them, from which the network learns that loud is not the same as spoken."""

from functools import cache

import numpy as np

from acoustics.frontend.settings import FeatureSettings
from acoustics.frontend.speech import speech_region
from acoustics.training.examples import NO_WORD, Example

NOISES = 48


@cache
def noise_examples(features: FeatureSettings) -> list[Example]:
    rng = np.random.default_rng(0)
    return [_noise_example(features, rng) for _ in range(NOISES)]


def _noise_example(features: FeatureSettings, rng: np.random.Generator) -> Example:
    """Hiss, rumble or a hum, which is steady or starts suddenly and dies away."""
    rate = features.sample_rate
    time = np.arange(int(rng.uniform(0.5, 1.5) * rate) // 800 * 800) / rate
    if rng.random() < 0.7:
        spectrum = np.fft.rfft(rng.normal(size=len(time)))
        sound = np.fft.irfft(spectrum * np.arange(10, len(spectrum) + 10) ** rng.uniform(-1.2, 0.3))
    else:
        harmonics = np.arange(1, rng.integers(2, 5))[:, None]
        sound = (np.sin(2 * np.pi * 50 * 60 ** rng.random() * harmonics * time) / harmonics).sum(axis=0)
    if rng.random() < 0.5:
        since = time - rng.uniform(0.1, 0.3)
        sound *= (since > 0) * np.exp(-np.abs(since) / 10 ** rng.uniform(-2.5, -0.5))
    sound = sound / np.abs(sound).max() + 10 ** rng.uniform(-4, -1.5) * rng.normal(size=len(time))
    region, _ = speech_region(features.of_audio(0.3 * sound, rate), features.bins)
    return Example(region, np.zeros(len(region), np.int16), NO_WORD, "")
