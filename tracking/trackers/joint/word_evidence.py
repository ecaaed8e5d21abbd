"""What one recording says about which word was spoken, given this speaker's earlier takes."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from acoustics.cache import shortened
from phonetrack.jit import lanes, vectorised
from tracking.dialogue import Context, Example, Turn
from tracking.ontology import Domain

MOST_STEPS = 30
FLOORS = (1e-5, 1e-2)  # under a confidence: one for words that were ruled out, one for mere outsiders
PHONE_TAKES = 1.0  # what the phones predict about a word's confusions weighs as much as this many takes
UNKNOWN_ACCURACY = 0.6

WORD_FEATURES = ("score", "clear_score", "confusions", "nearest_take", "mean_take", "take_scores", "take_length")
PAIR_FEATURES = ("phones", "scores", "length")


def warped_distances(steps: np.ndarray, others: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The mean cost of dynamic time warping between `steps` and each run of `others`. All rows have length 1."""
    return _warped(1 - steps @ others.T, offsets) if len(offsets) > 1 else np.zeros(0)


@vectorised
def _warped(costs: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`costs` is (steps, the steps of all runs). Each run is a lane."""
    lengths = offsets[1:] - offsets[:-1]
    before, distances = np.full((len(costs) + 1, len(lengths)), 1e9), np.zeros(len(lengths))
    now = before.copy()
    before[0] = 0
    for row in range(lengths.max()):
        places = offsets[:-1] + np.minimum(row, lengths - 1)
        now[0] = 1e9
        for j in range(len(costs)):
            for run in lanes(len(lengths)):
                cost = costs[j, places[run]]
                now[j + 1, run] = np.minimum(before[j, run] + cost, np.minimum(before[j + 1, run], now[j, run])) + cost
        for ended in np.flatnonzero(lengths == row + 1):
            distances[ended] = now[-1, ended] / (len(costs) + row + 1)
        before, now = now, before
    return distances


class Recordings(NamedTuple):
    """Some recordings, in the form in which they are compared."""

    confidences: np.ndarray  # (recordings, words)
    profiles: np.ndarray  # their logarithms, centred and of length 1
    steps: np.ndarray  # the roots of all their posteriors, end to end
    offsets: np.ndarray

    @classmethod
    def of(cls, recordings: Sequence[Turn | Example], domain: Domain) -> Recordings:
        confidences = np.zeros((len(recordings), len(domain.words)))
        steps = [np.zeros((0, len(domain.lexicon.phones)))]
        for row, each in zip(confidences, recordings, strict=True):
            row[[domain.index[word] for word in each.heard]] = list(each.heard.values())
            steps.append(
                np.zeros((1, steps[0].shape[1])) if each.posteriors is None else shortened(each.posteriors, MOST_STEPS)
            )
        profiles = np.log(confidences + 10 * FLOORS[0])
        profiles -= profiles.mean(axis=1, keepdims=True)
        profiles /= np.linalg.norm(profiles, axis=1, keepdims=True) + 1e-9
        return cls(confidences, profiles, np.sqrt(np.vstack(steps), dtype=np.float32), np.cumsum(list(map(len, steps))))

    @classmethod
    def joined(cls, singles: Sequence[Recordings]) -> Recordings:
        return cls(
            np.concatenate([each.confidences for each in singles]),
            np.concatenate([each.profiles for each in singles]),
            np.concatenate([each.steps for each in singles]),
            np.array([0, *accumulate(len(each.steps) for each in singles)]),
        )

    def distances(self, one: Recordings) -> np.ndarray:
        """From the posteriors of each of these to those of `one`."""
        return warped_distances(one.steps, self.steps, self.offsets)

    def likeness(self, one: Recordings) -> np.ndarray:
        """(recordings, PAIR_FEATURES): how like each of these is to `one`."""
        phones = -self.distances(one)
        lengths = -np.abs(np.log((self.offsets[1:] - self.offsets[:-1] + 1) / (len(one.steps) + 1)))
        return np.array([10 * phones, self.profiles @ one.profiles[0], lengths]).T


def _predicted_mistakes(domain: Domain) -> np.ndarray:
    """(words, words): what each word is heard as when it is misheard, judged by its phones alone."""
    return _mistakes_by_phones(tuple(tuple(domain.lexicon.phone_numbers[word]) for word in domain.words))


@lru_cache(maxsize=16)
def _mistakes_by_phones(words: tuple[tuple[int, ...], ...]) -> np.ndarray:
    spelt = [np.eye(max(map(max, words)) + 1, dtype=np.float32)[list(phones)] for phones in words]
    joined, offsets = np.vstack(spelt), np.cumsum([0, *map(len, spelt)])
    odds = np.exp(-4 * np.array([warped_distances(each, joined, offsets) for each in spelt]))
    np.fill_diagonal(odds, 0)
    return odds / odds.sum(axis=1, keepdims=True)


def confusions(context: Context) -> np.ndarray:
    """(said, heard): this speaker's mean confidences for each word, shrunk toward what the phones predict."""
    domain = context.domain
    heard, takes = np.zeros((len(domain.words),) * 2), np.zeros(len(domain.words))
    for word, examples in context.examples.items():
        takes[domain.index[word]] = len(examples)
        for other, confidence in (item for each in examples for item in each.heard.items()):
            heard[domain.index[word], domain.index[other]] += confidence
    right = (heard.trace() + UNKNOWN_ACCURACY) / (takes.sum() + 1)
    heard += PHONE_TAKES * (right * np.eye(len(takes)) + (1 - right) * _predicted_mistakes(domain))
    return heard / heard.sum(axis=1, keepdims=True)


class SpeakerExamples:
    """All that a context holds of one voice."""

    def __init__(self, context: Context) -> None:
        examples: Mapping[str, Sequence[Example]] = context.examples
        self.words = np.array([context.domain.index[word] for word, own in examples.items() for _ in own], int)
        self.sounds = Recordings.of([each for own in examples.values() for each in own], context.domain)
        mistakes = confusions(context)
        self._sources = mistakes / mistakes.sum(axis=0)

    def evidence(self, sound: Recordings) -> tuple[np.ndarray, np.ndarray]:
        """(words, WORD_FEATURES) of one recording, and its likeness (examples, PAIR_FEATURES) to each example."""
        confidences, likeness = sound.confidences[0], self.sounds.likeness(sound)
        features = np.zeros((len(confidences), len(WORD_FEATURES)))
        features[:, :2] = np.log(confidences[:, None] + FLOORS)
        features[:, 2] = np.log(self._sources @ confidences + FLOORS[0])
        if len(self.words):  # a word with no example counts as neither like nor unlike
            centred = likeness - likeness.mean(axis=0)
            nearest = np.full(len(confidences), -np.inf)
            np.maximum.at(nearest, self.words, centred[:, 0])
            known = np.isfinite(nearest)
            features[known, 3] = nearest[known] - nearest[known].mean()
            np.add.at(features[:, 4:], self.words, centred / np.bincount(self.words)[self.words, None])
        return features, likeness
