"""How often a 95% interval covers the truth, in seeded simulations. `python -m tests.test_intervals` prints that."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit

from acoustics.evaluation.figures import accuracy_interval
from phonetrack.intervals import paired
from tracking.evaluation.scoring import Outcome, speaker_means

TRIALS, TAKES = 1000, 120
SPREAD = 0.7  # of speakers' log odds


def truth(centre):
    places, weights = np.polynomial.hermite_e.hermegauss(30)
    return np.average(expit(centre + SPREAD * places), weights=weights)


def outcomes(centre, skills, rng):
    return rng.random((len(skills), TAKES)) < expit(centre + SPREAD * skills)[:, None]


def word_error(speakers, rng):
    right = outcomes(1, rng.normal(size=speakers), rng)
    return truth(1), accuracy_interval(
        right.ravel(), np.tile(np.arange(TAKES), speakers), np.arange(speakers).repeat(TAKES)
    )


def over_dialogues(values):
    """Each dialogue has 30 turns, which rest on takes of its own."""
    cells = [
        Outcome(SimpleNamespace(speaker=str(speaker), takes={("word", number)}), turns[:, None])
        for speaker, own in enumerate(values)
        for number, turns in enumerate(own.reshape(-1, 30))
    ]
    return speaker_means([cells])[1][0]


def tracking_accuracy(speakers, rng):
    return truth(0), over_dialogues(outcomes(0, rng.normal(size=speakers), rng))


def gains(speakers, rng):
    skills = rng.normal(size=speakers)
    return outcomes(0.4, 0.8 * skills + 0.6 * rng.normal(size=speakers), rng).astype(int) - outcomes(0, skills, rng)


def trackers_gain(speakers, rng):
    return truth(0.4) - truth(0), over_dialogues(gains(speakers, rng))


def runs_difference(speakers, rng):
    return truth(0.4) - truth(0), paired(gains(speakers, rng).mean(axis=1))["interval"]


FIGURES = (word_error, tracking_accuracy, trackers_gain, runs_difference)


def coverage(figure, speakers):
    rng = np.random.default_rng(speakers)
    return np.mean([low <= true <= high for true, (low, high) in (figure(speakers, rng) for _ in range(TRIALS))])


@pytest.mark.parametrize("speakers", [2, 6, 15])
@pytest.mark.parametrize("figure", FIGURES)
def test_coverage(figure, speakers):
    assert 0.93 <= coverage(figure, speakers) <= 0.98


if __name__ == "__main__":
    for each in FIGURES:
        print(each.__name__, [f"{coverage(each, speakers):.1%}" for speakers in (2, 6, 15)])
