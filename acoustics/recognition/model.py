"""A trained recogniser: one folder that holds all it needs and can be moved."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from acoustics.audio.segment import LONGEST_SECONDS
from acoustics.frontend.encoder import load_encoder
from acoustics.lexicon import Lexicon
from acoustics.network.layers import StateNetwork
from acoustics.recognition.calibration import Calibration
from acoustics.recognition.ensemble import Ensemble
from acoustics.recognition.hearing import Hearing, Listener, Member
from acoustics.recognition.settings import RecogniserSettings
from phonetrack.digests import file_digest
from phonetrack.errors import InputError, unknown_name
from phonetrack.names import find_name
from phonetrack.outputs import new_folder
from phonetrack.storage import Format, reading
from phonetrack.tensors import load_modules, save_modules

FORMAT = Format("model", 1)
ENCODER_FOLDER = "encoder"
ENCODER_WEIGHTS = f"{ENCODER_FOLDER}/model.safetensors"


class Recognition(NamedTuple):
    nbest: list[tuple[str, float]]  # every word asked about and its confidence, best first
    rejected: bool  # silence, noise, or speech that is none of the words


@dataclass(frozen=True)
class Model:
    lexicon: Lexicon
    settings: RecogniserSettings
    general: Ensemble
    speakers: Mapping[str, Ensemble] = field(default_factory=dict)

    @cached_property
    def listener(self) -> Listener:
        return Listener(self.lexicon)

    def ensemble(self, speaker: str | None) -> Ensemble:
        """A speaker's own networks and calibration, or the general ones for anyone else."""
        return self.speakers.get(find_name(speaker or "", self.speakers) or "", self.general)

    def only_for(self, speakers: Collection[str]) -> Model:
        """The same model without the names and networks of anyone else."""
        return replace(self, speakers={name: own for name, own in self.speakers.items() if find_name(name, speakers)})

    def hear(self, samples: np.ndarray, sample_rate: int, speaker: str | None = None) -> Hearing:
        """Scores and pooled posteriors of one recording: mono samples in [-1, 1] at any rate."""
        if samples.ndim != 1 or not np.isfinite(samples).all() or len(samples) > LONGEST_SECONDS * sample_rate:
            raise InputError(f"A recording must be one channel of finite samples, of at most {LONGEST_SECONDS} s.")
        return self.hear_features(self.settings.features.of_audio(samples, sample_rate), speaker)

    def hear_features(self, features: np.ndarray, speaker: str | None = None) -> Hearing:
        ensemble = self.ensemble(speaker)
        return self.listener.hear(ensemble.final, [features], ensemble.calibration.final())[0]

    def recognize(
        self, samples: np.ndarray, sample_rate: int, *, speaker: str | None = None, words: Sequence[str] | None = None
    ) -> Recognition:
        """Recognise one recording among `words`, or among all that the model knows."""
        return self.decide(self.hear(samples, sample_rate, speaker), self.columns(words))

    def decide(self, hearing: Hearing, columns: Sequence[int]) -> Recognition:
        scores = hearing.scores[columns].astype(float)
        if not np.isfinite(scores).all():
            raise InputError("The model gives scores that are not numbers, so its weights are damaged.")
        confidence, names = softmax(scores), self.lexicon.words
        nbest = [(names[columns[i]], float(confidence[i])) for i in np.argsort(-scores, kind="stable")]
        return Recognition(nbest, bool(scores.max() <= hearing.least_score))

    def columns(self, words: Sequence[str] | None) -> list[int]:
        """Where the scores of `words` lie."""
        names = list(dict.fromkeys(map(self.lexicon.spelling, words))) if words else self.lexicon.words
        for name in names:
            if name not in self.lexicon.index:
                raise unknown_name("word", name, self.lexicon.words)
        return [self.lexicon.index[name] for name in names]

    def save(self, folder: Path) -> None:
        """Write to a new or empty folder."""
        ensembles = [self.general, *self.speakers.values()]
        members = list(dict.fromkeys(member for each in ensembles for member in (*each.final, *each.folds)))
        numbers = {member: number for number, member in enumerate(members)}
        general, *speakers = (
            {
                "final": [numbers[member] for member in each.final],
                "folds": [numbers[member] for member in each.folds],
                "calibration": each.calibration._asdict(),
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
            save_modules([member.network for member in members], draft / "weights.safetensors")
            if features.encoder:
                load_encoder(features.encoder, features.layer).save(draft / ENCODER_FOLDER)
                description["encoder"] = file_digest(draft / ENCODER_WEIGHTS)
            FORMAT.write_json(draft / "model.json", description)

    @classmethod
    def load(cls, folder: Path) -> Model:
        if not (folder / "model.json").is_file():
            raise InputError(f"{folder} is not a model: it has no model.json. A run's model is in adapt/model.")
        with reading(folder / "model.json"):
            return cls._from_description(FORMAT.read_json(folder / "model.json"), folder)

    @classmethod
    def _from_description(cls, description: dict[str, Any], folder: Path) -> Model:
        if "encoder" in description and file_digest(folder / ENCODER_WEIGHTS) != description["encoder"]:
            raise InputError(f"{folder / ENCODER_WEIGHTS} is damaged: these are not the weights that were saved.")
        settings = RecogniserSettings().updated(description["settings"])
        if settings.features.encoder:
            settings = settings.updated({"features": {"encoder": str(folder.resolve() / ENCODER_FOLDER)}})
        lexicon = Lexicon.of(description["lexicon"], description["phones"])
        seen = description["seen"]
        networks = [StateNetwork(settings.network, settings.features, lexicon.states) for _ in seen]
        load_modules(networks, folder / "weights.safetensors")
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
            )
            for each in (description["general"], *description["speakers"].values())
        )
        return cls(lexicon, settings, general, dict(zip(description["speakers"], speakers, strict=True)))
