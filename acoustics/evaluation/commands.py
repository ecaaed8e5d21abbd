"""How well each word would serve one speaker as a command, from takes that the scoring network never saw."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from acoustics.decoding.folds import FOLDS, assign_folds, take_weights
from acoustics.decoding.held_out import decode_held_out
from acoustics.decoding.recogniser import Recogniser
from acoustics.evaluation.figures import jeffreys_interval
from acoustics.frontend.store import Utterance
from acoustics.lexicon_files import Pronunciation
from acoustics.word_choice import accuracy_among, best_words
from phonetrack.errors import InputError

# A word needs more takes until it has two, one to learn from and one to check, and this accuracy.
ENOUGH_TAKES, ENOUGH_ACCURACY = 2, 0.75


class Accuracy(NamedTuple):
    correct: float  # a take's microphones share one count
    takes: int
    interval: tuple[float, float]  # 95%

    @classmethod
    def of(cls, correct: float, takes: float) -> Accuracy:
        correct, takes = round(float(correct), 6), round(takes)
        return cls(correct, takes, jeffreys_interval(correct, takes))


class Commands(NamedTuple):
    overall: Accuracy
    words: dict[str, Accuracy]  # the weakest first
    confusions: list[tuple[str, str, float]]  # said, heard, and in how many takes; the commonest first
    need_takes: list[str]
    best: list[str]
    # Of sets chosen in the same way from half of the takes, on the other half. None with one take a word.
    best_accuracy: Accuracy | None
    left_out: int  # takes that every network trained on
    among: int  # how many words competed, in all but `best_accuracy`
    # For words that the speaker says in their own way: the lexicon's phones, and theirs.
    pronunciations: dict[str, tuple[Pronunciation, Pronunciation]]


def assess_commands(
    model: Recogniser, utterances: Sequence[Utterance], size: int, keep: Sequence[str] = ()
) -> Commands:
    """Assess one speaker's `utterances`. The best `size` words include those to `keep`."""
    ensemble = model.ensemble(utterances[0].label.speaker)
    _, seen_by_all = ensemble.folds_of(utterances)
    utterances = [each for each in utterances if each.take not in seen_by_all]
    if not utterances:
        raise InputError("Every network of the model trained on these takes. Record new ones, or use `train`.")
    decodings, names = decode_held_out(model, utterances), model.lexicon.words
    scores, weights = np.array([decodings[each].scores for each in utterances]), take_weights(utterances)
    said, heard = np.array([model.lexicon.index[each.label.word] for each in utterances]), scores.argmax(axis=1)

    correct, takes = (np.bincount(said, each, len(names)) for each in (weights * (said == heard), weights))
    words = {names[i]: Accuracy.of(correct[i], takes[i]) for i in np.argsort((correct + 0.5) / (takes + 1))}
    mistakes: dict[tuple[str, str], float] = defaultdict(float)
    for row in np.flatnonzero(said != heard):
        mistakes[names[said[row]], names[heard[row]]] += float(weights[row])

    kept = model.columns(keep) if keep else []
    folds = assign_folds(utterances)
    fold = np.array([folds[each.take] for each in utterances])
    tally = np.zeros(2)
    for choosing in (fold == k for k in range(FOLDS)):
        if len(set(said[choosing]) & set(said[~choosing])) >= min(size, len(set(said))):
            chosen = best_words(scores[choosing], said[choosing], weights[choosing], size, kept)
            tally += accuracy_among(scores[~choosing], said[~choosing], weights[~choosing], chosen)
    return Commands(
        overall=Accuracy.of(correct.sum(), takes.sum()),
        words={word: each for word, each in words.items() if each.takes},
        confusions=sorted(((*pair, count) for pair, count in mistakes.items()), key=lambda each: -each[2]),
        need_takes=[w for w, it in words.items() if it.takes < ENOUGH_TAKES or it.correct < ENOUGH_ACCURACY * it.takes],
        best=[names[column] for column in best_words(scores, said, weights, size, kept)],
        best_accuracy=Accuracy.of(*tally) if tally[1] else None,
        left_out=len(seen_by_all),
        among=len(names),
        pronunciations={word: (model.lexicon.entries[word][0], own) for word, own in ensemble.pronunciations.items()},
    )
