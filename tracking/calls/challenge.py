"""Calls as we hold them, and what differs between the challenges."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from phonetrack.errors import InputError
from phonetrack.text import read_text
from tracking.beliefs import Belief
from tracking.dialogue import Context, Dialogue

LONGEST_LIST = 1000
Share = Annotated[float, msgspec.Meta(ge=-1e-9, le=1e6)]  # a sum over 1 is scaled down


class Call(NamedTuple):
    id: str
    stretches: list[Dialogue]  # a restart begins a new one
    counted: dict[int, list[frozenset[str]]]  # for each schedule after the first, the slots that count in each turn

    @property
    def turns(self) -> int:
        return sum(len(each.turns) for each in self.stretches)


class Figure(NamedTuple):
    component: str  # a slot, "joint", "joint_independent" or "all"
    schedule: int
    metric: str
    turns: int
    value: float | None


@dataclass(frozen=True)
class Challenge(ABC):
    """One challenge's files and rules, for the data set `name`."""

    name: str
    context: Context
    log_name: ClassVar[str]
    label_name: ClassVar[str]
    none_wins_ties: ClassVar[bool]
    metrics: ClassVar[dict[str, str]]  # ours, and what the challenge calls them

    @property
    def slots(self) -> tuple[str, ...]:
        return self.context.domain.ontology.slots

    @abstractmethod
    def read_call(self, folder: Path, *, labelled: bool) -> Call: ...

    @abstractmethod
    def written(self, belief: Belief) -> dict[str, Any]:
        """One turn of a tracker's output."""

    @abstractmethod
    def belief(self, written: Any) -> Belief:
        """The reverse of `written`. Raises ValueError for what the challenge does not allow."""

    @abstractmethod
    def cuts(self, scores: np.ndarray) -> np.ndarray:
        """How many of some descending `scores` the points of a ROC curve accept."""

    @abstractmethod
    def csv(self, figures: Sequence[Figure]) -> str: ...


class Record(msgspec.Struct, rename="kebab", gc=False):
    """Part of a challenge's JSON file. Fields that we do not name are skipped."""


class WrittenAct(Record):
    act: str
    slots: list[tuple[str, str | int | None]]


class SluHypothesis(Record):
    slu_hyp: list[WrittenAct]
    score: Share


class AsrHypothesis(Record):
    asr_hyp: str
    score: float | None = None


class Lists(Record):
    slu_hyps: Annotated[list[SluHypothesis], msgspec.Meta(max_length=LONGEST_LIST)]
    asr_hyps: Annotated[list[AsrHypothesis], msgspec.Meta(max_length=LONGEST_LIST)] = []


class Output(Record):
    dialog_acts: list[WrittenAct] = []


class JointEntry(Record):
    slots: dict[str, str | int]
    score: Share


def decoded[T](path: Path, form: type[T]) -> T:
    try:
        return msgspec.json.decode(read_text(path), type=form)
    except msgspec.MsgspecError as error:
        raise InputError(f"{path}: {error}.") from None


def require_matching(log: Any, labels: Any, path: Path) -> None:
    """Refuse the labels at `path` unless they are of this log."""
    if labels.session_id not in (None, log.session_id):
        raise InputError(f"{path} labels the call {labels.session_id}, but the log beside it is of {log.session_id}.")
    if len(labels.turns) != len(log.turns):
        raise InputError(
            f"{path} has {len(labels.turns)} turns and the log beside it {len(log.turns)}, "
            f"so turn {min(len(labels.turns), len(log.turns))} has no partner."
        )
    for number, (ours, theirs) in enumerate(zip(log.turns, labels.turns, strict=True)):
        if None not in (ours.turn_index, theirs.turn_index) and ours.turn_index != theirs.turn_index:
            raise InputError(
                f"{path}, turn {number}: its turn-index is {theirs.turn_index}, and the log's {ours.turn_index}."
            )


def distinct[T](entries: Sequence[tuple[T, float]]) -> dict[T, float]:
    if len(found := dict(entries)) < len(entries):
        raise ValueError("a hypothesis is listed twice")
    return found
