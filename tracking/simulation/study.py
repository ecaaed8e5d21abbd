"""The dialogue corpus of Casanueva et al.: for each drawn vocabulary, domains A and B with no command shared."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from acoustics.cache import Cache
from phonetrack.errors import unknown_name
from phonetrack.names import find_name
from tracking.dialogue import Dialogue
from tracking.dialogue_files import PARTS, DialogueSet, Part
from tracking.ontology import Domain, draw_domains
from tracking.ontology_files import bundled_ontologies, read_ontology
from tracking.policies.thresholds import ThresholdPolicy
from tracking.settings import SimulateSettings
from tracking.simulation.dialogues import simulate
from tracking.simulation.speaker import RecordedSpeaker, shared_words
from tracking.trackers.rules import WangLemon

# The two settings of the collecting policy: the chances of a random action and of another order of slots.
VARIATIONS = ((0.05, 0.2), (0.2, 0.6))


class Vocabulary(NamedTuple):
    policy: ThresholdPolicy
    train: DialogueSet  # in A, from training takes
    extra: DialogueSet  # in B, from training takes
    test: DialogueSet  # in B, from test takes


def collecting_policy(
    speakers: Sequence[RecordedSpeaker], settings: SimulateSettings, seed: Sequence[int]
) -> ThresholdPolicy:
    """The thresholds on a grid with which the rule tracker earns the most reward."""

    def reward(policy: ThresholdPolicy) -> float:
        episodes = simulate(speakers, WangLemon(), [policy], settings.tuning_dialogues, seed)
        return sum(settings.reward * each.success - each.utterances for each in episodes)

    grid = [
        each._replace(most_turns=settings.most_turns) for each in ThresholdPolicy.grid() if each.request < each.confirm
    ]
    return max(grid, key=reward)


def collected(
    speakers: Sequence[RecordedSpeaker], policy: ThresholdPolicy, count: int, seed: Sequence[int]
) -> list[Dialogue]:
    """Dialogues with the rule tracker, under two variations of `policy`."""
    policies = [policy._replace(random_action=action, random_order=order) for action, order in VARIATIONS]
    return [episode.dialogue for episode in simulate(speakers, WangLemon(), policies, count, seed)]


def simulate_vocabulary(cache: Cache, settings: SimulateSettings, run_seed: int = 0, number: int = 1) -> Vocabulary:
    users = [find_name(name, cache.speakers) or name for name in settings.users or cache.speakers]
    seed = [run_seed, number]
    for user in set(users) - set(cache.speakers):
        raise unknown_name("user", user, cache.speakers)
    ontologies = [read_ontology(Path(settings.ontology)).ontology] if settings.ontology else bundled_ontologies()
    a, b = draw_domains(ontologies, shared_words(cache, users), cache.lexicon, np.random.default_rng(seed))

    def speakers(domain: Domain, split: str) -> list[RecordedSpeaker]:
        return [
            RecordedSpeaker(cache, domain, user, split, oracle=settings.oracle_accuracy, sharpness=settings.sharpness)
            for user in users
        ]

    policy = collecting_policy(speakers(a, "train"), settings, [*seed, 1])

    def collect(part: Part, domain: Domain, split: str, count: int) -> DialogueSet:
        stream = [*seed, 2 + PARTS.index(part)]
        return DialogueSet(number, part, domain, collected(speakers(domain, split), policy, count, stream))

    return Vocabulary(
        policy,
        collect("train", a, "train", settings.dialogues),
        collect("extra", b, "train", settings.extra_dialogues),
        collect("test", b, "test", settings.test_dialogues or settings.dialogues),
    )
