"""What a tracker believes after a turn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking.ontology import Ontology


class Belief(NamedTuple):
    """Probabilities. What a slot's values leave of 1 belongs to none of them. Among equals, the first listed leads."""

    slots: dict[str, dict[str, float]]
    # Of whole goals, with "" for a slot that has no value. Without it, the slots count as independent.
    joint: dict[tuple[str, ...], float] | None = None
    # That nobody is giving a command. The other probabilities are for the case that someone is.
    unaddressed: float = 0

    @classmethod
    def of_values(cls, ontology: Ontology, row: np.ndarray) -> Belief:
        """From one probability for each of `ontology.pairs`."""
        shares = row.tolist()
        return cls({s: dict(zip(ontology.values[s], shares[span], strict=True)) for s, span in ontology.spans.items()})

    @classmethod
    def of_goals(cls, ontology: Ontology, row: np.ndarray) -> Belief:
        """From one probability for each of `ontology.goals`."""
        values = ontology.marginals(row)
        return cls(cls.of_values(ontology, values).slots, dict(zip(ontology.goals, row.tolist(), strict=True)))


def over_values(beliefs: Sequence[Belief], ontology: Ontology) -> np.ndarray:
    """An array (beliefs, `ontology.pairs`)."""
    return np.array([[each.slots[slot].get(value, 0.0) for slot, value in ontology.pairs] for each in beliefs], float)


def over_goals(beliefs: Sequence[Belief], ontology: Ontology) -> np.ndarray:
    """An array (beliefs, `ontology.goals`). Without joint beliefs it is equation 2 of Casanueva et al.

    Mass that a slot gives to none of its values is shared among them, so that an unheard slot rules out no goal.
    """
    if all(each.joint for each in beliefs):
        return np.array([[(each.joint or {}).get(goal, 0.0) for goal in ontology.goals] for each in beliefs])
    filled = over_values(beliefs, ontology)
    for span in ontology.spans.values():
        left = 1 - filled[:, span].sum(axis=1, keepdims=True)
        filled[:, span] += np.maximum(left, 1e-9) / (span.stop - span.start)
    product = filled[:, ontology.goal_places].prod(axis=2)
    return product / product.sum(axis=1, keepdims=True)
