"""What a stage is given: the recipe, and the stored outputs of earlier stages."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from acoustics.cache import Cache
from acoustics.corpora.importers import list_corpus
from acoustics.corpora.listing import TRAIN, Listing
from acoustics.frontend.store import Utterance, read_features
from acoustics.lexicon import Lexicon
from phonetrack.storage import Format
from recipes.recipe import DEMO, Recipe


@dataclass
class Run:
    recipe: Recipe
    folder: Path

    @staticmethod
    def write_summary(folder: Path, **content: Any) -> None:
        """Each stage may leave a `summary.json` for later stages and the report."""
        Format("summary", 1).write_json(folder / "summary.json", content)

    def summary(self, stage: str) -> dict[str, Any]:
        return Format("summary", 1).read_json(self.folder / stage / "summary.json")

    @property
    def corpus_path(self) -> Path:
        return self.folder / "demo-corpus" if self.recipe.corpus == DEMO else Path(self.recipe.corpus)

    @cached_property
    def listing(self) -> Listing:
        return list_corpus(self.corpus_path)

    @cached_property
    def lexicon(self) -> Lexicon:
        prepared = self.summary("prepare")
        return Lexicon.of(prepared["lexicon"], prepared["phones"])

    @cached_property
    def targets(self) -> list[str]:
        return self.summary("prepare")["targets"]

    @cached_property
    def utterances(self) -> list[Utterance]:
        return read_features(self.folder / "features/features.h5")

    @property
    def training(self) -> list[Utterance]:
        return [each for each in self.utterances if each.label.split == TRAIN]

    @cached_property
    def cache(self) -> Cache:
        return Cache.read(self.folder / "cache/posteriors.h5")
