"""A third distortion, on which nothing was tuned. It is loosely like hypokinetic speech, and is not dysarthric speech.

A word speeds up and fades toward its end, its formants move, the voice is breathy and harsh, and its end may be
said again. Each speaker has a degree of their own of each.
"""

import csv
import zlib

import numpy as np
import soundfile
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from acoustics.frontend.tempo import time_scale
from tests.benchmarks.conditions import RATE, level, read, without_silent_ends

ORDER, WINDOW = 18, 480


def _revoiced(samples, power, breath, rng):
    """Each resonance's angle is raised to `power` (McAdams), and `breath` of the source becomes noise."""
    window, padded = np.sqrt(np.hanning(WINDOW + 1)[:-1]), np.pad(samples, WINDOW)
    out = np.zeros(len(padded))
    for start in range(0, len(padded) - WINDOW, WINDOW // 2):
        frame = padded[start : start + WINDOW] * window
        lags = np.correlate(frame, frame, "full")[WINDOW - 1 :][: ORDER + 1]
        lags[0] = lags[0] * 1.0001 + 1e-9
        tract = np.r_[1, -solve_toeplitz(lags[:-1], lags[1:])]
        source, poles = lfilter(tract, 1, frame), np.roots(tract)
        angles = np.where(poles.imag == 0, np.angle(poles), np.sign(poles.imag) * np.abs(np.angle(poles)) ** power)
        source = (1 - breath) * source + breath * source.std() * rng.normal(size=WINDOW)
        spoken = lfilter([1], np.poly(0.985 * np.abs(poles) * np.exp(1j * angles)).real, source)
        out[start : start + WINDOW] += spoken * window * frame.std() / (spoken.std() + 1e-9)
    return out[WINDOW:-WINDOW]


def rushed(samples, speaker, rng):
    own = np.random.default_rng(zlib.crc32(speaker.encode()))
    power, breath, haste, fading, drive = own.uniform([0.68, 0.4, 1.4, 10, 1], [0.85, 0.9, 1.9, 22, 3])
    word = _revoiced(without_silent_ends(samples), power + rng.normal(0, 0.03), breath, rng).astype(np.float32)
    rates = np.linspace(0.9, haste, 3) * rng.uniform(0.9, 1.05, 3)
    parts = [time_scale(part, RATE, rate) for part, rate in zip(np.array_split(word, 3), rates, strict=True)]
    word = np.concatenate([*parts, *parts[-1:] * rng.choice(3, p=[0.6, 0.25, 0.15])])
    word = np.tanh(drive * word / level(word) / 2) * 10 ** (-fading / 20 * np.linspace(0, 1, len(word)) ** 2)
    word = np.pad(word, rng.integers(RATE // 10, RATE // 3, 2))
    return 0.4 * (word + 0.01 * level(word) * rng.normal(size=len(word)))


def write_tables(speech, folder):
    """`rushed-train.csv` and `rushed-test.csv`, made from the takes of `typical` as `impaired` is parted."""
    folder.mkdir(parents=True)
    rng, tables = np.random.default_rng(0), {"train": [], "test": []}
    with (speech / "typical-train.csv").open() as controls, (speech / "typical-test.csv").open() as targets:
        tables["train"] += [row | {"path": speech / row["path"]} for row in csv.DictReader(controls)]
        for row in csv.DictReader(targets):
            path = folder / f"{row['speaker']}-{row['word']}-{row['take']}.flac"
            soundfile.write(path, rushed(read(speech / row["path"]), row["speaker"], rng), RATE)
            tables["train" if int(row["take"]) <= 2 else "test"].append(row | {"path": path})
    for split, rows in tables.items():
        with (folder / f"rushed-{split}.csv").open("w") as file:
            writer = csv.DictWriter(file, rows[0].keys())
            writer.writeheader()
            writer.writerows(rows)
