"""The inputs of the value filters. To add one, subclass `Feature` and give it a `name`."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from torch import Tensor, nn

from tracking.dialogue import Context, Turn
from tracking.phone_encoder.autoencoder import PhoneEncoder
from tracking.trackers.catalogue import FEATURES


class Inventory(NamedTuple):
    """What is fixed when a tracker is trained. It may meet other commands later."""

    phones: tuple[str, ...]
    commands: tuple[str, ...]  # of its training dialogues
    encoder: PhoneEncoder | None = None


class Feature(nn.Module):
    """`extract` runs once for a dialogue. `forward` runs in every batch, and may have weights to train."""

    name: ClassVar[str]
    shared: ClassVar[bool] = False  # is it the same for every value?
    needs_commands: ClassVar[bool] = True  # or can it read real calls too?
    width: int

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            FEATURES.add(cls.name, cls)

    def __init__(self, inventory: Inventory) -> None:
        super().__init__()
        self.inventory = inventory

    def noticed(self, context: Context, turn: Turn) -> Iterable[tuple[str, str]]:
        """In a real call, the slots and values that this turn gives a reason to filter."""
        return ()

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        """An array (turns, values, ...), or (turns, ...) if `shared`. A turn's row depends on that turn alone."""
        raise NotImplementedError

    def forward(self, extracted: Tensor) -> Tensor:
        """From rows of `extract` to (rows, values, width), or (rows, width) if `shared`."""
        return extracted


def each_turn(values: np.ndarray, turns: Sequence[Turn]) -> np.ndarray:
    """For a feature that never changes within a dialogue."""
    return np.broadcast_to(values, (len(turns), *values.shape))
