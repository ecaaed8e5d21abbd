"""The one dialogue manager. Simulation, evaluation and live use all go through it, so we measure what we ship."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracking.addressee import REJECTED
from tracking.beliefs import Belief, over_goals
from tracking.dialogue import CONFIRM, Act, Context, Example, Turn
from tracking.ontology import NO, YES
from tracking.policies.interface import EXECUTE, GIVE_UP, MOST_TURNS, Policy

MOST_REJECTIONS = 3  # in a row, after which an unfinished dialogue is dropped
LONGEST_WAIT = 60  # seconds without an accepted answer, after which it is dropped too
CLEAR = 0.9  # the confidence at which a "yes" or "no" counts as said


class Decision(NamedTuple):
    goal: tuple[str, ...] | None = None  # to carry out now
    gave_up: bool = False

    @property
    def ends(self) -> bool:
        return self.gave_up or self.goal is not None


class DialogueManager:
    """Leads one dialogue. For each sound, call `wait` and `turn`. Then call `reject` if there is no turn, and otherwise
    give `accept` the tracker's new belief.

    The tracker stays outside, so that a simulation can update many dialogues' beliefs in one batch.
    """

    def __init__(
        self, context: Context, policy: Policy, rng: np.random.Generator, guarded: Collection[tuple[str, ...]] = ()
    ) -> None:
        """A `guarded` goal is carried out only after a "yes" to each of its values."""
        self._domain, self._decide, self._guarded = context.domain, policy.start(context, rng), guarded
        self._affirmed: set[Act] = set()
        self._waited = 0.0
        self.prompt = policy.greeting(context)
        self.turns = 0  # that were accepted
        self.rejections = 0  # since the last of those

    def wait(self, seconds: float) -> Decision:
        """Let time pass."""
        self._waited += seconds
        return Decision(gave_up=self.turns > 0 and self._waited > LONGEST_WAIT)

    def turn(self, sound: Example, other: float | None = None) -> Turn | None:
        """The turn that a sound makes, if any. Without the ratio `other`, the recogniser's own rejection stands."""
        if sound.rejected if other is None else other > REJECTED:
            return None
        if other is not None and not self.turns and sound.heard.get(YES, 0) + sound.heard.get(NO, 0) > CLEAR:
            return None  # no question is open
        if self.prompt.name == CONFIRM and sound.heard.get(YES, 0) > CLEAR and (other or 0) <= 0:
            self._affirmed.add(self.prompt)
        elif self.prompt.name == CONFIRM:
            self._affirmed.discard(self.prompt)
        turn = Turn.of_word(self._domain, self.prompt, sound.heard, sound.posteriors)
        return turn if other is None else replace(turn, other=other, elapsed=self._waited)

    def reject(self) -> Decision:
        """The sound was none of the words. The same prompt stands."""
        self.rejections += 1
        return Decision(gave_up=self.turns > 0 and self.rejections >= MOST_REJECTIONS)

    def accept(self, belief: Belief) -> Decision:
        self.prompt, self.turns, self.rejections, self._waited = self._decide(belief), self.turns + 1, 0, 0
        if self.prompt != EXECUTE:
            return Decision(gave_up=self.prompt == GIVE_UP)
        ontology = self._domain.ontology
        goal = ontology.goals[over_goals([belief], ontology).argmax()]
        confirmations = [Act(CONFIRM, *pair) for pair in zip(ontology.slots, goal, strict=True)]
        if goal in self._guarded and (missing := [each for each in confirmations if each not in self._affirmed]):
            self.prompt = missing[0]
            return Decision(gave_up=self.turns >= MOST_TURNS)
        return Decision(goal)
