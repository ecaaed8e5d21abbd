"""The network of Casanueva et al. (2016): one small LSTM that every value of every slot shares."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from phonetrack.errors import InputError
from tracking.dialogue import Context
from tracking.trackers.catalogue import FEATURES
from tracking.trackers.features import Inventory
from tracking.trackers.lstm.batches import Batch
from tracking.trackers.lstm.call_features import Acts, Words
from tracking.trackers.lstm.command_features import General

LINEAR, HIDDEN = 20, 30
PADDED = 32  # a third faster than 30. The spare units have no weight in or out, so they never get a gradient
INPUT_DROPOUT, DROPOUT = 0.2, 0.5

Memory = tuple[Tensor, Tensor]


class Dropout(NamedTuple):
    strength: float
    rng: np.random.Generator  # since torch's own is shared by all threads


class ValueFilters(nn.Module):
    """One filter, run for every value with that value's inputs. A softmax in each slot joins their scores."""

    def __init__(self, names: Sequence[str], inventory: Inventory) -> None:
        super().__init__()
        self.names, self.inventory = list(names), inventory
        self.features = [FEATURES.stored(name)(inventory) for name in names]
        self.encoders = nn.ModuleList(self.features)
        self.linear = nn.Linear(sum(feature.width for feature in self.features), LINEAR)
        self.lstm = nn.LSTM(LINEAR, PADDED)
        self.score = nn.Linear(PADDED, 1)
        # A value's evidence is one small input among many, and must last the dialogue. From torch's own starting
        # weights it fades before it reaches the score, and SGD spends dozens of epochs finding it.
        with torch.no_grad():
            self.linear.weight[:, : General.width].normal_(std=0.3)
            self.linear.weight[:, General.CONFIDENCE].normal_(std=2)
            self.lstm.get_parameter("bias_hh_l0")[PADDED : 2 * PADDED] = 3  # the forget gates
            self.score.weight.normal_(std=0.5)
            for weights in self.lstm.parameters():
                weights.unflatten(0, (4, PADDED))[:, HIDDEN:] = 0
            self.lstm.get_parameter("weight_hh_l0")[:, HIDDEN:] = self.score.weight[:, HIDDEN:] = 0

    def forward(
        self, batch: Batch, memory: Memory | None = None, dropout: Dropout | None = None
    ) -> tuple[Tensor, Memory]:
        """Log beliefs (turns, dialogues, values), and the memory to go on from."""
        values = sum(batch.sizes)
        parts = [
            feature(rows)[:, None].expand(-1, values, -1) if feature.shared else feature(rows)
            for feature, rows in zip(self.features, batch.inputs, strict=True)
        ]
        inputs = _dropped(self.linear(_dropped(torch.cat(parts, dim=2), INPUT_DROPOUT, dropout)), DROPOUT, dropout)
        states, memory = self.lstm(inputs.view(len(batch.spoken), -1, LINEAR), memory)
        # Equation 1 squashes this score with a sigmoid, which would cap the ratio of two beliefs at e.
        scores = self.score(_dropped(states.view(-1, values, PADDED), DROPOUT, dropout))
        scores = scores.view(batch.log_weights.shape) + batch.log_weights
        return torch.cat([slot.log_softmax(dim=2) for slot in scores.split(batch.sizes, dim=2)], dim=2), memory


def _dropped(values: Tensor, rate: float, dropout: Dropout | None) -> Tensor:
    """Dropout on (rows, values, width). All values lose the same units, or noise would decide between them."""
    if dropout is None:
        return values
    rate *= dropout.strength
    kept = dropout.rng.random((len(values), 1, values.shape[2]), np.float32) >= rate
    return values * torch.from_numpy(kept * np.float32(1 / (1 - rate)))


def require_suitable(names: Sequence[str], context: Context) -> None:
    """Refuse features that these dialogues cannot give."""
    if context.domain.commands:
        return
    if Acts.name not in names:
        raise InputError(
            "This tracker learnt from simulated dialogues, where every slot has a value. Train one on calls."
        )
    for name in (each for each in names if FEATURES.stored(each).needs_commands):
        raise InputError(f"{name} needs spoken commands, which calls do not have. For those there is {Words.name}.")
