"""The generative tracker of Williams (2010), with Lee and Eskenazi's implicit confirmation and smoothed prior.

Each slot's values are parted into some single values and the rest. The rest is the parent of the others: a value
that is heard is split from it, and the weakest go back into it when there are too many.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from phonetrack.outputs import new_folder
from phonetrack.storage import Format
from tracking.beliefs import Belief
from tracking.dialogue import AFFIRM, CONFIRM, IMPLY, INFORM, NEGATE, Act, Context, Dialogue, Turn
from tracking.trackers.interface import DESCRIPTION, Session, Tracker, TrainingJob
from tracking.trackers.prior import Prior, wanted
from tracking.trackers.settings import PartitionSettings

FORMAT = Format("partition-tracker", 1)
INFORMING, ANSWERING = 0.4, 0.4  # the chances that a user names a slot's value, and says yes or no when asked to
# A caller may want no value at all. That goal, which never leaves the rest, has this much of the prior.
UNNAMED = 0.9
SILENT = Act("")


@dataclass(frozen=True)
class UserModel:
    """What a user says about one slot in one turn."""

    size: float  # how many values the slot has
    slip: float
    confirmed: str = ""  # the value that the system is confirming

    def chance(self, act: Act, goal: str) -> float:
        """Of `act`, from a user whose goal is a value, or "" for any value that no act names."""
        if act == SILENT:
            return 1 - INFORMING - ANSWERING * bool(self.confirmed)
        if act.name == INFORM:
            return INFORMING * (1 - self.slip if act.value == goal else self.slip / (self.size - 1))
        return ANSWERING * (1 - self.slip if (act.name == AFFIRM) == (goal == self.confirmed) else self.slip)

    def usual(self, act: Act) -> float:
        """The chance of `act` that a recogniser's confidence already takes into account."""
        return self.chance(act, "") if act == SILENT else INFORMING / self.size if act.name == INFORM else ANSWERING / 2


def slot_acts(turn: Turn, slot: str, n_best: int) -> tuple[dict[Act, float], str]:
    """The confidence of each distinct thing said about `slot`, and the value that the system is confirming."""
    asked = next((act for act in turn.system if act.slot == slot and act.name in (CONFIRM, IMPLY)), SILENT)
    unspoken = Act(AFFIRM, *asked[1:]) if asked.name == IMPLY else SILENT  # to let it pass is to agree
    answers = (Act(AFFIRM, *asked[1:]), Act(NEGATE, *asked[1:])) if asked.value else ()
    best = sorted(turn.statements, key=lambda meaning: -meaning.confidence)[:n_best]
    total, said = max(sum(meaning.confidence for meaning in best), 1), dict[Act, float]()
    for acts, confidence in best:
        own = [act for act in acts if act.name == INFORM and act.slot == slot] or [a for a in acts if a in answers]
        act = own[-1] if own else unspoken
        said[act] = said.get(act, 0) + confidence / total
    return said, asked.value


class Partitions:
    """The belief about one slot."""

    def __init__(self, prior: Callable[[str], float], most: int) -> None:
        self._prior, self._most = prior, most
        self.values: dict[str, float] = {}
        self._rest = 1.0

    def update(self, said: dict[Act, float], user: UserModel, change: float) -> None:
        """With the chance `change`, the user first draws a new goal from the prior."""
        self.values = {value: (1 - change) * p + change * self._prior(value) for value, p in self.values.items()}
        self._rest = max(1 - sum(self.values.values()), 0)
        # For each partition: its belief before the turn, then that times the likelihood, and the chance, of the acts.
        masses = {goal: [p, 0.0, 0.0] for goal, p in (*self.values.items(), ("", self._rest))}
        unlisted, usual, belief = 1.0, 1.0, {}
        for act, confidence in sorted(said.items(), key=lambda item: -item[1]):
            for value in {user.confirmed, act.value} - masses.keys():
                self._split(masses, value)
            unlisted, usual = unlisted - confidence, usual - user.usual(act)
            for goal, mass in masses.items():
                mass[2] += (chance := mass[0] * user.chance(act, goal))
                mass[1] += chance * confidence / user.usual(act)
            off_list = max(unlisted, 0) / max(usual, 1e-3)
            belief = {goal: on + off_list * max(before - spent, 0) for goal, (before, on, spent) in masses.items()}
            while len(masses) > self._most:
                weakest = min((goal for goal in belief if goal not in ("", user.confirmed)), key=belief.__getitem__)
                masses[""] = [ours + its for ours, its in zip(masses[""], masses.pop(weakest), strict=True)]
                belief[""] += belief.pop(weakest)
        if total := sum(belief.values()):
            self.values = {goal: mass / total for goal, mass in belief.items() if goal}

    def _split(self, masses: dict[str, list[float]], value: str) -> None:
        rest = 1 - sum(self._prior(goal) for goal in masses if goal)
        share = self._prior(value) / max(rest, self._prior(value))
        masses[value], masses[""] = [share * each for each in masses[""]], [(1 - share) * each for each in masses[""]]


@dataclass(frozen=True)
class PartitionTracker(Tracker):
    settings: PartitionSettings
    prior: Prior
    change: float = 0  # the chance in each turn that a slot's goal is drawn anew

    @classmethod
    def train(cls, job: TrainingJob) -> PartitionTracker:
        return cls.trained(job.dialogues, job.settings.partition)

    @classmethod
    def trained(cls, dialogues: Sequence[Dialogue], settings: PartitionSettings) -> PartitionTracker:
        pairs = [pair for each in dialogues for pair in itertools.pairwise(each.labels)]
        kept = [values <= after.get(slot, frozenset()) for before, after in pairs for slot, values in before.items()]
        return cls(settings, Prior.of(map(wanted, dialogues)), kept.count(False) / max(len(kept), 1))

    def start(self, context: Context) -> Session:
        ontology = context.domain.ontology
        named = 1 if ontology.goals else 1 - UNNAMED
        sizes = {slot: max(self.prior.size(slot, len(values)), 2) for slot, values in ontology.values.items()}

        def partitions(slot: str) -> Partitions:
            return Partitions(
                lambda value: named * self.prior.smoothed(slot, value, sizes[slot]), self.settings.partitions
            )

        slots = {slot: partitions(slot) for slot in ontology.slots}

        def update(turn: Turn) -> Belief:
            named_now = {act.slot for act in (*turn.system, *turn.mass) if act.value}
            for slot, own in slots.items():
                said, confirmed = slot_acts(turn, slot, self.settings.n_best) if slot in named_now else ({}, "")
                own.update(
                    said, UserModel(sizes[slot] / named, self.settings.slip, confirmed), self.change * bool(said)
                )
            return Belief({slot: dict(own.values) for slot, own in slots.items()})

        return update

    def having_met(self, goals: Prior) -> PartitionTracker:
        return replace(self, prior=self.prior + goals)

    def description(self) -> dict[str, Any]:
        return {"settings": self.settings.model_dump(), "change": self.change, "prior": self.prior.counts}

    @classmethod
    def described(cls, content: dict[str, Any]) -> PartitionTracker:
        return cls(PartitionSettings().updated(content["settings"]), Prior(content["prior"]), content["change"])

    def save(self, folder: Path) -> None:
        with new_folder(folder) as draft:
            FORMAT.write_json(draft / DESCRIPTION, self.description())

    @classmethod
    def load(cls, folder: Path) -> PartitionTracker:
        return cls.described(FORMAT.read_json(folder / DESCRIPTION))
