"""The one dialogue manager. Simulation, evaluation and live use all go through it, so we measure what we ship."""

from typing import NamedTuple

import numpy as np

from tracking.beliefs import Belief, over_goals
from tracking.dialogue import Context
from tracking.policies.interface import EXECUTE, GIVE_UP, Policy

MOST_REJECTIONS = 3  # in a row, after which an unfinished dialogue is dropped


class Decision(NamedTuple):
    goal: tuple[str, ...] | None = None  # to carry out now
    gave_up: bool = False

    @property
    def ends(self) -> bool:
        return self.gave_up or self.goal is not None


class DialogueManager:
    """Leads one dialogue. After each answer to `prompt`, call `reject` or give `accept` the tracker's new belief.

    The tracker stays outside, so that a simulation can update many dialogues' beliefs in one batch.
    """

    def __init__(self, context: Context, policy: Policy, rng: np.random.Generator) -> None:
        self._ontology, self._decide = context.domain.ontology, policy.start(context, rng)
        self.prompt = policy.greeting(context)
        self.turns = 0  # that were accepted
        self.rejections = 0  # since the last of those

    def reject(self) -> Decision:
        """The recogniser took the answer for none of the words. The same prompt stands."""
        self.rejections += 1
        return Decision(gave_up=self.turns > 0 and self.rejections >= MOST_REJECTIONS)

    def accept(self, belief: Belief) -> Decision:
        self.prompt, self.turns, self.rejections = self._decide(belief), self.turns + 1, 0
        if self.prompt == EXECUTE:
            return Decision(self._ontology.goals[over_goals([belief], self._ontology).argmax()])
        return Decision(gave_up=self.prompt == GIVE_UP)
