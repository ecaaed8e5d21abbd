"""The Baseline under each choice that Casanueva et al. leave open: `python -m tests.benchmarks.paper_choices CACHE`.

Only training takes are used. Accuracies are of the joint goal and each slot, in %.
"""

import itertools
import sys
from pathlib import Path

import numpy as np

from acoustics.cache import Cache
from tracking.evaluation.scoring import outcomes, speaker_means
from tracking.settings import SimulateSettings
from tracking.simulation.study import simulate_vocabulary
from tracking.trackers.rules import WangLemon

SMALL = {"dialogues": 360, "test_dialogues": 1, "extra_dialogues": 0, "tuning_dialogues": 60}


def baseline(cache, **choices):
    policy, training, *_ = simulate_vocabulary(cache, SimulateSettings(**SMALL, **choices))
    beliefs = WangLemon().track(dialogues := training.dialogues)
    every, spoken = (
        (100 * speaker_means([outcomes(dialogues, beliefs, once_spoken=once)])[0]).round(1) for once in (False, True)
    )
    turns = np.mean([len(each.turns) for each in dialogues])
    print(
        f"{choices}: thresholds {policy[:2]}, {turns:.1f} turns. Every turn {every}, once spoken {spoken}", flush=True
    )
    return training.domain


if __name__ == "__main__":
    cache = Cache.read(Path(sys.argv[1]))
    for sharpness, (reward, most_turns) in itertools.product((1, 3), ((20, 20), (100, 20), (100, 40), (1000, 40))):
        domain = baseline(cache, sharpness=sharpness, reward=reward, most_turns=most_turns)
    among = [cache.lexicon.index[word] for word in domain.words]
    for speaker, name in enumerate(cache.speakers):
        own = (cache.speaker == speaker) & (cache.split == "train") & (cache.rate == 1) & np.isin(cache.word, among)
        right = [
            np.mean(cache.recognised(rows := np.flatnonzero(own), each) == cache.word[rows]) for each in (None, among)
        ]
        print(f"{name}: {right[0]:.0%} of words right among all, and {right[1]:.0%} among the {len(among)} of a domain")
