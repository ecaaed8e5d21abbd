"""Running a recipe's stages, each only if something that it depends on has changed."""

import logging
import time
from pathlib import Path

from acoustics.corpora.importers import require_outside
from phonetrack.errors import InputError, unknown_name
from recipes import demo
from recipes.recipe import DEMO, Recipe
from recipes.run_folder import StageFolder, claimed, file_digest, fingerprint, record_run
from recipes.stages.plan import stages_of
from recipes.stages.run import Run

log = logging.getLogger("phonetrack")


def run_recipe(
    recipe: Recipe,
    folder: Path,
    *,
    first: str | None = None,
    last: str = "report",
    force: bool = False,
    allow_commands: bool = False,
) -> list[str]:
    """Bring the stages from `first` to `last` up to date in `folder`, and return those that were computed.

    The stages before `first` must be up to date already. `force` computes the chosen ones regardless.
    """
    stages = stages_of(recipe)
    names = [stage.name for stage in stages]
    first, unpacks = first or names[0], recipe.corpus == DEMO and "prepare" in names
    for name in {first, last} - set(names):
        raise unknown_name("stage", name, names)
    if names.index(first) > names.index(last):
        raise InputError(f"'{first}' comes after '{last}'. The stages are: {', '.join(names)}.")
    run = Run(recipe, folder.resolve(), allow_commands)
    if not unpacks and "prepare" in names:
        require_outside(folder, run.corpus_path)
    # Reading these first refuses a missing corpus, lexicon or ontology before any folder or work is made.
    outside = {s.name: s.outside(run) for s in stages if not unpacks or s.name != "prepare"}
    outputs: dict[str, str | None] = {}
    computed = []
    with claimed(run.folder):
        if unpacks:
            _unpack_demo(run)
            outside["prepare"] = stages[0].outside(run)
        for stage in stages[: names.index(last) + 1]:
            settings = recipe.model_dump(include=set(stage.settings))
            inputs = fingerprint([stage.revision, settings, outside[stage.name], [outputs[n] for n in stage.needs]])
            stored = StageFolder(run.folder, stage.name)
            chosen = names.index(stage.name) >= names.index(first)
            if stored.current(inputs) and not (force and chosen):
                log.info("%s: up to date", stage.name)
            elif chosen:
                log.info("%s ...", stage.name)
                began = time.perf_counter()
                record_run(run.folder, list(outputs))
                with stored.writing(inputs) as out:
                    stage.make(run, out)
                computed.append(stage.name)
                log.info("%s: done in %.1f s", stage.name, time.perf_counter() - began)
            else:
                raise InputError(
                    f"Cannot start from '{first}': '{stage.name}' is missing, or was made from other inputs or "
                    f"settings. Give the same ones as before, or use --from {stage.name}."
                )
            outputs[stage.name] = stored.current(inputs)
            if chosen and not run.has(stage.name):
                record_run(run.folder, list(outputs))
            if chosen:
                (run.folder / "recipe.toml").write_text(recipe.toml(), encoding="utf-8")
    return computed


def _unpack_demo(run: Run) -> None:
    stored = StageFolder(run.folder, run.corpus_path.name)
    inputs = fingerprint(
        [file_digest(path) for path in sorted(demo.FOLDER.iterdir()) if path.suffix in (".opus", ".csv")]
    )
    if not stored.current(inputs):
        log.info("Unpacking %s.", demo.DESCRIPTION)
        with stored.writing(inputs) as out:
            demo.unpack_demo(out)
