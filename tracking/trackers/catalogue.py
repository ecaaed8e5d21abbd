"""Every kind of tracker by name: how it is trained."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from phonetrack.progress import tracked
from phonetrack.workers import in_parallel
from tracking.dialogue import Dialogue
from tracking.phone_encoder import PhoneEncoder
from tracking.trackers.combined import Combined
from tracking.trackers.in_domain import InDomain
from tracking.trackers.interface import Tracker
from tracking.trackers.joint import Joint
from tracking.trackers.loading import load_tracker as load_tracker
from tracking.trackers.lstm import LstmTracker
from tracking.trackers.lstm_training import LstmSettings, train_filters
from tracking.trackers.maxent import MaxEntSettings, MaxEntTracker
from tracking.trackers.partition import PartitionSettings, PartitionTracker

# How the value filters learn from calls, unless the user says otherwise. Chosen on DSTC2's development calls.
FOR_CALLS = {"epochs": 6, "batch": 16, "optimiser": "adam", "learning_rate": 0.01, "dropout": 0.3, "other_values": 12}


class TrackerSettings(LstmSettings):
    maxent: MaxEntSettings = MaxEntSettings()
    partition: PartitionSettings = PartitionSettings()


class Lesson(NamedTuple):
    """One tracker to train."""

    kind: str  # of KINDS
    dialogues: Sequence[Dialogue]
    features: str = "General"  # of the value filters
    validation: Sequence[Dialogue] = ()
    vocabulary: int = 1


class Teacher(NamedTuple):
    settings: TrackerSettings
    seed: int = 0
    encoder: PhoneEncoder | None = None

    def train(self, lesson: Lesson) -> Tracker:
        return KINDS[lesson.kind](self, lesson)

    def filters(self, lesson: Lesson, repeat: int) -> LstmTracker:
        """The checkpoints of one of the seeds."""
        seed = int(np.random.default_rng([self.seed, lesson.vocabulary, repeat]).integers(2**32))
        options: dict[str, Any] = {"validation": lesson.validation, "encoder": self.encoder}
        return train_filters(lesson.features, lesson.dialogues, self.settings, seed, **options)


def _lstm(teacher: Teacher, lesson: Lesson) -> Tracker:
    seeds = in_parallel(lambda repeat: teacher.filters(lesson, repeat), range(teacher.settings.seeds))
    return LstmTracker.combined(list(tracked(seeds, "seeds", teacher.settings.seeds)))


def _maxent(teacher: Teacher, lesson: Lesson, **changes: bool) -> Tracker:
    return MaxEntTracker.trained(lesson.dialogues, teacher.settings.maxent.updated(changes), teacher.settings.partition)


def _partition(teacher: Teacher, lesson: Lesson) -> Tracker:
    return PartitionTracker.trained(lesson.dialogues, teacher.settings.partition)


def _combined(teacher: Teacher, lesson: Lesson) -> Tracker:
    """Lee and Eskenazi's members, as far as one set of dialogues gives them."""
    return Combined([_maxent(teacher, lesson), _maxent(teacher, lesson, two_step=True), _partition(teacher, lesson)])


def _joint(teacher: Teacher, lesson: Lesson) -> Tracker:
    return Joint.trained(lesson.dialogues)


def _best(teacher: Teacher, lesson: Lesson) -> Tracker:
    if lesson.dialogues[0].context.domain.commands:
        return _joint(teacher, lesson)
    combined = Combined([_lstm(teacher, lesson._replace(features="Words")), _maxent(teacher, lesson)], [2, 1])
    return InDomain.of(combined, lesson.dialogues)


KINDS: dict[str, Callable[[Teacher, Lesson], Tracker]] = {
    each.__name__[1:]: each for each in (_lstm, _maxent, _partition, _combined, _joint, _best)
}
