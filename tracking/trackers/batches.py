"""The features of many dialogues, from which batches are drawn without extracting anything again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tracking.dialogue import Context, Turn
from tracking.trackers.features import Feature, General

# A value's chance of being sampled follows the confidence and the confirmations that it had, plus this.
UNMENTIONED = 0.1


class Batch(NamedTuple):
    inputs: list[Tensor]  # for each feature, rows in the order (turns, dialogues)
    spoken: Tensor  # (turns, dialogues): false past a dialogue's end, where its last turn repeats
    sizes: list[int]  # how many of the values are each slot's
    values: Tensor  # (dialogues, values): their places in the ontology
    log_weights: Tensor  # (dialogues, values): for how many values of its slot each one stands


class Extracted:
    """Dialogues of one ontology. The first of `features` is General."""

    def __init__(self, features: Sequence[Feature], dialogues: Sequence[tuple[Context, Sequence[Turn]]]) -> None:
        self._features, self._spans = features, list(dialogues[0][0].domain.ontology.spans.values())
        self.lengths = np.array([len(turns) for _, turns in dialogues])
        self._starts = np.cumsum(self.lengths) - self.lengths
        self._rows = [np.concatenate([each.extract(*dialogue) for dialogue in dialogues]) for each in features]
        mentions = self._rows[0][..., General.CONFIDENCE] + self._rows[0][..., General.CONFIRMED]
        self._mentions = np.add.reduceat(mentions, self._starts) + UNMENTIONED

    def whole(self, dialogues: np.ndarray) -> Batch:
        """A batch with every value."""
        values = np.tile(np.arange(self._spans[-1].stop), (len(dialogues), 1))
        return self._batch(dialogues, values, [span.stop - span.start for span in self._spans], np.ones(values.shape))

    def sampled(self, dialogues: np.ndarray, goals: np.ndarray, most: int, rng: np.random.Generator) -> Batch:
        """A batch with each slot's true value first, and a sample of the others: `most` values a slot in all.

        Most values are never mentioned and behave alike, so a few can stand for all. This is priority sampling
        (Duffield, Lund and Thorup 2007), under whose weights the softmax's denominator is unbiased.
        """
        mentions, rows = self._mentions[dialogues], np.arange(len(dialogues))[:, None]
        priority = mentions / (1 - rng.random(mentions.shape))
        priority[rows, goals] = mentions[rows, goals] = np.inf
        values, weights = [], []
        for span in self._spans:
            order = span.start + np.argsort(-priority[:, span], axis=1)
            threshold = priority[rows, order[:, most : most + 1]].sum(axis=1, keepdims=True)  # 0 if all fit
            values.append(order[:, :most])
            weights.append(np.maximum(threshold / mentions[rows, values[-1]], 1))
        return self._batch(dialogues, np.hstack(values), [each.shape[1] for each in values], np.hstack(weights))

    def _batch(self, dialogues: np.ndarray, values: np.ndarray, sizes: list[int], weights: np.ndarray) -> Batch:
        lengths = self.lengths[dialogues]
        turns = np.arange(lengths.max())[:, None]
        rows = self._starts[dialogues] + np.minimum(turns, lengths - 1)
        cells = (rows[..., None] * self._spans[-1].stop + values).reshape(rows.size, -1)
        inputs = [
            array.take(rows.ravel(), 0) if feature.shared else array.reshape(-1, *array.shape[2:]).take(cells, 0)
            for feature, array in zip(self._features, self._rows, strict=True)
        ]
        spoken, log_weights = torch.from_numpy(turns < lengths), torch.from_numpy(np.log(weights)).float()
        return Batch(list(map(torch.from_numpy, inputs)), spoken, sizes, torch.from_numpy(values), log_weights)
