"""Simulated users talking to a tracker and a policy."""

import itertools
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from phonetrack.workers import stop_if_cancelled
from tracking.beliefs import Belief, over_goals
from tracking.dialogue import Dialogue, Source, Turn
from tracking.policies.interface import EXECUTE, GIVE_UP, Policy
from tracking.simulation.user import LEVELS, Expertise, reply
from tracking.simulation.voice import Voice
from tracking.trackers.interface import Tracker

SUCCESS_REWARD = 20  # and -1 for each turn
AT_ONCE = 256


class Episode(NamedTuple):
    dialogue: Dialogue
    done: tuple[str, ...] | None  # the goal that was carried out, unless the system gave up

    @property
    def success(self) -> bool:
        return self.done == self.dialogue.goal

    @property
    def reward(self) -> float:
        return SUCCESS_REWARD * self.success - len(self.dialogue.turns)


class _Exchange:
    """One dialogue in progress, about a random goal."""

    def __init__(self, policy: Policy, expertise: Expertise, voice: Voice, rng: np.random.Generator) -> None:
        self._expertise, self._voice, self._rng = expertise, voice, rng
        goals = voice.domain.ontology.goals
        self._goal, self.conversation = goals[rng.integers(len(goals))], voice.begin(rng)
        context = self.conversation.context
        self._decide, self._prompt = policy.start(context, rng), policy.greeting(context)
        self._said: list[tuple[Turn, Source]] = []

    def answer(self) -> Turn:
        word = reply(self._prompt, self._goal, self._voice.domain, self._expertise, self._rng)
        self._said.append(self.conversation.say(word, self._prompt))
        return self._said[-1][0]

    def ended(self, belief: Belief) -> Episode | None:
        self._prompt, ontology = self._decide(belief), self._voice.domain.ontology
        if self._prompt not in (EXECUTE, GIVE_UP):
            return None
        turns, sources = zip(*self._said, strict=True)
        dialogue = Dialogue(self.conversation.context, turns, self._goal, self._voice.speaker, sources)
        return Episode(
            dialogue, ontology.goals[over_goals([belief], ontology).argmax()] if self._prompt == EXECUTE else None
        )


def simulate(
    voices: Sequence[Voice],
    tracker: Tracker,
    policies: Sequence[Policy],
    count: int,
    seed: Sequence[int],
    levels: Sequence[Expertise] = LEVELS,
) -> list[Episode]:
    """Dialogues shared evenly among voices, levels of expertise and policies.

    Each has a generator of its own, so that systems under comparison meet the same goals.
    """
    cases = itertools.cycle(itertools.product(policies, levels, voices))
    episodes: dict[int, Episode] = {}
    for numbers in batched(range(count), AT_ONCE):
        going = dict(enumerate(_Exchange(*next(cases), np.random.default_rng([*seed, n])) for n in numbers))
        update = tracker.start_many([each.conversation.context for each in going.values()])
        while going:
            stop_if_cancelled()
            for place, belief in zip(list(going), update({n: each.answer() for n, each in going.items()}), strict=True):
                if episode := going[place].ended(belief):
                    episodes[numbers[place]] = episode
                    del going[place]
    return [episodes[number] for number in range(count)]
