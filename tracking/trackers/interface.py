"""What every tracker offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from tracking.dialogue import Context, Dialogue, Turn

# Takes the next turn and gives the belief after it.
Session = Callable[[Turn], np.ndarray]


class Tracker(ABC):
    """A belief has one probability for each of `ontology.pairs`. Those of a slot sum to at most 1."""

    @abstractmethod
    def start(self, context: Context) -> Session:
        """Follow one dialogue turn by turn."""

    def track(self, dialogues: Sequence[Dialogue]) -> list[np.ndarray]:
        """The beliefs (turns, values) of whole dialogues. Overriding this may change only the speed."""
        return [np.array(list(map(self.start(each.context), each.turns))) for each in dialogues]
