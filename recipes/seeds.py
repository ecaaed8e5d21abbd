"""One recipe run with several seeds: a folder with a whole run for each, in `seed-N`."""

import re
from pathlib import Path

from phonetrack.errors import InputError
from phonetrack.outputs import contents
from recipes.recipe import Recipe

NAME = re.compile(r"seed-(\d+)")


def seeded_runs(recipe: Recipe, folder: Path, count: int) -> list[tuple[Recipe, Path]]:
    """The recipe's own seed and those that follow it."""
    if folder.exists() and not (folder.is_dir() and all(NAME.fullmatch(each.name) for each in contents(folder))):
        raise InputError(f"{folder} holds something other than runs with several seeds. Name a new folder with --out.")
    seeds = range(recipe.seed, recipe.seed + count)
    return [(recipe.updated({"seed": seed}), folder / f"seed-{seed}") for seed in seeds]


def runs_in(folder: Path) -> list[Path]:
    """The folder of each seed, or `folder` itself."""
    inner = {int(found[1]): each for each in folder.glob("seed-*") if (found := NAME.fullmatch(each.name))}
    return [inner[seed] for seed in sorted(inner)] if inner and not (folder / "run.json").exists() else [folder]
