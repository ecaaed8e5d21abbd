"""DSTC2 and DSTC3 (Henderson, Thomson and Williams 2014): restaurant and tourist calls, with a goal for every turn."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np

from phonetrack.errors import InputError, unknown_name
from tracking.beliefs import Belief
from tracking.calls.challenge import (
    Call,
    Challenge,
    Figure,
    JointEntry,
    Lists,
    Output,
    Record,
    Share,
    WrittenAct,
    decoded,
    distinct,
    require_matching,
)
from tracking.dialogue import CONFIRM, IMPLY, REQUEST, Act, Context, Dialogue, Meaning, Truth, Turn
from tracking.ontology import DONT_CARE, Domain, Ontology


class _Input(Record):
    live: Lists


class _LogTurn(Record):
    output: Output
    input: _Input
    turn_index: int | None = None


class _Log(Record):
    session_id: str
    turns: Annotated[list[_LogTurn], msgspec.Meta(min_length=1)]


class _LabelTurn(Record):
    goal_labels: dict[str, str]
    turn_index: int | None = None


class _Labels(Record):
    turns: list[_LabelTurn]
    session_id: str | None = None


class _TrackedTurn(Record):
    goal_labels: dict[str, dict[str, Share]]
    goal_labels_joint: list[JointEntry] | None = None


class _OntologyFile(Record):
    informable: Annotated[dict[str, list[str]], msgspec.Meta(min_length=1)]


class Dstc2(Challenge):
    log_name, label_name, none_wins_ties = "log.json", "label.json", False
    metrics: ClassVar = {"accuracy": "acc", "l2": "l2", "average": "avgp", "mrr": "mrr"}

    @classmethod
    def beside(cls, listing: Path) -> Dstc2:
        """With the ontology in the folder of a list file. Of several, dstc3_test.flist takes ontology_dstc3.json."""
        found = sorted(listing.parent.glob("ontology*.json"))
        found = [path for path in found if path.stem == f"ontology_{listing.stem.partition('_')[0]}"] or found
        if len(found) != 1:
            raise InputError(f"{listing} needs one ontology*.json beside it, and there are {len(found)}.")
        values = decoded(found[0], _OntologyFile).informable
        listed = tuple((*own, DONT_CARE) for own in values.values())
        return cls(listing.stem, Context(Domain(Ontology(tuple(values), listed=listed))))

    def read_call(self, folder: Path, *, labelled: bool) -> Call:
        log = decoded(folder / self.log_name, _Log)
        turns, counted = tuple(map(_turn, log.turns)), [frozenset[str]()]
        for turn in turns:
            acts = [
                *(a for a in turn.system if a.name in (CONFIRM, IMPLY)),
                *(a for m in turn.meanings for a in m.acts),
            ]
            counted.append(counted[-1] | {act.slot for act in acts if act.value}.intersection(self.slots))
        truths: tuple[Truth, ...] = ()
        if labelled:
            labels = decoded(path := folder / self.label_name, _Labels)
            require_matching(log, labels, path)
            truths = tuple(self._truth(each.goal_labels, path, number) for number, each in enumerate(labels.turns))
        return Call(log.session_id, [Dialogue(self.context, turns, labels=truths)], {2: counted[1:]})

    def _truth(self, goal: dict[str, str], path: Path, turn: int) -> Truth:
        known = self.context.domain.ontology
        for slot, value in goal.items():
            if (slot, value) not in known.pairs:
                fault = (
                    unknown_name("value", value, known.values[slot])
                    if slot in self.slots
                    else unknown_name("slot", slot, self.slots)
                )
                raise InputError(f"{path}, turn {turn}: {fault}")
        return {slot: frozenset([value]) for slot, value in goal.items()}

    def written(self, belief: Belief) -> dict[str, Any]:
        turn: dict[str, Any] = {"goal-labels": {slot: own for slot, own in belief.slots.items() if own}}
        if belief.joint is not None:
            turn["goal-labels-joint"] = [
                {"slots": {slot: value for slot, value in zip(self.slots, goal, strict=True) if value}, "score": share}
                for goal, share in belief.joint.items()
            ]
        return turn | {"method-label": {}, "requested-slots": {}}

    def belief(self, written: Any) -> Belief:
        turn = msgspec.convert(written, _TrackedTurn)
        entries = turn.goal_labels_joint
        for slot in set(turn.goal_labels).union(*(each.slots for each in entries or ())).difference(self.slots):
            raise ValueError(f"'{slot}' is no slot of the ontology")
        joint = [(tuple(str(each.slots.get(slot, "")) for slot in self.slots), each.score) for each in entries or ()]
        slots = {slot: turn.goal_labels.get(slot, {}) for slot in self.slots}
        return Belief(slots, None if entries is None else distinct(joint))

    def cuts(self, scores: np.ndarray) -> np.ndarray:
        """Just after the first of each run of equal scores, and at the end."""
        return np.union1d(np.flatnonzero(np.diff(scores, prepend=np.inf)) + 1, [len(scores)])

    def csv(self, figures: Sequence[Figure]) -> str:
        lines = [
            f"goal.{it.component}, {self.metrics.get(it.metric, it.metric)}, {it.schedule}, a, {it.turns}, "
            + ("-" if it.value is None else f"{it.value:.7f}")
            for it in figures
            if it.metric in self.metrics or it.metric.startswith("roc.")
        ]
        return "\n".join(["state_component, stat, schedule, label_scheme, N, result", *lines, ""])


def _turn(turn: _LogTurn) -> Turn:
    system, live = _acts(turn.output.dialog_acts), turn.input.live
    requested = next((act.slot for act in reversed(system) if act.name == REQUEST), "this")
    meanings = tuple([Meaning(_acts(each.slu_hyp, requested), each.score) for each in live.slu_hyps])
    heard: dict[str, float] = {}
    for each in live.asr_hyps:  # their scores are log probabilities
        heard[each.asr_hyp] = heard.get(each.asr_hyp, 0) + math.exp(min(each.score or 0, 0))
    return Turn(system, heard, meanings)


def _acts(written: list[WrittenAct], this: str = "this") -> tuple[Act, ...]:
    """The slot "this", as in "I don't care", means the one that the system requested."""
    acts = []
    for each in written:
        if not each.slots:
            acts.append(Act(each.act))
        for slot, value in each.slots:
            acts.append(
                Act(each.act, str(value))
                if slot == "slot"
                else Act(each.act, this if slot == "this" else slot, str(value))
            )
    return tuple(acts)
