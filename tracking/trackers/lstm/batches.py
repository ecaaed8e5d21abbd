"""The features of many dialogues, from which batches are drawn without extracting anything again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tracking.dialogue import Context, Dialogue
from tracking.ontology import Domain, Ontology
from tracking.trackers.features import Feature
from tracking.trackers.lstm.command_features import General

# A value's chance of being sampled follows the confidence and the confirmations that it had, plus this.
UNMENTIONED = 0.1
NEVER = -1e4  # a log weight


class Batch(NamedTuple):
    inputs: list[Tensor]  # for each feature, rows in the order (turns, dialogues)
    spoken: Tensor  # (turns, dialogues): false past a dialogue's end, where its last turn repeats
    sizes: list[int]  # how many of the values are each slot's
    values: np.ndarray  # (dialogues, values): their places in the dialogue's ontology, or -1 for padding
    # These two are (turns, dialogues, values).
    log_weights: Tensor  # for how many values of its slot each one stands
    right: Tensor


def candidates(dialogue: Dialogue, features: Sequence[Feature]) -> tuple[Context, np.ndarray]:
    """A context that lists the values to filter, and for each the turn from which it may be believed.

    In a real call those are "" for none, and the values that the `features` notice.
    """
    context, ontology = dialogue.context, dialogue.context.domain.ontology
    if ontology.goals:
        return context, np.zeros(len(ontology.pairs), int)
    firsts = {slot: {"": 0} for slot in ontology.slots}
    for number, turn in enumerate(dialogue.turns):
        for slot, value in (pair for feature in features for pair in feature.noticed(context, turn)):
            firsts.get(slot, {}).setdefault(value, number)
    own = Ontology(ontology.slots, listed=tuple(map(tuple, firsts.values())))
    return replace(context, domain=Domain(own), whole=ontology), np.array(
        [firsts[slot][value] for slot, value in own.pairs]
    )


class Extracted:
    """Dialogues with the same number of slots. The first of `features` is General.

    A cell is one value in one turn. Each dialogue's cells lie together, turn after turn.
    """

    def __init__(self, features: Sequence[Feature], dialogues: Sequence[Dialogue], *, labelled: bool = False) -> None:
        self._features = features
        contexts, firsts = zip(*(candidates(each, features) for each in dialogues), strict=True)
        self.ontologies = [context.domain.ontology for context in contexts]
        self.lengths, self._widths = np.array([len(each.turns) for each in dialogues]), np.array(list(map(len, firsts)))
        self._first_rows = np.cumsum(self.lengths) - self.lengths
        self._first_cells = np.cumsum(self.lengths * self._widths) - self.lengths * self._widths
        arrays = [
            [it.extract(own, each.turns) for own, each in zip(contexts, dialogues, strict=True)] for it in features
        ]
        self._inputs = [
            np.concatenate(own if feature.shared else [each.reshape(-1, *each.shape[2:]) for each in own])
            for feature, own in zip(features, arrays, strict=True)
        ]
        known = [np.arange(length)[:, None] >= first for length, first in zip(self.lengths, firsts, strict=True)]
        right = list(map(_right, dialogues, self.ontologies, known, strict=True)) if labelled else known
        self._known, self._right = (np.concatenate(each, axis=None) for each in (known, right))
        # For each slot, a row a dialogue: its values' places, and how much each was mentioned.
        spans = np.array([[(span.start, span.stop) for span in each.spans.values()] for each in self.ontologies])
        self._places = []
        for starts, stops in spans.transpose(1, 2, 0):
            places = starts[:, None] + np.arange((stops - starts).max())
            self._places.append(np.where(places < stops[:, None], places, -1))
        self._mentions = np.zeros((len(dialogues), self._widths.max() + 1))  # the last column is padding's
        for row, general, ever in zip(self._mentions, arrays[0], right, strict=True) if labelled else ():
            counts = general[..., [General.CONFIDENCE, General.CONFIRMED]].sum(axis=(0, 2)) + UNMENTIONED
            row[: len(counts)] = np.where(ever.any(axis=0), np.inf, counts)

    def whole(self, dialogues: np.ndarray) -> Batch:
        """A batch with every value."""
        values = [own[:, (own >= 0).any(axis=0)] for own in (places[dialogues] for places in self._places)]
        return self._batch(dialogues, values, [np.ones(each.shape) for each in values])

    def sampled(self, dialogues: np.ndarray, others: int, rng: np.random.Generator) -> Batch:
        """A batch with each slot's right values first, and a sample of at least `others` more.

        Most values are never mentioned and behave alike, so a few can stand for all. This is priority sampling
        (Duffield, Lund and Thorup 2007), under whose weights the softmax's denominator is unbiased.
        """
        rows, values, weights = np.arange(len(dialogues))[:, None], [], []
        for places in (each[dialogues] for each in self._places):
            mentions = self._mentions[dialogues[:, None], places]
            priority = mentions / (1 - rng.random(mentions.shape))
            most = min(others + np.isinf(mentions).sum(axis=1).max(), (places >= 0).sum(axis=1).max())
            order = np.argsort(-priority, axis=1)
            threshold = priority[rows, order[:, most : most + 1]].sum(axis=1, keepdims=True)  # 0 if all fit
            values.append(places[rows, order[:, :most]])
            weights.append(np.maximum(threshold / mentions[rows, order[:, :most]].clip(UNMENTIONED), 1))
        return self._batch(dialogues, values, weights)

    def _batch(self, dialogues: np.ndarray, slots: list[np.ndarray], weights: list[np.ndarray]) -> Batch:
        lengths, values = self.lengths[dialogues], np.hstack(slots)
        turns = np.arange(lengths.max())[:, None]
        held = np.minimum(turns, lengths - 1)
        cells = (self._first_cells[dialogues] + held * self._widths[dialogues])[..., None] + values.clip(0)
        rows = (self._first_rows[dialogues] + held).ravel()
        inputs = [
            torch.from_numpy(array.take(rows if feature.shared else cells.reshape(len(rows), -1), 0))
            for feature, array in zip(self._features, self._inputs, strict=True)
        ]
        known = self._known[cells] & (values >= 0)
        log_weights = torch.from_numpy(np.where(known, np.log(np.hstack(weights), dtype=np.float32), np.float32(NEVER)))
        right = torch.from_numpy(self._right[cells] & known)
        return Batch(
            inputs, torch.from_numpy(turns < lengths), [each.shape[1] for each in slots], values, log_weights, right
        )


def _right(dialogue: Dialogue, ontology: Ontology, known: np.ndarray) -> np.ndarray:
    """(turns, values). Where a slot's right value has not been noticed yet, none is marked."""
    right = np.zeros_like(known)
    for row, truth in zip(right, dialogue.truths, strict=True):
        pairs = [(slot, value) for slot in ontology.slots for value in truth.get(slot) or [""]]
        row[[ontology.pairs[pair] for pair in pairs if pair in ontology.pairs]] = True
    return right & known
