"""Generate a tree of UASpeech's size and layout: `python -m tests.benchmarks.uaspeech_tree WORDS OUT [SHARE]`.

WORDS is a table of block, code and word. The voices are espeak-ng's, so the tree serves only to measure time, memory
and disk. Every file is distinct. A SHARE of 0.1 keeps a tenth of the speakers' files and all of the words.
"""

import csv
import io
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from acoustics.audio import resampled
from acoustics.corpora.uaspeech import INTELLIGIBILITY
from acoustics.frontend.tempo import time_scale

FILES, HOURS, RATE = 143_565, 100, 16000
IMPAIRED = [speaker for group in INTELLIGIBILITY.values() for speaker in group]
CONTROLS = [f"C{'FM'[number % 2]}{number:02}" for number in range(1, 14)]
SPEAKERS = [each for pair in zip(IMPAIRED, [*CONTROLS, "", ""], strict=True) for each in pair if each]
NOISE = np.random.default_rng(0).normal(size=60 * RATE).astype("f4")


@cache
def spoken(word, voice):
    wav = subprocess.run(["espeak-ng", "-v", f"en-us+{voice}", "--stdout", word], capture_output=True, check=True)
    samples, rate = soundfile.read(io.BytesIO(wav.stdout), dtype="float32")
    loud = np.flatnonzero(np.abs(samples) > 1e-3)
    return resampled(samples[loud[0] : loud[-1]], rate, RATE)


def write_speaker(root, speaker, prompts, files):
    rng = np.random.default_rng(list(speaker.encode()))
    audio, labels = root / "audio/noisereduce" / speaker, ["#!MLF!#"]
    audio.mkdir(parents=True)
    tract, pace = rng.uniform(0.92, 1.08), 1 if speaker in CONTROLS else 0.65
    for number, (block, code, word) in enumerate(prompts):
        voice = spoken(word.lower(), "f3" if "F" in speaker else "m3")
        voice = resampled(voice, RATE, round(RATE * tract * rng.uniform(0.98, 1.02)))
        voice = time_scale(voice, RATE, pace * rng.uniform(0.85, 1.15))
        quiet = max(round(HOURS * 3600 / FILES * RATE * rng.uniform(0.7, 1.3)) - len(voice), 0)
        take = np.pad(voice, (before := round(quiet * rng.uniform(0.3, 0.7)), quiet - before))
        for microphone in range(2, 2 + (files + number) // len(prompts)):
            noise = NOISE[rng.integers(len(NOISE) - len(take)) :][: len(take)]
            name = f"{speaker}_{block}_{code}_M{microphone}"
            soundfile.write(audio / f"{name}.wav", rng.uniform(0.3, 0.6) * take + 0.002 * noise, RATE, "PCM_16")
            labels += [f'"*/{name}.lab"', word, "."]
    (root / "mlf" / speaker).mkdir(parents=True)
    (root / "mlf" / speaker / f"{speaker}_word.mlf").write_text("\n".join(labels) + "\n")


def write_tree(words, root, share=1.0):
    with words.open() as file:
        prompts = list(csv.reader(file, delimiter="\t"))[1:]
    speakers, files = SPEAKERS[: max(round(share * len(SPEAKERS)), 2)], round(share * FILES)
    for number, speaker in enumerate(speakers):
        write_speaker(root, speaker, prompts, (files + number) // len(speakers))


if __name__ == "__main__":
    write_tree(Path(sys.argv[1]), Path(sys.argv[2]), *map(float, sys.argv[3:]))
