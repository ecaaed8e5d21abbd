"""The Baseline under each choice that Casanueva et al. leave open: `python -m tests.benchmarks.paper_choices CACHE`.

Only training takes are used. Accuracies are of the joint goal and each slot, in %.
"""

import itertools
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from acoustics.cache import Cache, Row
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


def with_independent_errors(cache, takes=20):
    """Each take is a random one of the speaker's, with its word renamed. So errors differ from take to take."""
    rng, rows = np.random.default_rng(0), []
    for speaker, name in enumerate(cache.speakers):
        own = np.flatnonzero((cache.speaker == speaker) & (cache.split == "train"))
        for (word, column), take in itertools.product(cache.lexicon.index.items(), range(takes)):
            row = rng.choice(own)
            scores = rng.permutation(np.delete(cache.scores[row], cache.word[row]))
            scores = np.insert(scores, column, cache.scores[row, cache.word[row]])
            rows.append(
                Row(
                    f"{name}{word}{take}",
                    name,
                    word,
                    take,
                    1,
                    "train" if take else "test",
                    scores,
                    0,
                    cache.posteriors(row),
                )
            )
    return Cache.of(rows, cache.lexicon)


def with_accuracies(cache, accuracies):
    """The right word's score is moved, so that each speaker's training takes have that accuracy among all words."""
    scores, rows = cache.scores.copy(), np.arange(len(cache.id))
    right = scores[rows, cache.word]
    scores[rows, cache.word] = -np.inf
    behind = scores.max(axis=1) - right
    for speaker, accuracy in enumerate(accuracies):
        own = cache.speaker == speaker
        right[own] += np.quantile(behind[own & (cache.split == "train")], accuracy)
    scores[rows, cache.word] = right
    return replace(cache, scores=scores)


if __name__ == "__main__":
    real = Cache.read(Path(sys.argv[1]))
    as_hard, easier = (
        with_accuracies(real, np.linspace(*ends, len(real.speakers))) for ends in ((0.32, 0.6), (0.55, 0.8))
    )
    caches = {"as recognised": real, "32 to 60% right": as_hard, "55 to 80% right": easier}
    for title, cache in (caches | {"32 to 60% right, independent errors": with_independent_errors(as_hard)}).items():
        print(title)
        for sharpness, (reward, most_turns) in itertools.product((0.5, 1, 3), ((20, 20), (1000, 40))):
            baseline(cache, sharpness=sharpness, reward=reward, most_turns=most_turns)
