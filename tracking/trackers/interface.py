"""What every tracker offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from phonetrack.errors import InputError
from phonetrack.workers import stop_if_cancelled
from tracking.beliefs import Belief
from tracking.dialogue import Context, Dialogue, Turn

if TYPE_CHECKING:
    from tracking.trackers.prior import Prior

DESCRIPTION = "tracker.json"  # in a tracker's folder

# Takes the next turn and gives the belief after it.
Session = Callable[[Turn], Belief]
# The same for the next turns of some dialogues, by their numbers.
Sessions = Callable[[Mapping[int, Turn]], list[Belief]]


class Tracker(ABC):
    """Only `start` is needed. Overriding `start_many` or `track` may change the speed and nothing else."""

    @abstractmethod
    def start(self, context: Context) -> Session:
        """Follow one dialogue turn by turn."""

    def start_many(self, contexts: Sequence[Context]) -> Sessions:
        """Follow several dialogues side by side."""
        sessions = list(map(self.start, contexts))
        return lambda turns: [sessions[number](turn) for number, turn in turns.items()]

    def track(self, dialogues: Sequence[Dialogue]) -> list[list[Belief]]:
        """The beliefs after every turn of whole dialogues."""
        beliefs = []
        for each in dialogues:
            stop_if_cancelled()
            beliefs.append(list(map(self.start(each.context), each.turns)))
        return beliefs

    def having_met(self, goals: "Prior") -> "Tracker":
        """This tracker with more `goals` counted in its prior, if it has one."""
        return self

    def save(self, folder: Path) -> None:
        """Write to a new or empty folder, which `tracking.trackers.catalogue.load_tracker` reads."""
        raise InputError(f"A {type(self).__name__} tracker cannot be saved.")
