"""Can the value filters use ValAcc? On made-up confusions, the gain from knowing each word's accuracy is known exactly.

A user says one of eight words several times. Half of the words are nearly always recognised, and the rest are weak.
`python -m tests.tracking.test_accuracy_gain` prints the figures.
"""

import numpy as np
import pytest

from tests.toy import random_cache
from tracking.beliefs import over_goals
from tracking.dialogue import REQUEST, Act, Context, Dialogue, Turn
from tracking.ontology import Domain, Ontology
from tracking.trackers.lstm_training import LstmSettings, train_filters

WORDS, TURNS, STRONG = tuple(f"w{number}" for number in range(8)), 3, 0.9
DOMAIN = Domain(Ontology(("thing",), tuple(zip(WORDS))), WORDS, random_cache(words=10).lexicon)


def chances(accuracy):
    """(said, heard)"""
    return np.where(np.eye(len(WORDS)), accuracy[:, None], (1 - accuracy[:, None]) / (len(WORDS) - 1))


def dialogues(count, weak, seed):
    rng, found = np.random.default_rng(seed), []
    for _ in range(count):
        accuracy, said = rng.choice([weak, STRONG], len(WORDS)), rng.integers(len(WORDS))
        heard = rng.choice(WORDS, TURNS, p=chances(accuracy)[said]).tolist()
        turns = tuple(Turn.of_word(DOMAIN, Act(REQUEST, "thing"), {word: 1.0}) for word in heard)
        found.append(Dialogue(Context(DOMAIN, tuple(accuracy.tolist())), turns, (WORDS[said],)))
    return found


def bayes(dialogue, *accuracies):
    """The exact beliefs (turns, words), summed over what the accuracies may be."""
    heard = [WORDS.index(*turn.heard) for turn in dialogue.turns]
    likelihoods = sum(chances(np.broadcast_to(each, len(WORDS)))[:, heard].cumprod(axis=1) for each in accuracies).T
    return likelihoods / likelihoods.sum(axis=1, keepdims=True)


def gains(weak):
    """Of Bayes and of the value filters: in accuracy, and in the log probability of the right word."""
    training, test = dialogues(2000, weak, 0), dialogues(3000, weak, 1)
    truth = np.array([bayes(each, each.context.accuracy) for each in test])
    beliefs = [truth, np.array([bayes(each, weak, STRONG) for each in test])]
    for features in ("ValAcc", "General"):
        tracker = train_filters(features, training, LstmSettings(epochs=20), seed=0)
        beliefs.append(np.array([over_goals(own, DOMAIN.ontology) for own in tracker.track(test)]))
    # Scored against the exact beliefs, which is the mean over all goals that could have given each dialogue.
    accuracy = [np.take_along_axis(truth, each.argmax(axis=2)[..., None], 2).mean() for each in beliefs]
    logs = [(truth * np.log(each + 1e-12)).sum(axis=2).mean() for each in beliefs]
    return {"accuracy": -np.diff(accuracy)[::2], "log probability": -np.diff(logs)[::2]}


@pytest.mark.parametrize(("weak", "measure"), [(0.0, "accuracy"), (0.15, "log probability")])
def test_the_value_filters_recover_most_of_the_bayes_optimal_gain(weak, measure):
    optimal, recovered = gains(weak)[measure]
    assert optimal > 0.04
    assert recovered > 0.7 * optimal


if __name__ == "__main__":
    for weak in (0.0, 0.15, 0.4):
        print(f"weak words {weak}: Bayes and the filters gain {gains(weak)}")
