"""Simulated users talking to a tracker and a policy."""

import itertools
from collections.abc import Sequence

import numpy as np

from tracking.dialogue import Dialogue, Kind, Prompt, Source, Turn
from tracking.simulation.policy import ThresholdPolicy
from tracking.simulation.user import LEVELS, Expertise, reply
from tracking.simulation.voice import Voice
from tracking.trackers.interface import Tracker

MOST_TURNS = 20
SUCCESS_REWARD = 20  # and -1 for each turn
THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.85, 0.95)


def converse(
    voice: Voice, expertise: Expertise, tracker: Tracker, policy: ThresholdPolicy, rng: np.random.Generator
) -> tuple[Dialogue, float]:
    """One dialogue about a random goal, and its reward. At the limit of turns the system acts on what it has."""
    ontology = voice.domain.ontology
    goal = ontology.goals[rng.integers(len(ontology.goals))]
    conversation = voice.begin(rng)
    update = tracker.start(conversation.context)
    exchanges: list[tuple[Turn, Source]] = []
    prompt: Prompt | None = Prompt(Kind.HELLO)
    while prompt is not None and len(exchanges) < MOST_TURNS:
        turn, source = conversation.say(reply(prompt, goal, voice.domain, expertise, rng), prompt)
        exchanges.append((turn, source))
        belief = update(turn)
        prompt = policy.prompt(belief, ontology, rng)
    turns, sources = zip(*exchanges, strict=True)
    success = ontology.goals[ontology.joint(belief).argmax()] == goal
    return Dialogue(conversation.context, turns, goal, voice.speaker, sources), SUCCESS_REWARD * success - len(turns)


def simulate(
    voices: Sequence[Voice], tracker: Tracker, policies: Sequence[ThresholdPolicy], count: int, seed: Sequence[int]
) -> list[tuple[Dialogue, float]]:
    """Dialogues and their rewards, shared evenly among voices, levels of expertise and policies.

    Each has a generator of its own, so that systems under comparison meet the same goals.
    """
    cases = itertools.cycle(itertools.product(policies, LEVELS, voices))
    return [
        converse(voice, level, tracker, policy, np.random.default_rng([*seed, number]))
        for number, (policy, level, voice) in zip(range(count), cases, strict=False)
    ]


def tuned_policy(voices: Sequence[Voice], tracker: Tracker, count: int, seed: Sequence[int]) -> ThresholdPolicy:
    """The thresholds on a grid that earn the most reward in `count` dialogues each."""
    grid = [ThresholdPolicy(*pair) for pair in itertools.combinations(THRESHOLDS, 2)]
    return max(grid, key=lambda policy: sum(r for _, r in simulate(voices, tracker, [policy], count, seed)))
