"""What a room or another talker does to a recording. Levels are those of the loud frames."""

import csv
from functools import cache

import numpy as np
from scipy.signal import butter, fftconvolve, sosfilt

from acoustics.audio import read_audio, resampled
from data.english.train import is_reported

RATE = 16000
STEADY = ("rain", "helicopter", "sea-waves", "chainsaw", "fire-crackling")


def read(path):
    return resampled(*read_audio(path), RATE)


def level(samples):
    """The root of the mean power of the loudest fifth of the 20 ms frames."""
    power = np.sort(np.square(samples[: len(samples) // 320 * 320]).reshape(-1, 320).mean(axis=1))
    return np.sqrt(power[-max(len(power) // 5, 1) :].mean()) + 1e-9


def sentences(speech, reported=True):
    with (speech / "sentences.csv").open() as file:
        return [row for row in csv.DictReader(file) if is_reported(row["speaker"]) == reported]


def sounds(speech, kinds=None, reported=True):
    """ESC-10's third fold is kept for reporting."""
    paths = sorted(speech.glob("noise/*/*.opus"))
    return [p for p in paths if p.name.startswith("3-") == reported and p.parent.name in (kinds or [p.parent.name])]


@cache
def _pool(speech, kind, reported):
    if kind == "noise":
        return [read(path) for path in sounds(speech, STEADY, reported)]
    return [without_silent_ends(read(speech / row["path"])) for row in sentences(speech, reported)[::4][:160]]


def without_silent_ends(samples):
    loud = np.flatnonzero(np.convolve(samples**2, np.ones(320) / 320, "same") > (level(samples) / 10) ** 2)
    return samples[loud[0] : loud[-1] + 1]


def mixed(samples, other, decibels, rng, reference=None):
    """`other`, repeated as need be, `decibels` below the level of `reference` or of the samples."""
    other = np.resize(np.roll(other, rng.integers(len(other))), len(samples))
    return samples + other * level(samples if reference is None else reference) / level(other) * 10 ** (-decibels / 20)


def across_a_room(samples, speech, rng, reported=True):
    """Reverberation of 0.3 to 0.7 s as strong as the direct sound, noise 15 dB below, and a small microphone."""
    seconds, noises = rng.uniform(0.3, 0.7), _pool(speech, "noise", reported)
    time = np.arange(int(seconds * RATE)) / RATE
    response = rng.normal(size=len(time)) * 10 ** (-3 * time / seconds) * (time > 0.003)
    response /= np.linalg.norm(response)
    response[0] = 1
    heard = mixed(
        fftconvolve(samples, response)[: len(samples) + RATE // 4], noises[rng.integers(len(noises))], 15, rng
    )
    return _scaled(sosfilt(butter(4, (200, 5500), "bandpass", fs=RATE, output="sos"), heard))


def over_talk(samples, speech, rng, reported=True):
    """Half a second more at each end, and another person talking throughout, 15 dB below."""
    talk = _pool(speech, "talk", reported)
    return _scaled(mixed(np.pad(samples, RATE // 2), talk[rng.integers(len(talk))], 15, rng, samples))


def _scaled(samples):
    return (0.5 * samples / np.abs(samples).max()).astype(np.float32)
