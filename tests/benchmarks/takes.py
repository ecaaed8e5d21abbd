"""How well the audio shows which recordings are one take: `python -m tests.benchmarks.takes TABLE...`."""

import sys
from math import comb
from pathlib import Path

import numpy as np

from acoustics.audio import read_audio
from acoustics.corpora.importers import list_corpus
from acoustics.corpora.labels import by_speaker_and_word
from acoustics.corpora.same_take import phase_spectrum, same_takes
from tests.sounds import other_microphone

MICROPHONES = {"near": (10, 20), "across a room": (0, 15), "far": (-6, 10)}  # dB above the echoes and the noise

if __name__ == "__main__":
    rng = np.random.default_rng(1)
    for table in sys.argv[1:]:
        groups = [
            [read_audio(each.path) for each in own] for own in by_speaker_and_word(list_corpus(Path(table)).entries)
        ]
        joined = sum(len(list(same_takes([phase_spectrum(*each) for each in own]))) for own in groups)
        print(f"{table}: {joined} of {sum(comb(len(own), 2) for own in groups)} pairs of different takes are joined")
        takes = [each for own in groups for each in own][:: 1 + sum(map(len, groups)) // 300]
        for name, (direct_db, noise_db) in MICROPHONES.items():
            found = 0
            for samples, rate in takes:
                other = other_microphone(samples, rate, rng, direct_db=direct_db, noise_db=noise_db)
                found += len(list(same_takes([phase_spectrum(samples, rate), phase_spectrum(other, rate)])))
            print(f"  a second microphone, {name}: {found / len(takes):.0%} of {len(takes)} are found")
