"""Running a recipe's stages, each only if something that it depends on has changed."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from acoustics.corpora.importers import require_outside
from phonetrack.digests import file_digest, fingerprint
from phonetrack.errors import InputError, unknown_name
from phonetrack.outputs import require_space, write_whole
from recipes import demo
from recipes.earlier_runs import as_first_released, as_trained
from recipes.recipe import DEMO, Recipe
from recipes.run_folder import claimed, record_run
from recipes.stage_folder import Output, StageFolder
from recipes.stages.plan import MANIFESTS, Stage, stages_of
from recipes.stages.run import Run
from recipes.stages.same_study import require_same_study

log = logging.getLogger("phonetrack")


def run_recipe(
    recipe: Recipe,
    folder: Path,
    *,
    first: str | None = None,
    last: str = "report",
    force: bool = False,
    replace: bool = False,
    allow_commands: bool = False,
) -> list[str]:
    """Bring the stages from `first` to `last` up to date in `folder`, and return those that were computed.

    The stages before `first` must be up to date already. `force` computes the chosen ones regardless.
    A folder that holds a run on other recordings is refused, unless `force` or `replace` is given.
    """
    recipe = recipe if force else as_trained(recipe, folder)
    stages = stages_of(recipe)
    names = [stage.name for stage in stages]
    first, unpacks = first or names[0], recipe.corpus == DEMO and "prepare" in names
    for name in {first, last} - set(names):
        raise unknown_name("stage", name, names)
    if names.index(first) > names.index(last):
        raise InputError(f"'{first}' comes after '{last}'. The stages are: {', '.join(names)}.")
    recipe.import_users_modules()

    def run_inside(other: Recipe, inner: Path, until: str) -> list[str]:
        return run_recipe(other, inner, last=until, replace=True, allow_commands=allow_commands)

    run = Run(recipe, folder.resolve(), allow_commands, run_inside)
    if not unpacks and "prepare" in names:
        require_outside(folder, run.corpus_path)
    # Reading these first refuses a missing corpus, lexicon or ontology before any folder or work is made.
    outside = {s.name: s.outside(run) for s in stages if not unpacks or s.name != "prepare"}
    outputs: dict[str, Output] = {}
    computed = []
    with claimed(run.folder):
        if unpacks:
            _unpack_demo(run)
            outside["prepare"] = stages[0].outside(run)
        wanted = stages[: names.index(last) + 1]
        for place, stage in enumerate(wanted):
            settings = as_first_released(recipe.model_dump(include=set(stage.settings)))
            needed = [outputs[name].files if stage.quotes_paths else outputs[name].content for name in stage.needs]
            inputs = fingerprint([stage.revision, settings, outside[stage.name], needed])
            stored, chosen = StageFolder(run.folder, stage.name), place >= names.index(first)
            if (output := stored.current(inputs)) and not (force and chosen):
                log.info("%s: up to date", stage.name)
                stored.clear_drafts()
            elif chosen:
                if place == 0 and not (force or replace):
                    require_same_study(run)
                output = _compute(run, wanted[place:], inputs, list(outputs))
                computed.append(stage.name)
            else:
                raise InputError(
                    f"Cannot start from '{first}': '{stage.name}' is missing, or was made from other inputs or "
                    f"settings. Give the same ones as before, or use --from {stage.name}."
                )
            outputs[stage.name] = output
            if not run.has(stage.name):
                record_run(run.folder, list(outputs))
            if stage.name == "features":
                _write_manifests(run, outputs)
            if chosen:
                write_whole(run.folder / "recipe.toml", recipe.toml().encode())
    return computed


def _compute(run: Run, stages: Sequence[Stage], inputs: str, finished: list[str]) -> Output:
    """Make the first of `stages`, if the disk has room for them all."""
    stage, *later = stages
    stored, began = StageFolder(run.folder, stage.name), time.perf_counter()
    stored.clear_drafts(inputs)
    if stage.name != "prepare":  # whose summary says how much audio there is
        # A stage's old files go only when its new ones are whole. A later stage may well keep those that it has.
        needed = max(stage.bytes_needed(run) - stored.bytes_kept(), 0)
        needed += sum(
            max(each.bytes_needed(run) - StageFolder(run.folder, each.name).bytes_stored(), 0) for each in later
        )
        require_space(run.folder, needed, "Free some, and give the same command again.")
    log.info("%s ...", stage.name)
    record_run(run.folder, finished)
    with stored.writing(inputs, stage.content) as out:
        stage.make(run, out)
    run.release_corpus()
    log.info("%s: done in %.1f s", stage.name, time.perf_counter() - began)
    return cast(Output, stored.intact())


def _write_manifests(run: Run, outputs: dict[str, Output]) -> None:
    """They name the places of the audio and the features, so they are written again whenever either moves."""
    stored, inputs = StageFolder(run.folder, MANIFESTS.name), fingerprint([run.folder, *outputs.values()])
    if not stored.current(inputs):
        with stored.writing(inputs) as out:
            MANIFESTS.make(run, out)
        run.release_corpus()


def _unpack_demo(run: Run) -> None:
    stored = StageFolder(run.folder, run.corpus_path.name)
    inputs = fingerprint(
        [file_digest(path) for path in sorted(demo.FOLDER.iterdir()) if path.suffix in (".opus", ".csv")]
    )
    if not stored.current(inputs):
        log.info("Unpacking %s.", demo.DESCRIPTION)
        with stored.writing(inputs) as out:
            demo.unpack_demo(out)
