"""The maximum-entropy tracker of Lee and Eskenazi (2013)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse

from phonetrack.errors import InputError
from phonetrack.outputs import new_folder
from phonetrack.progress import tracked
from phonetrack.storage import Format
from phonetrack.workers import stop_if_cancelled
from tracking.beliefs import Belief
from tracking.dialogue import Context, Dialogue, Turn
from tracking.trackers.interface import DESCRIPTION, Session, Tracker, TrainingJob
from tracking.trackers.log_linear import Choices, fit_sparse
from tracking.trackers.maxent.features import AT, FEATURE_SETS, NAMES, UNGROUNDED, History, columns
from tracking.trackers.partition import PartitionTracker
from tracking.trackers.prior import Prior
from tracking.trackers.settings import MaxEntSettings, PartitionSettings

FORMAT = Format("maxent-tracker", 1)


@dataclass(frozen=True)
class MaxEntTracker(Tracker):
    """All values share their weights. Each slot met in training adds its own to those that all slots share."""

    partition: PartitionTracker  # whose belief is a feature, and whose prior another
    shared: np.ndarray
    slots: Mapping[str, np.ndarray]

    @classmethod
    def train(cls, job: TrainingJob) -> MaxEntTracker:
        return cls.trained(job.dialogues, job.settings.maxent, job.settings.partition)

    @classmethod
    def trained(
        cls, dialogues: Sequence[Dialogue], settings: MaxEntSettings, partition: PartitionSettings
    ) -> MaxEntTracker:
        generative = PartitionTracker.trained(dialogues, partition)
        slots = list(dict.fromkeys(slot for each in dialogues for slot in each.context.domain.ontology.slots))
        choices = _choices(dialogues, generative, slots)
        used = columns([name for chosen in ("paper", *settings.features) for name in FEATURE_SETS[chosen]])
        penalties = np.where(columns(["prior"]), settings.prior_penalty, settings.penalty)
        weights = np.zeros(choices.features.shape[1])
        for free in (columns(UNGROUNDED), used & ~columns(UNGROUNDED)) if settings.two_step else (used,):
            weights = fit_sparse(
                choices, weights, np.tile(np.where(free, penalties, np.inf), 1 + len(slots)), settings.least_gain
            )
        shared, *own = weights.reshape(-1, len(NAMES))
        return cls(generative, shared, dict(zip(slots, own, strict=True)))

    def start(self, context: Context) -> Session:
        history, ontology = History(context, self.partition), context.domain.ontology
        weights = {slot: self.shared + self.slots.get(slot, 0) for slot in ontology.slots}

        def update(turn: Turn) -> Belief:
            slots = {}
            for slot, (values, rows) in history.after(turn).items():
                scores = rows @ weights[slot]
                odds = np.exp(scores - scores.max())
                slots[slot] = dict(zip(values[1:], (odds[1:] / odds.sum()).tolist(), strict=True))
            return Belief(slots)

        return update

    def having_met(self, goals: Prior) -> MaxEntTracker:
        return replace(self, partition=self.partition.having_met(goals))

    def save(self, folder: Path) -> None:
        def named(weights: np.ndarray) -> dict[str, list[float]]:
            return {name: weights[columns([name])].tolist() for name in AT}

        content = {"shared": named(self.shared), "slots": {slot: named(own) for slot, own in self.slots.items()}}
        with new_folder(folder) as draft:
            FORMAT.write_json(draft / DESCRIPTION, content | {"partition": self.partition.description()})

    @classmethod
    def load(cls, folder: Path) -> MaxEntTracker:
        def joined(named: dict[str, list[float]]) -> np.ndarray:
            return np.concatenate([named[name] for name in AT])

        content = FORMAT.read_json(folder / DESCRIPTION)
        slots = {slot: joined(own) for slot, own in content["slots"].items()}
        return cls(PartitionTracker.described(content["partition"]), joined(content["shared"]), slots)


def _choices(dialogues: Sequence[Dialogue], partition: PartitionTracker, slots: list[str]) -> Choices:
    """One for each turn and slot with an observed value. "None" is right until a right value has been observed."""
    blocks, owners, right = [], [], []
    for dialogue in tracked(dialogues, "features", len(dialogues)):
        stop_if_cancelled()
        history = History(dialogue.context, replace(partition, prior=partition.prior.without(dialogue)))
        own = []
        for turn, truth in zip(dialogue.turns, dialogue.truths, strict=True):
            for slot, (values, rows) in history.after(turn).items():
                if len(values) > 1:
                    marks = [value in truth.get(slot, ()) for value in values[1:]]
                    own.append(rows)
                    owners.append((slots.index(slot), len(values)))
                    right += [not any(marks), *marks]
        blocks += [sparse.csr_array(np.vstack(own))] if own else []
    if not blocks:
        raise InputError("No value is ever heard in these dialogues, so there is nothing to learn.")
    shared, (owner, sizes) = sparse.vstack(blocks, "csr", float), np.array(owners).T
    shifts = (len(NAMES) * owner.repeat(sizes)).repeat(np.diff(shared.indptr))
    by_slot = sparse.csr_array(
        (shared.data, shared.indices + shifts, shared.indptr), (len(right), len(NAMES) * len(slots))
    )
    return Choices(sparse.hstack([shared, by_slot], "csr"), sizes, np.array(right))
