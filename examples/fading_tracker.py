"""A state tracker of your own: it adds up confidences, and lets old ones fade. In this folder:

phonetrack run demo --out runs/mine --set track.unseen=General,fading_tracker:FadingTracker
phonetrack tracker train fading_tracker:FadingTracker runs/mine --out tracker
phonetrack tracker run tracker runs/mine --out beliefs.json --import fading_tracker
"""

from tracking.beliefs import Belief
from tracking.dialogue import AFFIRM, INFORM, NEGATE, Context, Turn
from tracking.evaluation.scoring import accuracy, outcomes
from tracking.trackers.interface import Session, Tracker, TrainingJob

SIGNS = {INFORM: 1, AFFIRM: 1, NEGATE: -1}


class FadingTracker(Tracker):
    def __init__(self, memory: float = 1) -> None:
        self.memory = memory  # attributes that JSON can hold are saved and loaded

    @classmethod
    def train(cls, job: TrainingJob) -> Tracker:
        def joint_accuracy(tracker: Tracker) -> float:
            return accuracy([outcomes(job.dialogues, tracker.track(job.dialogues))])["joint"]

        return max(map(cls, (0.5, 0.8, 0.95)), key=joint_accuracy)

    def start(self, context: Context) -> Session:
        values = context.domain.ontology.values
        evidence = {slot: dict.fromkeys(own, 0.0) for slot, own in values.items()}

        def update(turn: Turn) -> Belief:
            for own in evidence.values():
                own.update({value: self.memory * total for value, total in own.items()})
            for (act, slot, value), confidence in turn.mass.items():
                if act in SIGNS and value in evidence.get(slot, ()):
                    evidence[slot][value] = max(evidence[slot][value] + SIGNS[act] * confidence, 0)
            totals = {slot: max(sum(own.values()), 1) for slot, own in evidence.items()}
            return Belief({slot: {v: e / totals[slot] for v, e in own.items()} for slot, own in evidence.items()})

        return update
