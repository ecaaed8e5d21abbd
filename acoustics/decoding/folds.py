"""Cross-fitting: a recogniser has one network for each fold, and that network never sees its fold."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from acoustics.frontend.store import Utterance

FOLDS = 2
VALIDATION_SHARE, MOST_VALIDATION = 0.04, 200

Take = tuple[str, str, int]


def by_speaker(utterances: Sequence[Utterance]) -> dict[str, list[Utterance]]:
    own = defaultdict(list)
    for each in utterances:
        own[each.label.speaker].append(each)
    return own


def assign_folds(utterances: Sequence[Utterance]) -> dict[Take, int]:
    """The takes of a word alternate between folds, as do words, so that even single takes divide evenly."""
    takes: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for each in utterances:
        takes[each.label.speaker][each.label.word].add(each.label.take)
    return {
        (speaker, word, take): (sum(speaker.encode()) + i + j) % FOLDS
        for speaker, words in takes.items()
        for i, word in enumerate(sorted(words))
        for j, take in enumerate(sorted(words[word]))
    }


def outside_folds(utterances: Sequence[Utterance], speakers: Collection[str]) -> list[list[Utterance]]:
    """For each fold, what its network may see: everything but that fold's takes of `speakers`."""
    folds = assign_folds(utterances)
    return [
        [each for each in utterances if each.label.speaker not in speakers or folds[each.take] != fold]
        for fold in range(FOLDS)
    ]


def split_validation(
    utterances: Sequence[Utterance], rng: np.random.Generator
) -> tuple[list[Utterance], list[Utterance]]:
    """Takes to train on, and a few whole takes to stop on."""
    first = {each.take: each.label.recording for each in reversed(utterances)}
    takes = sorted(first)
    count = min(int(VALIDATION_SHARE * len(takes)), MOST_VALIDATION)
    held_out = {takes[index] for index in rng.permutation(len(takes))[:count]}
    return (
        [each for each in utterances if each.take not in held_out],
        [each for each in utterances if each.take in held_out and each.label.recording == first[each.take]],
    )


def one_of_each_take(utterances: Sequence[Utterance]) -> list[Utterance]:
    """As it was spoken, from each microphone in turn. A take's other microphones would say little more."""
    recordings = defaultdict(list)
    for each in utterances:
        if each.label.rate == 1:
            recordings[each.take].append(each)
    return [own[number % len(own)] for number, own in enumerate(recordings.values())]


def take_weights(utterances: Sequence[Utterance]) -> np.ndarray:
    """Weights under which the copies of a take count once between them."""
    copies: dict[Take, int] = defaultdict(int)
    for each in utterances:
        copies[each.take] += 1
    return np.array([1 / copies[each.take] for each in utterances])
