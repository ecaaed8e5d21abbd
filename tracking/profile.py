"""What the cache says of one speaker and one domain's words: all that a tracker knows before the first turn."""

from typing import NamedTuple

import numpy as np

from acoustics.cache import Cache
from tracking.dialogue import Context, Example
from tracking.ontology import Domain

PRIOR_TAKES = 1  # an accuracy estimate starts from the speaker's mean, which weighs as much as this many takes
MOST_EXAMPLES = 6  # of one word


class CachedRecogniser:
    """The cache as a recogniser of one domain's words."""

    def __init__(self, cache: Cache, domain: Domain, sharpness: float = 1) -> None:
        self.cache, self._words, self._sharpness = cache, domain.words, sharpness
        self.columns = [cache.lexicon.index[word] for word in domain.words]
        self._examples: dict[int, Example] = {}

    def example(self, row: int) -> Example:
        if row not in self._examples:
            cache = self.cache
            scores = cache.scores[row, self.columns], cache.background[row], cache.least_score[row]
            words, background, least = (self._sharpness * each for each in scores)
            self._examples[row] = Example.of(row, self._words, words, background, least, cache.posteriors(row))
        return self._examples[row]


class Evidence(NamedTuple):
    """What one take says of a word."""

    right: float  # the share of its rows that were recognised
    example: Example


Profile = dict[str, list[Evidence]]  # for each word, from each of its takes


def speaker_profile(cache: Cache, domain: Domain, speaker: str, split: str = "train") -> Profile:
    recogniser, number = CachedRecogniser(cache, domain), cache.speakers.index(speaker)

    def evidence(rows: list[int]) -> Evidence:
        right = cache.recognised(rows, recogniser.columns) == cache.word[rows]
        as_spoken = rows[np.abs(cache.rate[rows] - 1).argmin()]
        return Evidence(right.mean(), recogniser.example(as_spoken))

    return {word: list(map(evidence, cache.takes(number, cache.lexicon.index[word], split))) for word in domain.words}


def context_of(domain: Domain, profile: Profile) -> Context:
    correct = np.array([sum(take.right for take in profile[word]) for word in domain.commands])
    total = np.array([len(profile[word]) for word in domain.commands])
    mean = (correct.sum() + 0.5) / (total.sum() + 1)
    accuracy = ((correct + PRIOR_TAKES * mean) / (total + PRIOR_TAKES)).round(4)
    examples = {word: tuple(take.example for take in own[-MOST_EXAMPLES:]) for word, own in profile.items()}
    return Context(domain, tuple(accuracy.tolist()), examples)
