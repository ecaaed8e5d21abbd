"""The recogniser's side of a simulated user: real outputs from the cache, sampled without leaks."""

from typing import NamedTuple

import numpy as np

from acoustics.cache import Cache
from tracking.dialogue import Act, Context, Example, Source, Turn
from tracking.ontology import NO, YES, Domain
from tracking.replay import Replay

# An accuracy estimate starts from the speaker's mean, which weighs as much as this many takes.
PRIOR_TAKES = 1
REPEATED_SHARE = 0.98
MOST_EXAMPLES = 6  # of one word

Take = list[int]  # its rows in the cache


class Evidence(NamedTuple):
    """What one take says of a word."""

    right: float  # the share of its rows that were recognised
    example: Example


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


class Voice:
    """One speaker's takes of one domain's words, on one side of the split.

    Test dialogues sample test takes, and their estimates and examples come from all training takes. A training
    dialogue first sets aside half of the training takes of *every* word for those, and samples the rest.
    Leaving out only the takes that it went on to sample would mark the goal's words in the estimates.
    With `oracle`, the estimates come from the very takes that are sampled.
    """

    def __init__(self, cache: Cache, domain: Domain, speaker: str, split: str, *, oracle: bool = False) -> None:
        self.cache, self.domain, self.speaker = cache, domain, speaker
        self._split, self._oracle, self._recogniser = split, oracle, Replay(cache, domain)
        index, who = cache.lexicon.index, cache.speakers.index(speaker)
        self._takes = {word: cache.takes(who, index[word], split) for word in domain.words}
        columns = [index[word] for word in domain.words]

        def evidence(take: Take) -> Evidence:
            right = cache.recognised(take, columns) == cache.word[take]
            return Evidence(right.mean(), self._recogniser.example(take[np.abs(cache.rate[take] - 1).argmin()]))

        source = split if oracle else "train"
        self._evidence = {word: list(map(evidence, cache.takes(who, index[word], source))) for word in domain.words}
        self.context = self._context(self._evidence)  # from all that there is

    def begin(self, rng: np.random.Generator) -> Conversation:
        if self._split != "train" or self._oracle:
            return Conversation(self, self.context, self._takes, rng)
        pools, evidence = {}, {}
        for word, takes in self._takes.items():
            order = rng.permutation(len(takes)).tolist()
            evidence[word] = [self._evidence[word][i] for i in order[: len(order) // 2]]
            pools[word] = [takes[i] for i in order[len(order) // 2 :]]
        return Conversation(self, self._context(evidence), pools, rng)

    def turn(self, prompt: Act, row: int) -> Turn:
        return Turn.of_word(self.domain, prompt, *self._recogniser.example(row)[1:])

    def _context(self, evidence: dict[str, list[Evidence]]) -> Context:
        counts = [(sum(take.right for take in evidence[word]), len(evidence[word])) for word in self.domain.commands]
        correct, total = np.array(counts).T
        mean = (correct.sum() + 0.5) / (total.sum() + 1)
        accuracy = ((correct + PRIOR_TAKES * mean) / (total + PRIOR_TAKES)).round(4)
        examples = {word: tuple(take.example for take in own[-MOST_EXAMPLES:]) for word, own in evidence.items()}
        return Context(self.domain, tuple(accuracy.tolist()), {} if self._oracle else examples)


class Conversation:
    """A voice within one dialogue. It repeats no take while another of its pool remains."""

    def __init__(self, voice: Voice, context: Context, pools: dict[str, list[Take]], rng: np.random.Generator):
        self.context = context
        self._voice, self._pools, self._rng = voice, pools, rng
        self._unused: dict[str, list[Take]] = {}

    def say(self, word: str, prompt: Act) -> tuple[Turn, Source]:
        unused = self._unused[word] = self._unused.get(word) or list(self._pools[word])
        take = unused.pop(self._rng.integers(len(unused)))
        row = take[self._rng.integers(len(take))]
        return self._voice.turn(prompt, row), Source(row, word, int(self._voice.cache.take[row]))
