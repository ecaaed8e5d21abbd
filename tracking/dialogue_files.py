"""Simulated dialogues on disk. A file holds one part of one vocabulary, and points to the cache that it samples."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from acoustics.cache import Cache
from phonetrack.errors import InputError
from phonetrack.storage import Format, reading
from tracking.dialogue import Act, Context, Dialogue, Source, Turn
from tracking.ontology import Domain, Ontology
from tracking.profile import CachedRecogniser

FORMAT = Format("dialogues", 1)

Part = Literal["train", "extra", "test"]  # A and B from training takes, and B from test takes
PARTS: tuple[Part, ...] = ("train", "extra", "test")


class DialogueSet(NamedTuple):
    vocabulary: int  # from 1
    part: Part
    domain: Domain
    dialogues: list[Dialogue]

    @property
    def name(self) -> str:
        return f"{self.part}-{self.vocabulary}"


def write_set(folder: Path, dialogues: DialogueSet, cache: Cache, cache_path: str) -> None:
    """`cache_path` leads from `folder` to the file of `cache`."""

    def plain(dialogue: Dialogue) -> dict[str, Any]:
        pairs = zip(dialogue.turns, dialogue.sources, strict=True)
        turns = [{"prompt": turn.system[0], "heard": turn.heard, **source._asdict()} for turn, source in pairs]
        return {
            "speaker": dialogue.speaker,
            "goal": dialogue.goal,
            "accuracy": dialogue.context.accuracy,
            "examples": {word: [each.row for each in own] for word, own in dialogue.context.examples.items()},
            "turns": turns,
        }

    ontology = dialogues.domain.ontology
    content = {
        "vocabulary": dialogues.vocabulary,
        "part": dialogues.part,
        "cache": {"path": cache_path, "signature": cache.signature},
        "ontology": {"slots": ontology.slots, "goals": ontology.goals},
        "values": list(ontology.pairs),
        "commands": dialogues.domain.commands,
        "dialogues": list(map(plain, dialogues.dialogues)),
    }
    FORMAT.write_json(folder / f"{dialogues.name}.json", content, indent=None)


def read_sets(path: Path, parts: Sequence[Part] = PARTS) -> list[DialogueSet]:
    """One file of any part, or a folder's files of `parts`, by vocabulary."""
    files = [path]
    if path.is_dir():
        files = [each for each in path.iterdir() if re.fullmatch(rf"({'|'.join(parts)})-\d+\.json", each.name)]
        if not files:
            raise InputError(f"{path} has no dialogue files such as {parts[0]}-1.json.")
    caches: dict[str, Cache] = {}
    return sorted((_read_set(each, caches) for each in files), key=lambda it: (it.vocabulary, PARTS.index(it.part)))


def _read_set(path: Path, caches: dict[str, Cache]) -> DialogueSet:
    content = FORMAT.read_json(path)
    with reading(path):
        place = os.path.normpath(path.resolve().parent / content["cache"]["path"])
        cache = caches[place] = caches.get(place) or Cache.read(Path(place))
        if cache.signature != content["cache"]["signature"]:
            raise InputError(f"{path} was simulated from another cache than {place}. Run the simulate stage again.")
        ontology = Ontology(tuple(content["ontology"]["slots"]), tuple(map(tuple, content["ontology"]["goals"])))
        domain = Domain(ontology, tuple(content["commands"]), cache.lexicon)
        recogniser = CachedRecogniser(cache, domain)
        dialogues = [_dialogue(each, domain, recogniser) for each in content["dialogues"]]
        return DialogueSet(content["vocabulary"], content["part"], domain, dialogues)


def _dialogue(plain: dict[str, Any], domain: Domain, recogniser: CachedRecogniser) -> Dialogue:
    turns = tuple(
        Turn.of_word(domain, Act(*t["prompt"]), t["heard"], recogniser.cache.posteriors(t["row"]))
        for t in plain["turns"]
    )
    sources = tuple(Source(t["row"], t["word"], t["take"]) for t in plain["turns"])
    examples = {word: tuple(map(recogniser.example, rows)) for word, rows in plain["examples"].items()}
    context = Context(domain, tuple(plain["accuracy"]), examples)
    return Dialogue(context, turns, tuple(plain["goal"]), plain["speaker"], sources)
