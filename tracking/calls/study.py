"""The systems of Lee and Eskenazi (2013), from two sets of training calls."""

from collections.abc import Sequence

import numpy as np

from tracking.dialogue import INFORM, Dialogue
from tracking.trackers.combined import Combined
from tracking.trackers.interface import Tracker
from tracking.trackers.maxent.features import BINS, confidence_bin
from tracking.trackers.maxent.tracker import MaxEntTracker
from tracking.trackers.partition import PartitionTracker
from tracking.trackers.prior_adaptation import adapted
from tracking.trackers.settings import MaxEntSettings, PartitionSettings


def entries(
    a: Sequence[Dialogue],
    b: Sequence[Dialogue],
    test: Sequence[Dialogue],
    maxent: MaxEntSettings,
    partition: PartitionSettings,
    threshold: float,
) -> dict[str, Tracker]:
    """Entries 4 and 5 adapt to `test`, whose labels they never read."""
    both = [*a, *b]
    first, second, whole = (MaxEntTracker.trained(each, maxent, partition) for each in (a, b, both))
    conditional = MaxEntTracker.trained(both, maxent.updated({"two_step": True}), partition)
    generative = PartitionTracker.trained(both, partition)
    third = Combined([first, second, conditional, generative])
    later = {"entry4": adapted(third, test, threshold), "entry5": adapted(second, test, threshold)}
    return {
        "entry1": first,
        "entry2": second,
        "entry3": third,
        **later,
        "DM_ALL": whole,
        "DM_COND": conditional,
        "PBM": generative,
    }


def calibration(dialogues: Sequence[Dialogue]) -> dict[str, list[float]]:
    """In each bin of confidence, the mean confidence of the informed values and the share of them that is right."""
    sums = np.zeros((BINS, 3))
    for dialogue in dialogues:
        for turn, truth in zip(dialogue.turns, dialogue.truths, strict=True):
            for (name, slot, value), share in turn.mass.items():
                if name == INFORM and slot in dialogue.context.domain.ontology.slots:
                    sums[confidence_bin(share)] += share, value in truth.get(slot, ()), 1
    confidence, right, count = sums[sums[:, 2] > 0].T
    return {"confidence": (confidence / count).tolist(), "right": (right / count).tolist(), "count": count.tolist()}
