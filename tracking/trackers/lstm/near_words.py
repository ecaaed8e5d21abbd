"""Inputs of the value filters for real calls, by which they follow values that were not recognised exactly."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from torch import Tensor, nn

from tracking.dialogue import Context, Turn
from tracking.ontology import DONT_CARE, Ontology
from tracking.trackers.features import Feature, Inventory

SMALL_SLOT = 7  # values
CUES, HASHES, SMALL = 16, 65521, 0.3
NOTICED = 0.6  # the likeness from which a value is filtered
FLATTENING = 0.2  # a recogniser is far too sure of its best sentence, so confidences are raised to this power


def _pieces(text: str) -> set[str]:
    """The pairs of letters in a text, and its beginning."""
    letters = f"<{text.replace(' ', '')}"
    return {*map("".join, pairwise(letters)), letters[:3], letters[:4]}


class _Likeness:
    """Dice's coefficient between the letters of any words and of each value, or of one word of that value."""

    def __init__(self, ontology: Ontology) -> None:
        self.pairs = {pair: place for place, pair in enumerate(each for each in ontology.pairs if each[1] != DONT_CARE)}
        forms = [
            (_pieces(form), 1 if form == value.lower() else 0.8, place)
            for (_, value), place in self.pairs.items()
            for form in dict.fromkeys([value.lower(), *value.lower().split()])
        ]
        self._index = {piece: row for row, piece in enumerate(sorted({it for own, *_ in forms for it in own}))}
        self._has = np.zeros((len(self._index), len(forms)), np.float32)
        for column, (pieces, *_) in enumerate(forms):
            self._has[[self._index[piece] for piece in pieces], column] = 1
        self._sizes, self._weights = self._has.sum(axis=0), np.array([weight for _, weight, _ in forms], np.float32)
        self._starts = np.unique([place for *_, place in forms], return_index=True)[1]
        self._of_words, self.of_sentence = lru_cache(2**16)(self._words), lru_cache(2**16)(self._sentence)

    def _words(self, text: str) -> np.ndarray:
        pieces = _pieces(text)
        shared = self._has[[self._index[piece] for piece in pieces if piece in self._index]].sum(axis=0)
        return np.maximum.reduceat(2 * shared / (self._sizes + len(pieces)) * self._weights, self._starts)

    def _sentence(self, text: str) -> np.ndarray:
        """For each of `pairs`, its best likeness to one word or two."""
        words = text.lower().split()
        if not (words and self.pairs):
            return np.zeros(len(self.pairs), np.float32)
        return np.max([self._of_words(each) for each in (*words, *map(" ".join, pairwise(words)))], axis=0)


_likeness = lru_cache(maxsize=8)(_Likeness)


class NearWords(Feature):
    """Words that are spelt nearly as a value is, such as "asian" or "moderator"."""

    name = "NearWords"
    needs_commands = False
    width = 6

    def noticed(self, context: Context, turn: Turn) -> Iterable[tuple[str, str]]:
        likeness = _likeness(context.domain.ontology)
        if not turn.heard:
            return []
        best = np.max([likeness.of_sentence(text) for text in turn.heard], axis=0)
        return [pair for pair, own in zip(likeness.pairs, best.tolist(), strict=True) if own >= NOTICED]

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        likeness, ontology = _likeness(context.whole or context.domain.ontology), context.domain.ontology
        known = [pair for pair in ontology.pairs if pair in likeness.pairs]
        places, columns = [ontology.pairs[pair] for pair in known], [likeness.pairs[pair] for pair in known]
        out = np.zeros((len(turns), len(ontology.pairs), self.width), np.float32)
        for row, turn in zip(out, turns, strict=True):
            if turn.heard:
                weights = _flattened(turn)
                near = np.array([likeness.of_sentence(text)[columns] for text in turn.heard])
                exact, close = near > 0.99, (near - 0.4).clip(0) / 0.6
                row[places, :5] = np.c_[
                    weights @ exact, exact.any(axis=0), weights @ close, close.max(axis=0), close[0]
                ]
                row[:, 5] = weights.max()
        return out


class ValueWords(Feature):
    """The words of a turn, weighed anew for each value, so that "budget" can come to mean cheap.

    Every value of a small slot is filtered, since it may be meant without ever being recognised.
    """

    name = "ValueWords"
    needs_commands = False
    width = 4

    def __init__(self, inventory: Inventory) -> None:
        super().__init__(inventory)
        self.embedding = nn.EmbeddingBag(HASHES, self.width, mode="sum", padding_idx=0)
        nn.init.zeros_(self.embedding.weight)

    def noticed(self, context: Context, turn: Turn) -> Iterable[tuple[str, str]]:
        values = context.domain.ontology.values
        return [(slot, value) for slot, own in values.items() if len(own) <= SMALL_SLOT for value in own]

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        """For each value, the hashes of its cues and then their weights."""
        values = np.array([zlib.crc32(f"{slot}={value}".encode()) for slot, value in context.domain.ontology.pairs])
        out = np.zeros((len(turns), len(values), 2, CUES), np.float32)
        for row, turn in zip(out, turns, strict=True):
            words = Counter[str]()
            for text, weight in zip(turn.heard, _flattened(turn), strict=True):
                words.update(dict.fromkeys(text.lower().split(), weight))
            for place, (word, weight) in enumerate(words.most_common(CUES)):
                row[:, 0, place], row[:, 1, place] = 1 + (values ^ zlib.crc32(word.encode())) % (HASHES - 1), weight
        return out

    def forward(self, extracted: Tensor) -> Tensor:
        hashes, weights = extracted.flatten(0, 1).unbind(dim=1)
        return self.embedding(hashes.long(), per_sample_weights=SMALL * weights).unflatten(0, extracted.shape[:2])


def _flattened(turn: Turn) -> np.ndarray:
    weights = (np.array(list(turn.heard.values())) + 1e-12) ** FLATTENING
    return weights / weights.sum()
