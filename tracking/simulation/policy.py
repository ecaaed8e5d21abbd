"""The rule-based policy that collects the dialogues."""

from typing import NamedTuple

import numpy as np

from tracking.dialogue import Kind, Prompt
from tracking.ontology import Ontology


class ThresholdPolicy(NamedTuple):
    """Request a slot whose best belief is under `request`, confirm one under `confirm`, and otherwise act."""

    request: float
    confirm: float
    random_action: float = 0  # the chance of a request or confirmation of any slot instead
    random_order: float = 0  # the chance of going through the slots in another order

    def prompt(self, belief: np.ndarray, ontology: Ontology, rng: np.random.Generator) -> Prompt | None:
        """What to ask next, or None to carry out the likeliest goal."""
        slots = list(ontology.slots)
        at_random = rng.random() < self.random_action
        if at_random or rng.random() < self.random_order:
            rng.shuffle(slots)
        for slot in slots:
            beliefs = belief[ontology.spans[slot]]
            best = beliefs.argmax()
            if rng.random() < 0.5 if at_random else beliefs[best] < self.request:
                return Prompt(Kind.REQUEST, slot)
            if at_random or beliefs[best] < self.confirm:
                return Prompt(Kind.CONFIRM, slot, ontology.values[slot][best])
        return None
