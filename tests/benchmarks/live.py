"""The time of one turn of `talk` on one core: `taskset -c 0 python -m tests.benchmarks.live SYSTEM SPEAKER CORPUS`.

Each of the speaker's recordings of a command is heard in turn, from its samples to the reply and the next question.
"""

import sys
import time
from pathlib import Path

import numpy as np

from acoustics.audio import read_audio
from acoustics.corpora.importers import Selection, list_corpus
from recipes.live.controller import Controller


def measure(system, speaker, corpus):
    controller, seconds = Controller(system, speaker), []
    for entry in list_corpus(Path(corpus), Selection(speakers=[speaker])).entries:
        if entry.word.lower() in controller.domain.words:
            audio, began = read_audio(entry.path), time.perf_counter()
            controller.hear(*audio)
            assert controller.question
            seconds.append(time.perf_counter() - began)
    print(f"{len(seconds)} turns: median {1000 * np.median(seconds):.1f} ms, longest {1000 * max(seconds):.1f} ms")


if __name__ == "__main__":
    measure(*sys.argv[1:])
