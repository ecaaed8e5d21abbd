"""Trackers that need no training."""

import math
from collections import defaultdict
from pathlib import Path
from typing import ClassVar, Self

from phonetrack.outputs import new_folder
from phonetrack.storage import Format
from tracking.beliefs import Belief
from tracking.dialogue import AFFIRM, CANT_HELP, CONFIRM, DENY, IMPLY, INFORM, NEGATE, Act, Context, Turn
from tracking.trackers.interface import DESCRIPTION, Session, Tracker

FORMAT = Format("rule-tracker", 1)


class Rule(Tracker):
    """Saving one only notes its name, so that it can be a member of a combination."""

    needs_training = False
    name: ClassVar[str]

    def save(self, folder: Path) -> None:
        with new_folder(folder) as draft:
            FORMAT.write_json(draft / DESCRIPTION, {"rule": self.name})

    @classmethod
    def load(cls, folder: Path) -> Self:
        FORMAT.read_json(folder / DESCRIPTION)
        return cls()


def _normalised(slots: dict[str, dict[str, float]]) -> Belief:
    """A copy, scaled down wherever a slot sums to more than 1."""
    totals = {slot: max(sum(own.values()), 1) for slot, own in slots.items()}
    return Belief({slot: {value: p / totals[slot] for value, p in own.items()} for slot, own in slots.items()})


def _informed(turn: Turn) -> dict[str, dict[str, float]]:
    """Each value's confidence in this turn. A meaning gives a slot one value, and yes to a question counts too."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    asked = [act for act in turn.system if act.name == CONFIRM]
    for acts, confidence in turn.meanings:
        stated = [each for act in acts for each in (asked if act.name == AFFIRM else [act] * (act.name == INFORM))]
        for slot, value in {act.slot: act.value for act in stated}.items():
            found[slot][value] = found[slot].get(value, 0) + confidence
    return found


class WangLemon(Rule):
    """The rules of Wang and Lemon (2013): Casanueva et al.'s Baseline, which also collects their dialogues.

    A value's belief is the chance that at least one statement of it was heard right and no denial since.
    """

    name = "wang-lemon"

    def start(self, context: Context) -> Session:
        slots: dict[str, dict[str, float]] = {slot: {} for slot in context.domain.ontology.slots}

        def update(turn: Turn) -> Belief:
            stated: dict[tuple[str, str], float] = defaultdict(float)
            denied: dict[tuple[str, str], float] = defaultdict(float)
            for (name, slot, value), confidence in turn.mass.items():
                if slot in slots and name in (INFORM, AFFIRM, DENY, NEGATE):
                    (stated if name in (INFORM, AFFIRM) else denied)[slot, value] += confidence
            for name, slot, value in turn.system:
                if name == IMPLY and slot in slots and all(slot != other for other, _ in (*stated, *denied)):
                    slots[slot][value] = 1
            for (slot, value), confidence in stated.items():
                slots[slot][value] = 1 - (1 - slots[slot].get(value, 0)) * (1 - min(confidence, 1))
            for (slot, value), confidence in denied.items():
                if value in slots[slot]:
                    slots[slot][value] *= 1 - min(confidence, 1)
            belief = _normalised(slots)
            if len(impossible := [act for act in turn.system if act.name == CANT_HELP]) == 1:
                slots.get(impossible[0].slot, {}).pop(impossible[0].value, None)
            return belief

        return update


class Focus(Rule):
    """DSTC2's better baseline: new evidence takes its share of the belief from the old."""

    name = "focus"

    def start(self, context: Context) -> Session:
        slots: dict[str, dict[str, float]] = {slot: {} for slot in context.domain.ontology.slots}

        def update(turn: Turn) -> Belief:
            for slot, heard in _informed(turn).items():
                if slot in slots:
                    kept = max(1 - sum(heard.values()), 0)
                    # The challenge's program updates a slot twice once it has values, and its figures rest on that.
                    for _ in range(1 + bool(slots[slot])):
                        own = slots[slot]
                        slots[slot] = {value: kept * own.get(value, 0) + heard.get(value, 0) for value in own | heard}
            return _normalised(slots)

        return update


class Top(Rule):
    """DSTC2's plain baseline: each slot keeps the value that had the highest confidence in any one turn."""

    name = "top"

    def start(self, context: Context) -> Session:
        ontology = context.domain.ontology
        best = dict.fromkeys(ontology.slots, ("", 0.0))

        def update(turn: Turn) -> Belief:
            for slot, value, confidence in self.candidates(turn):
                if slot in best and self.replaces(confidence, best[slot]):
                    best[slot] = value, confidence
            slots = {slot: {value: confidence} if value else {} for slot, (value, confidence) in best.items()}
            return Belief(slots, None if ontology.goals else self.joint(list(best.values())))

        return update

    def candidates(self, turn: Turn) -> list[tuple[str, str, float]]:
        return [(slot, value, min(p, 1)) for slot, own in _informed(turn).items() for value, p in own.items()]

    def replaces(self, confidence: float, held: tuple[str, float]) -> bool:
        return confidence >= held[1]

    def joint(self, best: list[tuple[str, float]]) -> dict[tuple[str, ...], float]:
        sure = [confidence for _, confidence in best if confidence >= 0.5]
        goal = tuple(value if confidence >= 0.5 else "" for value, confidence in best)
        return {goal: math.prod(sure) ** (1 / len(sure))} if sure else {}


class FirstTop(Top):
    """DSTC1's form of `Top`, which reads only the first meaning listed."""

    name = "top-dstc1"

    def candidates(self, turn: Turn) -> list[tuple[str, str, float]]:
        first: list[tuple[Act, float]] = [(act, p) for acts, p in turn.meanings[:1] for act in acts]
        return [(act.slot, act.value, min(confidence, 1)) for act, confidence in first if act.value]

    def replaces(self, confidence: float, held: tuple[str, float]) -> bool:
        return not held[0] or confidence > held[1]

    def joint(self, best: list[tuple[str, float]]) -> dict[tuple[str, ...], float]:
        held = [confidence for value, confidence in best if value]
        return {tuple(value for value, _ in best): sum(held) / len(held)} if held else {}
