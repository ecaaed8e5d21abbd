"""What a stage is given: the recipe, and the stored outputs of earlier stages."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from acoustics.cache import Cache
from acoustics.corpora.checks import Findings, examine
from acoustics.corpora.importers import list_corpus
from acoustics.corpora.listing import TRAIN, Listing
from acoustics.frontend.store import Utterance, read_features
from acoustics.lexicon import Lexicon, lexicon_for
from phonetrack.errors import InputError
from phonetrack.storage import Format
from recipes.recipe import DEMO, Recipe, load_recipe
from recipes.run_folder import RUN
from recipes.stage_folder import StageFolder

if TYPE_CHECKING:  # lhotse takes seconds to import, and a run that is up to date needs neither
    from lhotse import CutSet

    from tracking.calls.files import Calls

SUMMARY = Format("summary", 1)


@dataclass
class Run:
    recipe: Recipe
    folder: Path
    allow_commands: bool = False
    # Runs another recipe in a folder, up to a stage. The pipeline gives it, since stages cannot import the pipeline.
    run_inside: Callable[[Recipe, Path, str], object] = lambda recipe, folder, last: None

    @classmethod
    def open(cls, folder: Path, *, allow_commands: bool = False) -> Run:
        """A run that was made earlier."""
        if not (folder / "recipe.toml").is_file():
            raise InputError(f"{folder} holds no run. Give the folder that `run --out` wrote.")
        return cls(load_recipe(folder / "recipe.toml"), folder.resolve(), allow_commands)

    def has(self, stage: str) -> bool:
        """Whether a stage is finished, and was made from what the stages before it hold now."""
        return stage in RUN.read_json(self.folder / "run.json")["stages"]

    def files(self, stage: str, suffix: str) -> list[Path]:
        return StageFolder(self.folder, stage).files(suffix)

    def release_corpus(self) -> None:
        """Its listing and cuts take memory that later stages can use better."""
        for name in ("listing", "findings", "cuts"):
            vars(self).pop(name, None)

    @staticmethod
    def write_summary(folder: Path, **content: Any) -> None:
        """Each stage may leave a `summary.json` for later stages and the report."""
        SUMMARY.write_json(folder / "summary.json", content)

    def summary(self, stage: str) -> dict[str, Any]:
        return SUMMARY.read_json(self.folder / stage / "summary.json")

    @property
    def corpus_path(self) -> Path:
        return self.folder / "demo-corpus" if self.recipe.corpus == DEMO else Path(self.recipe.corpus)

    @cached_property
    def listing(self) -> Listing:
        return list_corpus(self.corpus_path, self.recipe.select, allow_commands=self.allow_commands)

    @cached_property
    def given_lexicon(self) -> Lexicon:
        """From the recipe's files, where `lexicon` is the one that `prepare` stored."""
        return lexicon_for(self.listing.words, self.recipe.lexicon, self.recipe.extra_words)

    @cached_property
    def findings(self) -> Findings:
        return examine(self.listing, self.given_lexicon, split=True)

    @cached_property
    def calls(self) -> list[Calls]:
        from tracking.calls.files import read_calls

        own = self.recipe.calls
        root = Path(own.data_root) if own.data_root else None
        return [read_calls(Path(each), root) for each in (own.train_a, own.train_b, own.test_list) if each]

    @cached_property
    def cuts(self) -> CutSet:
        """One for each recording."""
        from acoustics.corpora.manifest import read_cuts

        if not self.has("prepare"):
            raise InputError(f"{self.folder} has no recordings: its prepare stage has not run.")
        return read_cuts(self.folder / "prepare/cuts.jsonl.gz", allow_commands=self.allow_commands)

    @cached_property
    def lexicon(self) -> Lexicon:
        prepared = self.summary("prepare")
        return Lexicon.of(prepared["lexicon"], prepared["phones"])

    @cached_property
    def targets(self) -> list[str]:
        return self.summary("prepare")["targets"]

    @cached_property
    def utterances(self) -> list[Utterance]:
        return read_features(self.files("features", ".h5"))

    @property
    def training(self) -> list[Utterance]:
        return [each for each in self.utterances if each.label.split == TRAIN]

    @cached_property
    def cache(self) -> Cache:
        return Cache.read(self.folder / "cache/posteriors.h5")
