"""A trained recogniser: one folder that holds all it needs and can be moved."""

from collections import defaultdict
from pathlib import Path
from typing import Any, Self

import numpy as np

from acoustics.decoding.calibration import Calibration
from acoustics.decoding.ensemble import Ensemble
from acoustics.decoding.network import Inputs, StoredNetwork
from acoustics.decoding.recogniser import Recogniser
from acoustics.decoding.search import Member
from acoustics.english import model_folder
from acoustics.lexicon import Lexicon
from acoustics.settings import FIRST_RELEASE, RecogniserSettings
from phonetrack.digests import file_digest
from phonetrack.errors import InputError, needing_the_full_install
from phonetrack.outputs import new_folder
from phonetrack.settings import merged
from phonetrack.storage import Format, reading
from phonetrack.weights import read_weights, write_weights

FORMAT = Format("model", 2)  # version 1 has no graph, and holds an encoder in transformers' own form
GRAPH, WEIGHTS, ENCODER_FOLDER = "network.onnx", "weights.safetensors", "encoder"


class Model(Recogniser):
    @classmethod
    def of(cls, recogniser: Recogniser) -> Self:
        return cls(recogniser.lexicon, recogniser.settings, recogniser.general, recogniser.speakers)

    def save(self, folder: str | Path) -> None:
        """Write to a new or empty folder."""
        folder, ensembles = Path(folder), [self.general, *self.speakers.values()]
        members = list(dict.fromkeys(member for each in ensembles for member in (*each.final, *each.folds)))
        numbers = {member: number for number, member in enumerate(members)}
        general, *speakers = (
            {
                "final": [numbers[member] for member in each.final],
                "folds": [numbers[member] for member in each.folds],
                "calibration": each.calibration._asdict(),
                "pronunciations": each.pronunciations,
            }
            for each in ensembles
        )
        features = self.settings.features
        settings = self.settings.updated(  # a model holds no path of the machine that made it
            {"features": {"encoder": features.encoder and ENCODER_FOLDER}, "align": {"alignments": "", "table": ""}}
        )
        differences = {seen: " ".join(sorted(seen ^ members[0].seen)) for seen in {member.seen for member in members}}
        description: dict[str, Any] = {
            "settings": settings.model_dump(include=set(RecogniserSettings.model_fields)),
            "phones": self.lexicon.phones,
            "general": general,
            "speakers": dict(zip(self.speakers, speakers, strict=True)),
            "lexicon": self.lexicon.entries,
            # Digests of the recordings that the general networks saw, and where each network differs from those.
            "recordings": " ".join(sorted(members[0].seen)),
            "seen": [differences[member.seen] for member in members],
            "unheard": [sorted(self.lexicon.entries.keys() - member.words) for member in members],
        }
        with new_folder(folder) as draft:
            (draft / GRAPH).write_bytes(members[0].network.graph)
            description["graph"] = file_digest(draft / GRAPH)
            # What another network shares with the first, such as an encoder, is stored once.
            first = members[0].network.weights
            weights = {
                f"{numbers[member]}.{name}": own
                for member in members
                for name, own in member.network.weights.items()
                if member is members[0] or not np.array_equal(own, first[name])
            }
            write_weights(draft / WEIGHTS, weights)
            if features.encoder:
                features.loaded_encoder.save(draft / ENCODER_FOLDER)
            FORMAT.write_json(draft / "model.json", description)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open a model's folder, or the bundled model `english`."""
        folder = model_folder(folder)
        if not (folder / "model.json").is_file():
            raise InputError(f"{folder} is not a model: it has no model.json. A run's model is in adapt/model.")
        with reading(folder / "model.json"):
            return cls._from_description(FORMAT.read_json(folder / "model.json"), folder)

    @classmethod
    def _from_description(cls, description: dict[str, Any], folder: Path) -> Self:
        settings = RecogniserSettings().updated(merged(FIRST_RELEASE, description["settings"]))
        if settings.features.encoder:
            settings = settings.updated({"features": {"encoder": str(folder.resolve() / ENCODER_FOLDER)}})
        lexicon = Lexicon.of(description["lexicon"], description["phones"])
        seen = description["seen"]
        networks = _networks(folder, len(seen), description.get("graph"), settings)
        everything = frozenset(description["recordings"].split())
        digests = {own: frozenset(own.split()) ^ everything for own in set(seen)}  # shared, since they can be large
        members = [
            Member(network, digests[own], frozenset(lexicon.words).difference(unheard))
            for network, own, unheard in zip(networks, seen, description["unheard"], strict=True)
        ]
        general, *speakers = (
            Ensemble(
                tuple(members[number] for number in each["final"]),
                tuple(members[number] for number in each["folds"]),
                Calibration(**each["calibration"]),
                {word: tuple(phones) for word, phones in each.get("pronunciations", {}).items()},
            )
            for each in (description["general"], *description["speakers"].values())
        )
        return cls(lexicon, settings, general, dict(zip(description["speakers"], speakers, strict=True)))


def _networks(folder: Path, count: int, graph_digest: str | None, settings: RecogniserSettings) -> list[StoredNetwork]:
    weights: dict[int, dict[str, np.ndarray]] = defaultdict(dict)
    for key, values in read_weights(folder / WEIGHTS).items():
        number, _, name = key.partition(".")
        weights[int(number)][name] = values
    if graph_digest is None:
        with needing_the_full_install():
            from acoustics.training.conversion import graph_of, trainable
        graph = graph_of(trainable(weights[0], settings))
    elif file_digest(folder / GRAPH) == graph_digest:
        graph = (folder / GRAPH).read_bytes()
    else:
        raise InputError(f"{folder / GRAPH} is damaged: it is not the graph that was saved.")
    inputs = Inputs.for_settings(settings.network, settings.features)
    return [StoredNetwork(graph, weights[0] | weights[number], inputs) for number in range(count)]
