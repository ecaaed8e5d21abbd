"""The dialogue model that simulation, training and live use share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from tracking.ontology import Domain

N_BEST = 10


class Kind(StrEnum):
    HELLO = "hello"
    REQUEST = "request"
    CONFIRM = "confirm"


class Prompt(NamedTuple):
    """What the system says before the user speaks."""

    kind: Kind
    slot: str | None = None
    value: str | None = None


@dataclass(frozen=True, slots=True)
class Turn:
    """All that a tracker may see of one exchange."""

    prompt: Prompt
    heard: Mapping[str, float]  # the N-best list: words and their confidences, best first
    posteriors: np.ndarray | None = field(default=None, compare=False)  # (steps, phones)


@dataclass(frozen=True)
class Context:
    """What a tracker knows before the first turn."""

    domain: Domain
    accuracy: tuple[float, ...] = ()  # this speaker's estimated accuracy for each of `domain.commands`


class Source(NamedTuple):
    """Where a simulated turn's audio came from."""

    row: int  # in the cache
    word: str
    take: int


@dataclass(frozen=True)
class Dialogue:
    context: Context
    turns: tuple[Turn, ...]
    goal: tuple[str, ...]
    speaker: str
    sources: tuple[Source, ...] = ()

    @property
    def takes(self) -> set[tuple[str, int]]:
        return {(source.word, source.take) for source in self.sources}

    @property
    def replayed(self) -> int:
        """How many turns used a take that an earlier turn had used."""
        return len(self.sources) - len(self.takes)


def n_best(words: tuple[str, ...], scores: np.ndarray) -> dict[str, float]:
    """The best of `words` with their confidences, from calibrated log scores."""
    confidence = np.exp(scores.astype(float) - scores.max())
    confidence = (confidence / confidence.sum()).round(5)
    best = np.argsort(-confidence, kind="stable")[:N_BEST]
    return {words[index]: float(confidence[index]) for index in best if confidence[index] > 0}
