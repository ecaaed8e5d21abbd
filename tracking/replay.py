"""The cache as a recogniser that listens for one domain's words."""

from acoustics.cache import Cache
from tracking.dialogue import Example, n_best
from tracking.ontology import Domain


class Replay:
    def __init__(self, cache: Cache, domain: Domain) -> None:
        self.cache, self._words = cache, domain.words
        self._columns = [cache.lexicon.index[word] for word in domain.words]
        self._examples: dict[int, Example] = {}

    def example(self, row: int) -> Example:
        if row not in self._examples:
            heard = n_best(self._words, self.cache.scores[row, self._columns])
            self._examples[row] = Example(row, heard, self.cache.posteriors(row))
        return self._examples[row]
