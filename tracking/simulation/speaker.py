"""The recogniser's side of a simulated user: real outputs from the cache, sampled without leaks."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from acoustics.cache import Cache
from tracking.addressee import Addressee
from tracking.dialogue import Context, Source
from tracking.ontology import NO, YES, Domain
from tracking.profile import CachedRecogniser, context_of, speaker_profile

REPEATED_SHARE = 0.98

Take = list[int]  # its rows in the cache


def shared_words(cache: Cache, speakers: list[str]) -> list[str]:
    """The words of which each of `speakers` has both training and test takes.

    If nearly all have two training takes, the rest are left out: in UASpeech that leaves the 155 repeated words.
    """
    indices = [cache.speakers.index(speaker) for speaker in speakers]
    counts = {
        word: [len(cache.takes(speaker, number, "train")) for speaker in indices]
        for number, word in enumerate(cache.lexicon.words)
        if all(cache.takes(speaker, number, split) for speaker in indices for split in ("train", "test"))
    }
    repeated = [word for word, own in counts.items() if max(own) > 1]
    return repeated if len(repeated) > REPEATED_SHARE * len(counts) and {YES, NO} <= set(repeated) else list(counts)


class RecordedSpeaker:
    """One speaker's takes of one domain's words, on one side of the split.

    Test dialogues sample test takes, and their estimates and examples come from all training takes. A training
    dialogue first sets aside half of the training takes of *every* word for those, and samples the rest.
    Leaving out only the takes that it went on to sample would mark the goal's words in the estimates.
    With `oracle`, the estimates come from the very takes that are sampled.
    """

    def __init__(
        self, cache: Cache, domain: Domain, speaker: str, split: str, *, oracle: bool = False, sharpness: float = 1
    ) -> None:
        self.cache, self.domain, self.name = cache, domain, speaker
        self._split, self._oracle, self.recogniser = split, oracle, CachedRecogniser(cache, domain, sharpness)
        number = cache.speakers.index(speaker)
        self._takes = {word: cache.takes(number, cache.lexicon.index[word], split) for word in domain.words}
        self._profile = speaker_profile(cache, domain, speaker, split if oracle else "train")
        context = context_of(domain, self._profile)
        self.context = replace(context, examples={}) if oracle else context  # from all that there is
        self._other: dict[int, float] = {}

    @cached_property
    def other_words(self) -> list[int]:
        """The rows, as spoken and on this side of the split, of the speaker's words that are not in the domain."""
        cache = self.cache
        own = (cache.speaker == cache.speakers.index(self.name)) & (cache.split == self._split) & (cache.rate == 1)
        return np.flatnonzero(own & ~np.isin(cache.word, self.recogniser.columns)).tolist()

    def other(self, row: int) -> float:
        """The log-likelihood ratio that a row was not meant for the system. A cache holds nothing of the voice."""
        if row not in self._other:
            self._other[row] = self._addressee.other(self.recogniser.example(row))
        return self._other[row]

    @cached_property
    def _addressee(self) -> Addressee:
        return Addressee(self.context)

    def begin(self, rng: np.random.Generator) -> TakeSampler:
        """For one dialogue."""
        if self._split != "train" or self._oracle:
            return TakeSampler(self.cache, self.context, self._takes, rng)
        pools, set_aside = {}, {}
        for word, takes in self._takes.items():
            order = rng.permutation(len(takes)).tolist()
            set_aside[word] = [self._profile[word][i] for i in order[: len(order) // 2]]
            pools[word] = [takes[i] for i in order[len(order) // 2 :]]
        return TakeSampler(self.cache, context_of(self.domain, set_aside), pools, rng)


class TakeSampler:
    """Draws the recordings of one dialogue. It repeats no take while another of its pool remains."""

    def __init__(self, cache: Cache, context: Context, pools: dict[str, list[Take]], rng: np.random.Generator):
        self.context = context
        self._cache, self._pools, self._rng = cache, pools, rng
        self._unused: dict[str, list[Take]] = {}

    def draw(self, word: str) -> Source:
        unused = self._unused[word] = self._unused.get(word) or list(self._pools[word])
        take = unused.pop(self._rng.integers(len(unused)))
        row = take[self._rng.integers(len(take))]
        return Source(row, word, int(self._cache.take[row]))
