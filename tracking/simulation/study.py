"""The dialogue corpus of Casanueva et al.: for each drawn vocabulary, domains A and B with no command shared."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from acoustics.cache import Cache
from phonetrack.errors import unknown_name
from phonetrack.settings import Settings
from phonetrack.storage import Format
from tracking.dialogue import Context, Dialogue, Kind, Prompt, Source, Turn
from tracking.ontology import Domain, Ontology, bundled_ontologies, draw_domains
from tracking.simulation.dialogues import simulate, tuned_policy
from tracking.simulation.policy import ThresholdPolicy
from tracking.simulation.voice import Voice, shared_words
from tracking.trackers.rules import WangLemon

FORMAT = Format("dialogues", 1)
# The two settings of the collecting policy: the chances of a random action and of another order of slots.
VARIATIONS = ((0.05, 0.2), (0.2, 0.6))


class SimulateSettings(Settings):
    ontology: str = ""  # a file; without one, the largest bundled ontology that the corpus can fill
    users: tuple[str, ...] = ()  # without any, all target speakers
    vocabularies: int = Field(default=1, ge=1, le=100)
    dialogues: int = Field(default=1000, ge=10, le=1_000_000)  # in each domain
    extra_dialogues: int = Field(default=200, ge=0, le=1_000_000)  # in B, for training
    tuning_dialogues: int = Field(default=180, ge=1, le=100_000)  # for each pair of thresholds
    oracle_accuracy: bool = False


@dataclass(frozen=True)
class Vocabulary:
    a: Domain
    b: Domain
    policy: ThresholdPolicy
    train: list[Dialogue]  # in A, from training takes
    extra: list[Dialogue]  # in B, from training takes
    test: list[Dialogue]  # in B, from test takes


def simulate_vocabulary(cache: Cache, settings: SimulateSettings, seed: Sequence[int]) -> Vocabulary:
    users = list(settings.users or cache.speakers)
    for user in set(users) - set(cache.speakers):
        raise unknown_name("user", user, cache.speakers)
    ontologies = [Ontology.read(Path(settings.ontology))] if settings.ontology else bundled_ontologies()
    a, b = draw_domains(ontologies, shared_words(cache, users), cache.lexicon, np.random.default_rng(seed))

    def voices(domain: Domain, split: str) -> list[Voice]:
        return [Voice(cache, domain, user, split, oracle=settings.oracle_accuracy) for user in users]

    policy = tuned_policy(voices(a, "train"), WangLemon(), settings.tuning_dialogues, [*seed, 1])
    policies = [policy._replace(random_action=action, random_order=order) for action, order in VARIATIONS]

    def collect(domain: Domain, split: str, count: int, stream: int) -> list[Dialogue]:
        return [each for each, _ in simulate(voices(domain, split), WangLemon(), policies, count, [*seed, stream])]

    train, extra = (collect(a, "train", settings.dialogues, 2), collect(b, "train", settings.extra_dialogues, 3))
    return Vocabulary(a, b, policy, train, extra, collect(b, "test", settings.dialogues, 4))


def write_vocabulary(path: Path, vocabulary: Vocabulary) -> None:
    def plain(dialogue: Dialogue) -> dict[str, Any]:
        turns = [
            {"prompt": turn.prompt, "heard": turn.heard, **source._asdict()}
            for turn, source in zip(dialogue.turns, dialogue.sources, strict=True)
        ]
        return {
            "speaker": dialogue.speaker,
            "goal": dialogue.goal,
            "accuracy": dialogue.context.accuracy,
            "turns": turns,
        }

    content = {
        "ontology": {"slots": vocabulary.a.ontology.slots, "goals": vocabulary.a.ontology.goals},
        "commands": {"A": vocabulary.a.commands, "B": vocabulary.b.commands},
        "policy": {"request": vocabulary.policy.request, "confirm": vocabulary.policy.confirm},
        **{part: [plain(each) for each in getattr(vocabulary, part)] for part in ("train", "extra", "test")},
    }
    FORMAT.write_json(path, content, indent=None)


def read_vocabulary(path: Path, cache: Cache) -> Vocabulary:
    """`cache` is the one that the dialogues were sampled from, and gives their posteriors."""
    content = FORMAT.read_json(path)
    ontology = Ontology(tuple(content["ontology"]["slots"]), tuple(map(tuple, content["ontology"]["goals"])))
    a, b = (Domain(ontology, tuple(content["commands"][name]), cache.lexicon) for name in "AB")

    def dialogue(plain: dict[str, Any], domain: Domain) -> Dialogue:
        turns = tuple(
            Turn(Prompt(Kind(t["prompt"][0]), *t["prompt"][1:]), t["heard"], cache.posteriors(t["row"]))
            for t in plain["turns"]
        )
        sources = tuple(Source(t["row"], t["word"], t["take"]) for t in plain["turns"])
        return Dialogue(
            Context(domain, tuple(plain["accuracy"])), turns, tuple(plain["goal"]), plain["speaker"], sources
        )

    parts = {"train": a, "extra": b, "test": b}
    dialogues = {part: [dialogue(each, domain) for each in content[part]] for part, domain in parts.items()}
    return Vocabulary(a, b, ThresholdPolicy(**content["policy"]), **dialogues)
