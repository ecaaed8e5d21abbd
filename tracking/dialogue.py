"""The dialogue model that simulation, real calls and live use share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tracking.ontology import NO, YES, Domain, Ontology

N_BEST = 10

# The acts that trackers know, under the names that the Dialog State Tracking Challenges gave them.
HELLO, REQUEST, CONFIRM, IMPLY, CANT_HELP = "welcomemsg", "request", "expl-conf", "impl-conf", "canthelp"
INFORM, DENY, AFFIRM, NEGATE = "inform", "deny", "affirm", "negate"


class Act(NamedTuple):
    """One thing that the system or the user says. An act about several slots becomes one of these for each."""

    name: str
    slot: str = ""
    value: str = ""


class Meaning(NamedTuple):
    """One guess at what the user meant."""

    acts: tuple[Act, ...]
    confidence: float


@dataclass(frozen=True)
class Turn:
    """All that a tracker may see of one exchange."""

    system: tuple[Act, ...]
    heard: Mapping[str, float]  # the recogniser's N-best list: texts and their confidences, best first
    meanings: tuple[Meaning, ...]
    posteriors: np.ndarray | None = field(default=None, compare=False)  # (steps, phones)
    # Only where sounds may be meant for nobody: the log-likelihood ratio of that, and the seconds since the last turn.
    other: float | None = None
    elapsed: float = 0

    @classmethod
    def of_word(
        cls, domain: Domain, prompt: Act, heard: Mapping[str, float], posteriors: np.ndarray | None = None
    ) -> Turn:
        """A turn in which the user answers with one of the domain's words."""
        meanings = []
        for word, confidence in heard.items():
            acts = [Act(INFORM, *pair) for pair in domain.pairs_of.get(word, ())]
            acts += [Act(AFFIRM)] * (word == YES) + [Act(NEGATE)] * (word == NO)
            meanings.append(Meaning(tuple(acts), confidence))
        return cls((prompt,), heard, tuple(meanings), posteriors)

    @cached_property
    def statements(self) -> list[Meaning]:
        """The meanings, with each yes and no also applied to whatever the system was confirming."""
        confirmed = [act[1:] for act in self.system if act.name in (CONFIRM, IMPLY)]
        return (
            [
                Meaning(
                    (*acts, *(Act(a.name, *p) for a in acts if a.name in (AFFIRM, NEGATE) for p in confirmed)), share
                )
                for acts, share in self.meanings
            ]
            if confirmed
            else list(self.meanings)
        )

    @cached_property
    def mass(self) -> dict[Act, float]:
        """The summed confidence of each of the user's acts in `statements`, in the order first heard."""
        summed: dict[Act, float] = {}
        for acts, confidence in self.statements:
            for act in dict.fromkeys(acts):
                summed[act] = summed.get(act, 0) + confidence
        return summed


class Example(NamedTuple):
    """How the recogniser heard a recording that it had not learnt from."""

    row: int  # in the cache, or -1
    heard: Mapping[str, float]
    posteriors: np.ndarray
    gap: float = 0  # by which the best sequence of any phones outscores the best of the words
    rejected: bool = False

    @classmethod
    def of(
        cls,
        row: int,
        words: tuple[str, ...],
        scores: np.ndarray,
        background: float,
        least: float,
        posteriors: np.ndarray,
    ) -> Example:
        """From the calibrated `scores` of `words`, and the `least` that the recogniser accepts."""
        best = float(scores.max())
        return cls(row, n_best(words, scores), posteriors, float(background) - best, bool(best <= least))


@dataclass(frozen=True)
class Context:
    """What a tracker knows before the first turn."""

    domain: Domain
    accuracy: tuple[float, ...] = ()  # this speaker's estimated accuracy for each of `domain.commands`
    examples: Mapping[str, tuple[Example, ...]] = field(default_factory=dict, compare=False)  # of each word
    whole: Ontology | None = None  # if `domain` has been narrowed to the values that one call mentions


class Source(NamedTuple):
    """Where a simulated turn's audio came from."""

    row: int  # in the cache
    word: str
    take: int


Truth = Mapping[str, frozenset[str]]  # for each slot the values that are right; with none, "none yet" is right


@dataclass(frozen=True)
class Dialogue:
    """A simulated user has one `goal` throughout. Real callers change theirs, so a call has `labels` for each turn."""

    context: Context
    turns: tuple[Turn, ...]
    goal: tuple[str, ...] = ()
    speaker: str = ""
    sources: tuple[Source, ...] = ()
    labels: tuple[Truth, ...] = ()

    @cached_property
    def truths(self) -> tuple[Truth, ...]:
        """What is right after each turn."""
        slots = self.context.domain.ontology.slots
        return self.labels or ({s: frozenset([v]) for s, v in zip(slots, self.goal, strict=False)},) * len(self.turns)

    @property
    def takes(self) -> set[tuple[str, int]]:
        return {(source.word, source.take) for source in self.sources}

    @property
    def replayed(self) -> int:
        """How many turns used a take that an earlier turn had used."""
        return len(self.sources) - len(self.takes)

    @property
    def fresh_turns(self) -> int:
        """How many turns came before the first that replayed a take."""
        takes = [source[1:] for source in self.sources]
        return next((number for number, take in enumerate(takes) if take in takes[:number]), len(takes))


def n_best(words: tuple[str, ...], scores: np.ndarray) -> dict[str, float]:
    """The best of `words` with their confidences, from calibrated log scores."""
    confidence = np.exp(scores.astype(float) - scores.max())
    confidence = (confidence / confidence.sum()).round(5)
    best = np.argsort(-confidence, kind="stable")[:N_BEST]
    return {words[index]: float(confidence[index]) for index in best if confidence[index] > 0}
