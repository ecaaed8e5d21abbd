"""Simulated users talking to a tracker and a policy."""

import itertools
from collections.abc import Callable, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from phonetrack.workers import stop_if_cancelled
from tracking.dialogue import Dialogue, Example, Source, Turn
from tracking.manager import Decision, DialogueManager
from tracking.policies import GIVING_UP
from tracking.policies.interface import Policy
from tracking.simulation.speaker import RecordedSpeaker
from tracking.simulation.user import LEVELS, Expertise, reply
from tracking.trackers.interface import Tracker

SUCCESS_REWARD = 20  # and -1 for each turn
AT_ONCE = 256
SECONDS_A_TURN = 4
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

    def cost(self, patience: float) -> float:
        """In turns, where a wrong action costs `patience` of them."""
        return self.utterances + (0 if self.success else GIVING_UP if self.done is None else patience)


# What the manager is told of a row: how it was heard, and the ratio `Turn.other` if the tracker weighs that.
Hearing = Callable[[RecordedSpeaker, int], tuple[Example, float | None]]


def _hearing(tracker: Tracker, rejection: bool) -> Hearing:
    def hear(speaker: RecordedSpeaker, row: int) -> tuple[Example, float | None]:
        sound = speaker.recogniser.example(row)
        if not rejection:
            return sound._replace(rejected=False), None
        return sound, speaker.other(row) if tracker.weighs_other else None

    return hear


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

    def answer(self, hearing: Hearing, intrusions: float) -> Turn | None:
        """The next turn that the manager accepts, or None if either side gives up first."""
        speaker, rng = self._speaker, self._rng
        while True:
            if intrusions and speaker.other_words and rng.random() < intrusions:
                source = Source(row := speaker.other_words[rng.integers(len(speaker.other_words))], "", row)
            else:
                source = self.sampler.draw(reply(self.manager.prompt, self._goal, speaker.domain, self._expertise, rng))
                self._utterances += 1
            self.manager.wait(SECONDS_A_TURN)
            if turn := self.manager.turn(*hearing(speaker, source.row)):
                break
            if self.manager.reject().ends or self.manager.rejections >= MOST_ATTEMPTS:
                return None
        self._turns.append(turn)
        self._sources.append(source)
        return turn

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
    intrusions: float = 0,
) -> list[Episode]:
    """Dialogues shared evenly among speakers, levels of expertise and policies.

    Each has a generator of its own, so that systems under comparison meet the same goals.
    With `rejection`, recordings are turned down or doubted as in live use. `intrusions` is the share of sounds that
    are no answer, but another word of the speaker's. Those do not count as utterances.
    """
    cases = itertools.cycle(itertools.product(policies, levels, speakers))
    episodes: dict[int, Episode] = {}
    hearing = _hearing(tracker, rejection)
    for numbers in batched(range(count), AT_ONCE):
        going = dict(enumerate(_User(*next(cases), np.random.default_rng([*seed, n])) for n in numbers))
        update = tracker.start_many([each.sampler.context for each in going.values()])
        while going:
            stop_if_cancelled()
            turns = {place: turn for place, user in going.items() if (turn := user.answer(hearing, intrusions))}
            beliefs = dict(zip(turns, update(turns) if turns else [], strict=True))
            for place in list(going):
                decision = going[place].manager.accept(beliefs[place]) if place in beliefs else Decision(gave_up=True)
                if decision.ends:
                    episodes[numbers[place]] = going.pop(place).episode(decision.goal)
    return [episodes[number] for number in range(count)]


def false_commands(
    speakers: Sequence[RecordedSpeaker], tracker: Tracker, policy: Policy, count: int, seed: Sequence[int]
) -> float | None:
    """Commands an hour, while the speakers say a word that is no command every `SECONDS_A_TURN`, `count` in all."""
    if not (speakers := [each for each in speakers if each.other_words]):
        return None
    rng, hearing, commands = np.random.default_rng(seed), _hearing(tracker, rejection=True), 0
    for speaker in speakers:
        manager = None
        for row in rng.choice(speaker.other_words, words := -(-count // len(speakers))).tolist():
            stop_if_cancelled()
            if not manager:
                manager, update = DialogueManager(speaker.context, policy, rng), tracker.start(speaker.context)
            manager.wait(SECONDS_A_TURN)
            turn = manager.turn(*hearing(speaker, row))
            decision = manager.accept(update(turn)) if turn else manager.reject()
            commands += decision.goal is not None
            manager = None if decision.ends else manager
    return commands / (words * len(speakers) * SECONDS_A_TURN / 3600)
