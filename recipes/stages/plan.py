"""The stages of a recipe, in order, with all that each depends on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from phonetrack.digests import digests
from recipes.recipe import Recipe
from recipes.stages import acoustic, calls, closed_loop, dialogue, disk, inputs, summary
from recipes.stages.run import Run


@dataclass(frozen=True)
class Stage:
    """`make` writes into the folder it is given, and may use only what the other fields declare."""

    make: Callable[[Run, Path], None]
    needs: tuple[str, ...] = ()  # earlier stages
    settings: tuple[str, ...] = ()  # fields of the recipe
    outside: Callable[[Run], Any] = lambda run: None  # the state of files outside the run
    revision: int = 1  # raise it when a change to the code makes earlier outputs wrong
    disk: Callable[[Run], float] = lambda run: 0  # the bytes that it needs, if they are worth counting
    content: Callable[[Path], object] | None = None  # what later stages depend on, if not all of its files
    quotes_paths: bool = False  # then it depends on all of the files that it needs

    @property
    def name(self) -> str:
        return self.make.__name__


_DIALOGUES = (
    Stage(
        dialogue.simulate,
        ("cache",),
        ("simulate", "seed"),
        lambda run: digests(run.recipe.simulate.ontology),
        disk=disk.dialogues,
    ),
    Stage(
        dialogue.track, ("cache", "simulate"), ("track", "seed"), lambda run: digests(run.recipe.track.phone_encoder)
    ),
)
STAGES = (
    Stage(
        inputs.prepare,
        settings=("corpus", "select", "lexicon", "targets"),
        outside=inputs.corpus_state,
        content=inputs.prepared_content,
    ),
    Stage(inputs.perturb, settings=("perturb",)),
    Stage(inputs.features, ("prepare", "perturb"), ("features",), inputs.encoder_state, disk=disk.features),
    Stage(
        acoustic.align,
        ("prepare", "features"),
        ("align",),
        lambda run: digests(run.recipe.align.alignments, run.recipe.align.table),
        disk=disk.alignments,
    ),
    Stage(acoustic.train, ("prepare", "features", "align"), ("network", "train", "seed"), disk=disk.training),
    Stage(acoustic.adapt, ("prepare", "features", "train"), ("adapt",), disk=disk.adaptation),
    Stage(acoustic.decode, ("prepare", "features", "adapt"), disk=disk.hearings),
    Stage(acoustic.cache, ("prepare", "features", "decode"), disk=disk.hearings),
    *_DIALOGUES,
    Stage(
        summary.report,
        ("prepare", "train", "adapt", "cache", "simulate", "track"),
        ("corpus", "preset", "published"),
        quotes_paths=True,
        revision=2,
    ),
)
FROM_CACHE = (
    Stage(inputs.cache, outside=lambda run: digests(run.recipe.cache)),
    *_DIALOGUES,
    Stage(summary.report, ("cache", "simulate", "track"), ("cache", "published"), revision=2),
)
FROM_CALLS = (
    Stage(calls.track, settings=("calls", "track"), outside=calls.calls_state),
    Stage(calls.report, ("track",)),
)
_CONTROL = Stage(closed_loop.control, ("cache", "simulate", "track"), ("control", "seed"), revision=2)
_RIVAL = Stage(closed_loop.rival, ("prepare", "simulate", "track"), ("perturb", "simulate", "track", "control", "seed"))


def stages_of(recipe: Recipe) -> tuple[Stage, ...]:
    if recipe.calls.used:
        return FROM_CALLS
    *stages, report = FROM_CACHE if recipe.cache else STAGES
    more = [_CONTROL, _RIVAL] if recipe.control.dialogues else []
    if recipe.cache or recipe.preset == "paper":
        more = more[:1]
    return (*stages, *more, replace(report, needs=(*report.needs, *(each.name for each in more))))
