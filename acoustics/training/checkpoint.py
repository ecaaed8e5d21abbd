"""All that training carries from one epoch to the next. Going on from it gives what no interruption would have."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.torch
from torch import Tensor, nn

from acoustics.hmm.alignments import Alignments, read_alignments, write_alignments
from acoustics.training.sampler import Sampler
from phonetrack.storage import Format

FORMAT = Format("checkpoint", 1)
# The held-out loss is noisy, so an epoch is only worse than the best if it is this many times as high.
TOLERANCE = 1.1


class Epoch(NamedTuple):
    training_loss: float
    held_out_loss: float | None


class Checkpoint:
    def __init__(
        self, network: nn.Module, optimisers: Sequence[Tensor], sampler: Sampler, rng: np.random.Generator
    ) -> None:
        self._network, self._optimisers, self._sampler, self._rng = network, optimisers, sampler, rng
        self.history: list[Epoch] = []
        self.best_epochs, self.best_weights = 0, copy.deepcopy(network.state_dict())
        self.realigned: Alignments = {}

    def note(self, epoch: Epoch) -> None:
        self.history.append(epoch)
        losses = [each.held_out_loss for each in self.history if each.held_out_loss is not None]
        if not losses or losses[-1] <= TOLERANCE * min(losses):
            self.best_epochs, self.best_weights = len(self.history), copy.deepcopy(self._network.state_dict())

    def save(self, folder: Path) -> None:
        (folder / "tensors.safetensors").write_bytes(safetensors.torch.save(self._tensors()))
        write_alignments(folder / "alignments.h5", self.realigned)
        progress = {"history": self.history, "best_epochs": self.best_epochs}
        FORMAT.write_json(
            folder / "state.json", progress | {"sampler": self._sampler.state, "rng": self._rng.bit_generator.state}
        )

    def load(self, folder: Path) -> None:
        state = FORMAT.read_json(folder / "state.json")
        self.history, self.best_epochs = [Epoch(*each) for each in state["history"]], state["best_epochs"]
        self._sampler.restore(state["sampler"])
        self._rng.bit_generator.state = state["rng"]
        self.realigned = read_alignments(folder / "alignments.h5")
        stored = safetensors.torch.load_file(folder / "tensors.safetensors")
        for name, tensor in self._tensors().items():
            tensor.copy_(stored[name])

    def _tensors(self) -> dict[str, Tensor]:
        every = [*self._network.state_dict().values(), *self.best_weights.values(), *self._optimisers]
        return {str(number): tensor for number, tensor in enumerate(every)}
