"""The rule-based policy of Casanueva et al., which also collects the dialogues."""

import itertools
from typing import NamedTuple

import numpy as np

from tracking.beliefs import Belief
from tracking.dialogue import CONFIRM, HELLO, REQUEST, Act, Context
from tracking.ontology import Ontology
from tracking.policies.interface import EXECUTE, MOST_TURNS, Decider


class ThresholdPolicy(NamedTuple):
    """Request a slot whose best belief is under `request`, confirm one under `confirm`, and otherwise act."""

    request: float = 0.5
    confirm: float = 0.85
    random_action: float = 0  # the chance of a request or confirmation of any slot instead
    random_order: float = 0  # the chance of going through the slots in another order
    most_turns: int = MOST_TURNS

    @classmethod
    def grid(cls, *more: float) -> list[ThresholdPolicy]:
        """Those with equal thresholds never confirm."""
        thresholds = (0.1, 0.3, 0.5, 0.7, 0.85, 0.95, *more)
        return [cls(*pair) for pair in itertools.combinations_with_replacement(thresholds, 2)]

    def greeting(self, context: Context) -> Act:
        return Act(HELLO)

    def start(self, context: Context, rng: np.random.Generator) -> Decider:
        turns = itertools.count(1)
        return lambda belief: (
            EXECUTE if next(turns) >= self.most_turns else self._next(belief, context.domain.ontology, rng)
        )

    def _next(self, belief: Belief, ontology: Ontology, rng: np.random.Generator) -> Act:
        slots = list(ontology.slots)
        at_random = rng.random() < self.random_action
        if at_random or rng.random() < self.random_order:
            rng.shuffle(slots)
        for slot in slots:
            value, best = max(belief.slots[slot].items(), key=lambda it: it[1], default=(ontology.values[slot][0], 0))
            if rng.random() < 0.5 if at_random else best < self.request:
                return Act(REQUEST, slot)
            if at_random or best < self.confirm:
                return Act(CONFIRM, slot, value)
        return EXECUTE
