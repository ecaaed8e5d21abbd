"""Adapting a tracker's prior to new dialogues, without their labels."""

from collections.abc import Sequence

from tracking.beliefs import Belief
from tracking.dialogue import Dialogue, Truth
from tracking.trackers.interface import Tracker
from tracking.trackers.prior import Prior


def adapted(tracker: Tracker, dialogues: Sequence[Dialogue], threshold: float) -> Tracker:
    """Unsupervised prior adaptation: values believed above `threshold` at a dialogue's end count as labels."""

    def sure(belief: Belief) -> Truth:
        return {slot: frozenset(v for v, p in own.items() if p > threshold) for slot, own in belief.slots.items()}

    return tracker.having_met(Prior.of(sure(beliefs[-1]) for beliefs in tracker.track(dialogues)))
