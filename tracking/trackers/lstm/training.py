"""Training the value filters: SGD, with the best checkpoints of several seeds combined."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from phonetrack.errors import InputError
from phonetrack.optimisers import AdamW, Sgd
from phonetrack.progress import tracked
from phonetrack.tensors import one_core, seeded
from phonetrack.workers import stop_if_cancelled
from tracking.dialogue import Dialogue
from tracking.phone_encoder.autoencoder import PhoneEncoder
from tracking.phone_encoder.training import encoder_for
from tracking.trackers.catalogue import feature_names
from tracking.trackers.features import Inventory
from tracking.trackers.lstm.batches import NEVER, Batch, Extracted
from tracking.trackers.lstm.call_features import Acts
from tracking.trackers.lstm.command_features import ValPhEnc
from tracking.trackers.lstm.value_filters import Dropout, ValueFilters, require_suitable
from tracking.trackers.settings import LstmSettings

# The paper keeps the best of epochs 1-20, 21-30, 31-40, 41-50 and 51-60. These are the same shares.
CHECKPOINT_ENDS = np.array([2, 3, 4, 5, 6]) / 6
LONGEST_GRADIENT = 0.5
DIALOGUES_AT_ONCE = 32  # that are tracked, or checked between epochs


@one_core()
def fit_filters(
    features: str,
    dialogues: Sequence[Dialogue],
    settings: LstmSettings,
    seed: int,
    validation: Sequence[Dialogue],
    encoder: PhoneEncoder | None,
) -> tuple[list[ValueFilters], list[float]]:
    """The best checkpoint of each stretch of epochs, and the validation loss after each epoch."""
    everything = [*validation, *dialogues]
    if not dialogues or len(everything) < 2 or len({each.context.domain.ontology.slots for each in everything}) > 1:
        raise InputError("A tracker needs at least two dialogues to train on, all with the same slots.")
    rng, domain = np.random.default_rng(seed), dialogues[0].context.domain
    names, slots = feature_names(features if domain.commands else f"{features},{Acts.name}"), len(domain.ontology.slots)
    require_suitable(names, dialogues[0].context)
    commands = tuple(sorted({word for each in dialogues for word in each.context.domain.commands}))
    encoder = (encoder or encoder_for(domain.lexicon)) if ValPhEnc.name in names else None
    with seeded(seed):
        filters = ValueFilters(names, Inventory(domain.lexicon.phones, commands, encoder))
    extracted = Extracted(filters.features, everything, labelled=True)

    def groups(chosen: np.ndarray, size: int) -> list[np.ndarray]:
        """Dialogues of like length go together, so that little is padded."""
        order = chosen[np.argsort(extracted.lengths[chosen] + rng.random(len(chosen)))]
        return np.array_split(order, -(-len(order) // size))

    share = np.clip(round(settings.validation * len(dialogues)), 1, len(dialogues) - 1)
    order = np.arange(len(everything)) if validation else rng.permutation(len(everything))
    held_out, training = np.split(order, [len(validation) or share])
    checks = [extracted.whole(group) for group in groups(held_out, DIALOGUES_AT_ONCE)]
    # Dividing by the mean size of a batch, not its own, gives every turn the same weight.
    usual_size = min(settings.batch, len(training)) * extracted.lengths.mean() * slots
    weights = filters.parameters()
    optimiser = (
        Sgd(weights, settings.momentum) if settings.optimiser == "sgd" else AdamW(weights, settings.weight_decay)
    )
    best: dict[int, tuple[float, ValueFilters]] = {}
    losses = []
    for epoch in tracked(range(settings.epochs), features, settings.epochs):
        steps = groups(training, settings.batch)
        for group in (steps[index] for index in rng.permutation(len(steps))):
            stop_if_cancelled()
            filters.zero_grad()
            batch = extracted.sampled(group, settings.other_values, rng)
            (summed_loss(filters, batch, Dropout(settings.dropout, rng)) / usual_size).backward()
            torch.nn.utils.clip_grad_norm_(filters.parameters(), LONGEST_GRADIENT, foreach=True)
            optimiser.step(settings.learning_rate * (1 - epoch / settings.epochs))
        with torch.no_grad():
            total = sum(summed_loss(filters, check).item() for check in checks)
        losses.append(total / float(extracted.lengths[held_out].sum() * slots))
        interval = int(np.searchsorted(CHECKPOINT_ENDS * settings.epochs, epoch + 0.5))
        if interval not in best or losses[-1] < best[interval][0]:
            best[interval] = losses[-1], copy.deepcopy(filters)
    return [checkpoint for _, checkpoint in best.values()], losses


def summed_loss(filters: ValueFilters, batch: Batch, dropout: Dropout | None = None) -> Tensor:
    """Cross-entropy of the right values together, summed over slots and turns. A slot with none counts nothing."""
    log_beliefs, _ = filters(batch, dropout=dropout)
    slots = log_beliefs.masked_fill(~batch.right, NEVER).split(batch.sizes, dim=2)
    right = torch.stack([each.logsumexp(dim=2) for each in slots], dim=2)
    return -(right * (batch.spoken[..., None] & (right > NEVER / 2))).sum()
