"""How often users want each value."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tracking.dialogue import Dialogue, Truth


@dataclass(frozen=True)
class Prior:
    counts: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # of dialogues, by slot and value
    left_out: Truth = field(default_factory=dict)  # one of those dialogues, which is not to count

    @classmethod
    def of(cls, goals: Iterable[Truth]) -> Prior:
        counts: dict[str, Counter[str]] = {}
        for goal in goals:
            for slot, values in goal.items():
                counts.setdefault(slot, Counter()).update(sorted(values))
        return cls(counts)

    def __add__(self, other: Prior) -> Prior:
        slots = {**self.counts, **other.counts}
        return Prior({s: Counter(self.counts.get(s, {})) + Counter(other.counts.get(s, {})) for s in slots})

    def without(self, dialogue: Dialogue) -> Prior:
        """For a training dialogue, whose own label would otherwise give its rare values away."""
        prior = Prior(self.counts, wanted(dialogue))
        vars(prior)["_tallies"] = self._tallies
        return prior

    @cached_property
    def _tallies(self) -> dict[str, tuple[int, int, int]]:
        """For each slot the number of labels, of values, and of values met once."""
        return {slot: (sum(own.values()), len(own), list(own.values()).count(1)) for slot, own in self.counts.items()}

    def share(self, slot: str, value: str) -> float:
        """The fraction of the slot's labels that are `value`."""
        own = self.left_out.get(slot, ())
        count = self.counts.get(slot, {}).get(value, 0) - (value in own)
        return count and count / (self._tallies[slot][0] - len(own))

    def size(self, slot: str, listed: int) -> int:
        """How many values a slot has. If none are `listed`, those met once suggest how many more there are."""
        _, met, once = self._tallies.get(slot, (0, 0, 0))
        return max(listed, met) if listed else met + 2 * once + 10

    def smoothed(self, slot: str, value: str, size: int) -> float:
        """Good-Turing: the values never met share as much probability as those met once have."""
        labels, met, once = self._tallies.get(slot, (0, 0, 0))
        unmet = (once + 1) / (labels + 1 + bool(labels))
        share = self.share(slot, value)
        return share * (1 - unmet * (size > met)) if share else unmet / max(size - met, 1)


def wanted(dialogue: Dialogue) -> Truth:
    """Every value that was right at some turn."""
    truths = dialogue.labels or dialogue.truths[:1]
    return {s: frozenset().union(*(t.get(s, ()) for t in truths)) for s in dialogue.context.domain.ontology.slots}
