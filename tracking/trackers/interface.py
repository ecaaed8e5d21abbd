"""What every tracker offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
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
    """Only `start` is needed. Overriding the others that follow dialogues may change the speed and nothing else."""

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

    def having_met(self, goals: Prior) -> Tracker:
        """This tracker with more `goals` counted in its prior, if it has one."""
        return self

    def save(self, folder: Path) -> None:
        """Write to a new or empty folder, which `tracking.trackers.catalogue.load_tracker` reads."""
        raise InputError(f"A {type(self).__name__} tracker cannot be saved.")
