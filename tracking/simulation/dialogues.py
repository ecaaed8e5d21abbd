"""Simulated users talking to a tracker and a policy."""

import itertools
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from phonetrack.workers import stop_if_cancelled
from tracking.dialogue import Dialogue, Source, Turn
from tracking.manager import Decision, DialogueManager
from tracking.policies.interface import Policy
from tracking.simulation.speaker import RecordedSpeaker
from tracking.simulation.user import LEVELS, Expertise, reply
from tracking.trackers.interface import Tracker

SUCCESS_REWARD = 20  # and -1 for each turn
AT_ONCE = 256
MOST_ATTEMPTS = 5  # after which a user whose first answer is still rejected gives up


class Episode(NamedTuple):
    dialogue: Dialogue
    done: tuple[str, ...] | None  # the goal that was carried out, unless the system or the user gave up
    utterances: int  # the dialogue's turns, and the answers that were rejected

    @property
    def success(self) -> bool:
        return self.done == self.dialogue.goal

    @property
    def reward(self) -> float:
        return SUCCESS_REWARD * self.success - self.utterances


class _User:
    """A simulated user with a random goal, who answers a dialogue manager."""

    def __init__(
        self, policy: Policy, expertise: Expertise, speaker: RecordedSpeaker, rng: np.random.Generator
    ) -> None:
        self._expertise, self._speaker, self._rng = expertise, speaker, rng
        goals = speaker.domain.ontology.goals
        self._goal, self.sampler = goals[rng.integers(len(goals))], speaker.begin(rng)
        self.manager = DialogueManager(self.sampler.context, policy, rng)
        self._turns: list[Turn] = []
        self._sources: list[Source] = []
        self._utterances = 0

    def answer(self, rejection: bool) -> Turn | None:
        """The next turn that the recogniser accepts, or None if either side gives up first."""
        domain, recogniser = self._speaker.domain, self._speaker.recogniser
        while True:
            source = self.sampler.draw(reply(self.manager.prompt, self._goal, domain, self._expertise, self._rng))
            self._utterances += 1
            if not (rejection and recogniser.rejects(source.row)):
                break
            if self.manager.reject().ends or self.manager.rejections >= MOST_ATTEMPTS:
                return None
        _, heard, posteriors = recogniser.example(source.row)
        self._turns.append(Turn.of_word(domain, self.manager.prompt, heard, posteriors))
        self._sources.append(source)
        return self._turns[-1]

    def episode(self, done: tuple[str, ...] | None) -> Episode:
        dialogue = Dialogue(
            self.sampler.context, tuple(self._turns), self._goal, self._speaker.name, tuple(self._sources)
        )
        return Episode(dialogue, done, self._utterances)


def simulate(
    speakers: Sequence[RecordedSpeaker],
    tracker: Tracker,
    policies: Sequence[Policy],
    count: int,
    seed: Sequence[int],
    levels: Sequence[Expertise] = LEVELS,
    *,
    rejection: bool = False,
) -> list[Episode]:
    """Dialogues shared evenly among speakers, levels of expertise and policies.

    Each has a generator of its own, so that systems under comparison meet the same goals.
    With `rejection`, the recogniser turns down the recordings that it would in live use.
    """
    cases = itertools.cycle(itertools.product(policies, levels, speakers))
    episodes: dict[int, Episode] = {}
    for numbers in batched(range(count), AT_ONCE):
        going = dict(enumerate(_User(*next(cases), np.random.default_rng([*seed, n])) for n in numbers))
        update = tracker.start_many([each.sampler.context for each in going.values()])
        while going:
            stop_if_cancelled()
            turns = {place: turn for place, user in going.items() if (turn := user.answer(rejection))}
            beliefs = dict(zip(turns, update(turns) if turns else [], strict=True))
            for place in list(going):
                decision = going[place].manager.accept(beliefs[place]) if place in beliefs else Decision(gave_up=True)
                if decision.ends:
                    episodes[numbers[place]] = going.pop(place).episode(decision.goal)
    return [episodes[number] for number in range(count)]
