"""Training the value filters: SGD, with the best checkpoints of several seeds combined."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from phonetrack.errors import InputError
from phonetrack.progress import tracked
from phonetrack.settings import Settings
from phonetrack.tensors import seeded, use_own_cores
from phonetrack.workers import stop_if_cancelled
from tracking.dialogue import Dialogue
from tracking.trackers.features import feature_names
from tracking.trackers.lstm import Batch, ValueFilters

# The paper keeps the best of epochs 1-20, 21-30, 31-40, 41-50 and 51-60. These are the same shares.
CHECKPOINT_ENDS = np.array([2, 3, 4, 5, 6]) / 6


class LstmSettings(Settings):
    epochs: int = Field(default=60, ge=1, le=10_000)
    seeds: int = Field(default=3, ge=1, le=100)
    validation: float = Field(default=0.2, gt=0, lt=1)
    batch: int = Field(default=16, ge=1)
    learning_rate: float = Field(default=0.3, gt=0)


class Trained(NamedTuple):
    checkpoints: list[ValueFilters]
    validation_loss: list[float]  # after each epoch, in nats for each slot and turn


def train_filters(features: str, dialogues: Sequence[Dialogue], settings: LstmSettings, seed: int) -> Trained:
    """Train from one seed, on dialogues of one ontology. `features` is a name such as 'ValAcc-PostSeq'."""
    if len(dialogues) < 2:
        raise InputError("A tracker needs at least two dialogues to train on.")
    rng = np.random.default_rng(seed)
    ontology = dialogues[0].context.domain.ontology
    with seeded(seed):
        filters = ValueFilters(feature_names(features), dialogues[0].context.domain.lexicon)
    extracted = [filters.extract(each.context, each.turns) for each in dialogues]
    goals = torch.tensor([ontology.places(each.goal) for each in dialogues])
    lengths = np.array([len(each.turns) for each in dialogues])

    def batches(chosen: np.ndarray, size: int) -> list[tuple[Batch, Tensor]]:
        """Dialogues of like length go together, so that little is padded."""
        order = chosen[np.argsort(lengths[chosen] + rng.random(len(chosen)))]
        groups = [order[first : first + size] for first in range(0, len(order), size)]
        return [(Batch.of(ontology, [extracted[i] for i in group]), goals[group]) for group in groups]

    held_out, training = np.split(
        rng.permutation(len(dialogues)), [np.clip(round(settings.validation * len(dialogues)), 1, len(dialogues) - 1)]
    )
    validation = batches(held_out, 64)
    # Dividing by the mean size of a batch, not its own, gives every turn the same weight.
    usual_size = settings.batch * lengths.mean() * len(ontology.slots)
    optimiser = torch.optim.SGD(filters.parameters(), settings.learning_rate, momentum=0.9, fused=True)
    best: dict[int, tuple[float, ValueFilters]] = {}
    losses = []
    use_own_cores()
    for epoch in tracked(range(settings.epochs), features, settings.epochs):
        stop_if_cancelled()
        steps = batches(training, settings.batch)
        for index in rng.permutation(len(steps)):
            batch, wanted = steps[index]
            optimiser.zero_grad()
            (summed_loss(filters, batch, wanted, rng) / usual_size).backward()
            torch.nn.utils.clip_grad_norm_(filters.parameters(), 0.5, foreach=True)
            optimiser.step()
        with torch.no_grad():
            total = sum(summed_loss(filters, *step).item() for step in validation)
        losses.append(total / float(lengths[held_out].sum() * len(ontology.slots)))
        interval = int(np.searchsorted(CHECKPOINT_ENDS * settings.epochs, epoch + 0.5))
        if interval not in best or losses[-1] < best[interval][0]:
            best[interval] = losses[-1], copy.deepcopy(filters)
    return Trained([checkpoint for _, checkpoint in best.values()], losses)


def summed_loss(
    filters: ValueFilters, batch: Batch, goals: Tensor, dropout: np.random.Generator | None = None
) -> Tensor:
    """Cross-entropy of the goals' places (dialogues, slots), summed over slots and turns."""
    log_beliefs, _ = filters(batch, dropout=dropout)
    return -(log_beliefs.gather(2, goals.expand(len(log_beliefs), -1, -1)).sum(dim=2) * batch.spoken).sum()
