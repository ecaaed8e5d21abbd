"""The recogniser's side of a simulated user: real outputs from the cache, sampled without leaks."""

import numpy as np

from acoustics.cache import Cache
from tracking.dialogue import Context, Prompt, Source, Turn, n_best
from tracking.ontology import NO, YES, Domain

# An accuracy estimate starts from the speaker's mean, which weighs as much as this many takes.
PRIOR_TAKES = 1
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


class Voice:
    """One speaker's takes of one domain's words, on one side of the split.

    Test dialogues sample test takes, and their accuracy estimates come from all training takes. A training
    dialogue first sets aside half of the training takes of *every* word for its estimates, and samples the
    rest. Leaving out only the takes that it went on to sample would mark the goal's words in the estimates.
    With `oracle`, the estimates come from the very takes that are sampled.
    """

    def __init__(self, cache: Cache, domain: Domain, speaker: str, split: str, *, oracle: bool = False) -> None:
        self.cache, self.domain, self.speaker = cache, domain, speaker
        self._split, self._oracle = split, oracle
        index = cache.lexicon.index
        self._columns = [index[word] for word in domain.words]
        who = cache.speakers.index(speaker)
        self._takes = {word: cache.takes(who, index[word], split) for word in domain.words}
        right = cache.recognised(self._columns) == cache.word
        source = split if oracle else "train"
        self._right = [[right[take].mean() for take in cache.takes(who, index[w], source)] for w in domain.commands]
        self._heard: dict[int, dict[str, float]] = {}

    def begin(self, rng: np.random.Generator) -> "Conversation":
        pools = dict(self._takes)
        evidence = self._right
        if self._split == "train" and not self._oracle:
            evidence = []
            for word, right in zip(self.domain.commands, self._right, strict=True):
                order = rng.permutation(len(right)).tolist()
                evidence.append([right[i] for i in order[: len(order) // 2]])
                pools[word] = [pools[word][i] for i in order[len(order) // 2 :]]
        correct, total = np.array([(sum(right), len(right)) for right in evidence]).T
        mean = (correct.sum() + 0.5) / (total.sum() + 1)
        accuracy = ((correct + PRIOR_TAKES * mean) / (total + PRIOR_TAKES)).round(4)
        return Conversation(self, Context(self.domain, tuple(accuracy.tolist())), pools, rng)

    def turn(self, prompt: Prompt, row: int) -> Turn:
        if row not in self._heard:
            self._heard[row] = n_best(self.domain.words, self.cache.scores[row, self._columns])
        return Turn(prompt, self._heard[row], self.cache.posteriors(row))


class Conversation:
    """A voice within one dialogue. It repeats no take while another of its pool remains."""

    def __init__(self, voice: Voice, context: Context, pools: dict[str, list[Take]], rng: np.random.Generator):
        self.context = context
        self._voice, self._pools, self._rng = voice, pools, rng
        self._unused: dict[str, list[Take]] = {}

    def say(self, word: str, prompt: Prompt) -> tuple[Turn, Source]:
        unused = self._unused[word] = self._unused.get(word) or list(self._pools[word])
        take = unused.pop(self._rng.integers(len(unused)))
        row = take[self._rng.integers(len(take))]
        return self._voice.turn(prompt, row), Source(row, word, int(self._voice.cache.take[row]))
