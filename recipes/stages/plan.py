"""The stages of a recipe, in order, with all that each depends on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from phonetrack.digests import digests
from recipes.recipe import Recipe
from recipes.stages import state
from recipes.stages.run import Run


@dataclass(frozen=True)
class Stage:
    """Its function writes into the folder it is given, and may use only what the other fields declare.

    Functions are given by name and imported when they run, so that a run that is up to date loads no torch or lhotse.
    """

    function: str  # as `module:function`, in this package
    needs: tuple[str, ...] = ()  # earlier stages
    settings: tuple[str, ...] = ()  # fields of the recipe
    outside: Callable[[Run], Any] = lambda run: None  # the state of files outside the run
    revision: int = 1  # raise it when a change to the code makes earlier outputs wrong
    disk: str = ""  # the function of `disk` that gives the bytes that it needs, if they are worth counting
    content: Callable[[Path], object] | None = None  # what later stages depend on, if not all of its files
    quotes_paths: bool = False  # then it depends on all of the files that it needs

    @property
    def name(self) -> str:
        return self.function.partition(":")[2]

    def make(self, run: Run, out: Path) -> None:
        resolve_name(f"{__package__}.{self.function}")(run, out)

    def bytes_needed(self, run: Run) -> float:
        return resolve_name(f"{__package__}.disk:{self.disk}")(run) if self.disk else 0


_DIALOGUES = (
    Stage(
        "dialogue:simulate",
        ("cache",),
        ("simulate", "seed"),
        lambda run: digests(run.recipe.simulate.ontology),
        disk="dialogues",
    ),
    Stage(
        "dialogue:track", ("cache", "simulate"), ("track", "seed"), lambda run: digests(run.recipe.track.phone_encoder)
    ),
)
STAGES = (
    Stage(
        "inputs:prepare",
        settings=("corpus", "select", "lexicon", "targets"),
        outside=state.corpus_state,
        content=state.prepared_content,
    ),
    Stage("inputs:perturb", settings=("perturb",)),
    Stage("inputs:features", ("prepare", "perturb"), ("features",), state.features_state, disk="features"),
    Stage(
        "acoustic:align",
        ("prepare", "features"),
        ("align", "trained_on"),
        lambda run: digests(run.recipe.align.alignments, run.recipe.align.table),
        disk="alignments",
    ),
    Stage(
        "acoustic:train", ("prepare", "features", "align"), ("network", "train", "seed", "trained_on"), disk="training"
    ),
    Stage("acoustic:adapt", ("prepare", "features", "train"), ("adapt", "trained_on"), disk="adaptation"),
    Stage("acoustic:decode", ("prepare", "features", "adapt"), disk="hearings"),
    Stage("acoustic:cache", ("prepare", "features", "decode"), disk="hearings"),
    *_DIALOGUES,
    Stage(
        "summary:report",
        ("prepare", "train", "adapt", "cache", "simulate", "track"),
        ("corpus", "preset", "published", "protocol"),
        quotes_paths=True,
        revision=3,
    ),
)
FROM_CACHE = (
    Stage("inputs:cache", outside=lambda run: digests(run.recipe.cache)),
    *_DIALOGUES,
    Stage("summary:report", ("cache", "simulate", "track"), ("cache", "published", "protocol"), revision=3),
)
FROM_CALLS = (
    Stage("calls:track", settings=("calls", "track"), outside=state.calls_state),
    Stage("calls:report", ("track",), revision=2),
)
MANIFESTS = Stage("inputs:manifests")  # follows `features`, and no stage depends on it
_CONTROL = Stage("closed_loop:control", ("cache", "simulate", "track"), ("control", "seed"), revision=3)
_RIVAL = Stage(
    "closed_loop:rival",
    ("prepare", "simulate", "track"),
    ("perturb", "simulate", "track", "control", "seed"),
    revision=2,
)


def stages_of(recipe: Recipe) -> tuple[Stage, ...]:
    if recipe.calls.used:
        return FROM_CALLS
    *stages, report = FROM_CACHE if recipe.cache else STAGES
    more = [_CONTROL, _RIVAL] if recipe.control.dialogues else []
    if recipe.cache or recipe.preset == "paper":
        more = more[:1]
    return (*stages, *more, replace(report, needs=(*report.needs, *(each.name for each in more))))
