"""Our most accurate tracker: value filters with MaxEnt in the domains that they trained in, and rules elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from phonetrack.outputs import new_folder
from phonetrack.storage import Format
from tracking.beliefs import Belief
from tracking.dialogue import Context, Dialogue
from tracking.trackers.catalogue import TRACKERS, load_tracker
from tracking.trackers.combined import RESERVE_IN_CALLS, Combined
from tracking.trackers.interface import DESCRIPTION, Session, Tracker, TrainingJob
from tracking.trackers.joint.tracker import Joint
from tracking.trackers.maxent.tracker import MaxEntTracker
from tracking.trackers.prior import Prior
from tracking.trackers.rules import Focus

FORMAT = Format("best-tracker", 1)
MOST_NEW_VALUES = 0.2  # as a share of an ontology's; a few more restaurants do not make another domain

Values = dict[str, list[str]]  # of each slot


class Best(Tracker):
    """What is learnt from the words and slots of one domain misleads in another, where `focus` is more accurate."""

    def __init__(self, trained: Tracker, known: Values) -> None:
        self.trained, self.known = trained, known
        self._pairs = {(slot, value) for slot, values in known.items() for value in values}

    @classmethod
    def train(cls, job: TrainingJob) -> Tracker:
        """For spoken commands that is Joint."""
        if job.dialogues[0].context.domain.commands:
            return Joint.train(job)
        filters = TRACKERS.stored("lstm").train(job._replace(features="Words,NearWords,ValueWords"))
        trained = Combined([filters, MaxEntTracker.train(job)], [2, 1], RESERVE_IN_CALLS)
        known: Values = {}
        for ontology in dict.fromkeys(each.context.domain.ontology for each in job.dialogues):
            for slot, values in ontology.values.items():
                known[slot] = list(dict.fromkeys([*known.get(slot, []), *values]))
        return cls(trained, known)

    def knows(self, context: Context) -> bool:
        ontology = context.domain.ontology
        new_values = len(ontology.pairs.keys() - self._pairs)
        return self.known.keys() >= set(ontology.slots) and new_values <= MOST_NEW_VALUES * len(ontology.pairs)

    def start(self, context: Context) -> Session:
        return (self.trained if self.knows(context) else Focus()).start(context)

    def track(self, dialogues: Sequence[Dialogue]) -> list[list[Belief]]:
        if all(self.knows(each.context) for each in dialogues):
            return self.trained.track(dialogues)
        return super().track(dialogues)

    def having_met(self, goals: Prior) -> Best:
        return Best(self.trained.having_met(goals), self.known)

    def save(self, folder: Path) -> None:
        with new_folder(folder) as draft:
            FORMAT.write_json(draft / DESCRIPTION, {"known": self.known})
            self.trained.save(draft / "trained")

    @classmethod
    def load(cls, folder: Path) -> Best:
        return cls(load_tracker(folder / "trained"), FORMAT.read_json(folder / DESCRIPTION)["known"])
