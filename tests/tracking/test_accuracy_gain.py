"""Can the value filters use ValAcc? On made-up confusions, the gain from knowing each word's accuracy is known exactly.

A user says one of eight words three times. Half of the words are nearly always recognised, and the rest seldom.
"""

import numpy as np

from tests.toy import random_cache
from tracking.dialogue import REQUEST, Act, Context, Dialogue, Turn
from tracking.evaluation.scoring import outcomes
from tracking.ontology import Domain, Ontology
from tracking.trackers.lstm_training import LstmSettings, train_filters

WORDS, TURNS, ACCURACIES = tuple(f"w{number}" for number in range(8)), 3, np.array([0.15, 0.9])
DOMAIN = Domain(Ontology(("thing",), tuple(zip(WORDS))), WORDS, random_cache(words=10).lexicon)


def chances(accuracy):
    """(said, heard)"""
    return np.where(np.eye(len(WORDS)), accuracy[:, None], (1 - accuracy[:, None]) / (len(WORDS) - 1))


def dialogues(count, seed):
    rng, found = np.random.default_rng(seed), []
    for _ in range(count):
        accuracy, said = rng.choice(ACCURACIES, len(WORDS)), rng.integers(len(WORDS))
        heard = rng.choice(WORDS, TURNS, p=chances(accuracy)[said]).tolist()
        turns = tuple(Turn.of_word(DOMAIN, Act(REQUEST, "thing"), {word: 1.0}) for word in heard)
        found.append(Dialogue(Context(DOMAIN, tuple(accuracy.tolist())), turns, (WORDS[said],)))
    return found


def bayes(dialogue, knowing):
    """After each turn, whether the likeliest word is right, with the accuracies known or summed over."""
    options = [np.array(dialogue.context.accuracy)] if knowing else [np.full(len(WORDS), each) for each in ACCURACIES]
    heard = [WORDS.index(*turn.heard) for turn in dialogue.turns]
    likelihoods = sum(chances(each)[:, heard].cumprod(axis=1) for each in options)
    return likelihoods.argmax(axis=0) == WORDS.index(*dialogue.goal)


def accuracies():
    training, test = dialogues(2000, 0), dialogues(3000, 1)
    found = {knowing: np.mean([bayes(each, knowing) for each in test]) for knowing in (False, True)}
    for features in ("General", "ValAcc"):
        tracker = train_filters(features, training, LstmSettings(epochs=20), seed=0)
        found[features] = np.mean([each.right[:, 0] for each in outcomes(test, tracker.track(test))])
    return found


def test_the_value_filters_recover_most_of_the_bayes_optimal_gain():
    found = accuracies()
    assert found[True] - found[False] > 0.02
    assert found["ValAcc"] - found["General"] > 0.7 * (found[True] - found[False])


if __name__ == "__main__":
    print(accuracies())
