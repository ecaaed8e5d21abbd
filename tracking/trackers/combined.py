"""System combination: the mean belief of any trackers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from phonetrack.outputs import new_folder
from phonetrack.storage import Format
from tracking.beliefs import Belief, over_goals
from tracking.dialogue import Context, Dialogue
from tracking.ontology import Ontology
from tracking.trackers.catalogue import load_tracker
from tracking.trackers.interface import DESCRIPTION, Session, Tracker, TrainingJob
from tracking.trackers.maxent.tracker import MaxEntTracker
from tracking.trackers.partition import PartitionTracker
from tracking.trackers.prior import Prior

FORMAT = Format("combined-tracker", 1)
# Callers often want a value that was never recognised, which training cannot show. This share is kept back for that.
RESERVE_IN_CALLS = 0.04


class Combined(Tracker):
    def __init__(self, members: Sequence[Tracker], weights: Sequence[float] = (), reserve: float = 0) -> None:
        self.members, self.reserve = list(members), reserve
        weights = weights or [1] * len(members)
        self.weights = [each / sum(weights) for each in weights]

    @classmethod
    def train(cls, job: TrainingJob) -> Combined:
        """Lee and Eskenazi's members, as far as one set of dialogues gives them."""
        two_step = job._replace(settings=job.settings.updated({"maxent": {"two_step": True}}))
        return cls([MaxEntTracker.train(job), MaxEntTracker.train(two_step), PartitionTracker.train(job)])

    def start(self, context: Context) -> Session:
        sessions = [member.start(context) for member in self.members]
        return lambda turn: self._mean([update(turn) for update in sessions], context.domain.ontology)

    def track(self, dialogues: Sequence[Dialogue]) -> list[list[Belief]]:
        return [
            [self._mean(beliefs, dialogue.context.domain.ontology) for beliefs in zip(*own, strict=True)]
            for dialogue, *own in zip(dialogues, *(member.track(dialogues) for member in self.members), strict=True)
        ]

    def _mean(self, beliefs: Sequence[Belief], ontology: Ontology) -> Belief:
        if ontology.goals and any(each.joint for each in beliefs):
            goals = np.vstack([over_goals([each], ontology) for each in beliefs])
            return Belief.of_goals(ontology, self.weights @ goals)
        slots: dict[str, dict[str, float]] = {slot: {} for slot in ontology.slots}
        for belief, weight in zip(beliefs, self.weights, strict=True):
            for slot, own in slots.items():
                for value, share in belief.slots[slot].items():
                    own[value] = own.get(value, 0) + weight * share * (1 - self.reserve)
        return Belief(slots)

    def having_met(self, goals: Prior) -> Combined:
        return Combined([member.having_met(goals) for member in self.members], self.weights, self.reserve)

    def save(self, folder: Path) -> None:
        with new_folder(folder) as draft:
            FORMAT.write_json(draft / DESCRIPTION, {"weights": self.weights, "reserve": self.reserve})
            for number, member in enumerate(self.members, 1):
                member.save(draft / f"member-{number}")

    @classmethod
    def load(cls, folder: Path) -> Combined:
        content = FORMAT.read_json(folder / DESCRIPTION)
        members = [load_tracker(folder / f"member-{number + 1}") for number in range(len(content["weights"]))]
        return cls(members, content["weights"], content.get("reserve", 0))
