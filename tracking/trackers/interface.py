"""What every tracker offers."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from phonetrack.errors import InputError
from phonetrack.outputs import new_folder
from phonetrack.registry import name_of
from phonetrack.storage import Format
from phonetrack.workers import stop_if_cancelled
from tracking.beliefs import Belief
from tracking.dialogue import Context, Dialogue, Turn
from tracking.trackers.prior import Prior
from tracking.trackers.settings import TrackerSettings

USERS_FORMAT = Format("users-tracker", 1)
DESCRIPTION = "tracker.json"  # in a tracker's folder

# Takes the next turn and gives the belief after it.
Session = Callable[[Turn], Belief]
# The same for the next turns of some dialogues, by their numbers.
Sessions = Callable[[Mapping[int, Turn]], list[Belief]]


class TrainingJob(NamedTuple):
    """One tracker to train."""

    dialogues: Sequence[Dialogue]
    settings: TrackerSettings = TrackerSettings()
    seed: int = 0
    vocabulary: int = 1  # whose dialogues these are; it varies the seed
    # The rest is for the value filters.
    features: str = "General"
    validation: Sequence[Dialogue] = ()
    encoder: Any = None  # a `PhoneEncoder`
    repeats: Sequence[int] = ()  # which of the settings' seeds to train; without any, all


class Tracker(ABC):
    """Only `start` is needed. A tracker that learns also writes `train`, and keeps what it learns in its attributes.

    Overriding the other methods that follow dialogues may change the speed and nothing else.
    """

    needs_training: ClassVar[bool] = True
    weighs_other: ClassVar[bool] = False  # whether it uses `Turn.other`. If not, the recogniser's rejections stand.

    @classmethod
    def train(cls, job: TrainingJob) -> Tracker:
        return cls()

    @abstractmethod
    def start(self, context: Context) -> Session:
        """Follow one dialogue turn by turn."""

    def start_each(self, contexts: Sequence[Context]) -> Iterator[Session]:
        return map(self.start, contexts)

    def start_many(self, contexts: Sequence[Context]) -> Sessions:
        """Follow several dialogues side by side."""
        sessions = list(self.start_each(contexts))
        return lambda turns: [sessions[number](turn) for number, turn in turns.items()]

    def track(self, dialogues: Sequence[Dialogue]) -> list[list[Belief]]:
        """The beliefs after every turn of whole dialogues."""
        beliefs = []
        for dialogue, update in zip(dialogues, self.start_each([each.context for each in dialogues]), strict=True):
            stop_if_cancelled()
            beliefs.append(list(map(update, dialogue.turns)))
        return beliefs

    def for_control(self) -> Tracker:
        """This tracker as it should be set when its beliefs lead to actions."""
        return self

    def having_met(self, goals: Prior) -> Tracker:
        """This tracker with more `goals` counted in its prior, if it has one."""
        return self

    def save(self, folder: Path) -> None:
        """Write to a new or empty folder, which `load_tracker` reads. Here that is the attributes, as JSON."""
        attributes = vars(self)
        try:
            json.dumps(attributes, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name_of(type(self))} has an attribute that JSON cannot hold: {error}.") from None
        with new_folder(folder) as draft:
            USERS_FORMAT.write_json(draft / DESCRIPTION, {"class": name_of(type(self)), "attributes": attributes})

    @classmethod
    def load(cls, folder: Path) -> Self:
        tracker = cls.__new__(cls)
        vars(tracker).update(USERS_FORMAT.read_json(folder / DESCRIPTION)["attributes"])
        return tracker
