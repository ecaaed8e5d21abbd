"""Commands that make and use a run folder."""

import errno
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phonetrack import progress
from phonetrack.errors import InputError
from phonetrack.registry import search_also
from recipes.cli.options import (
    DEFAULT_WORDS,
    EVERYTHING,
    THIS_MACHINE,
    Changes,
    Machine,
    Reading,
    Words,
)


def run(
    recipe: str,
    /,
    *,
    out: Path,
    corpus: Path | None = None,
    cache: Path | None = None,
    first: Annotated[str | None, Parameter(name="--from")] = None,
    last: Annotated[str, Parameter(name="--to")] = "report",
    force: bool = False,
    preset: str | None = None,
    scheduler: Annotated[str | None, Parameter(group="Where to compute")] = None,
    changes: Changes = (),
    words: Words = DEFAULT_WORDS,
    reading: Reading = EVERYTHING,
    machine: Machine = THIS_MACHINE,
) -> int:
    """Run a recipe, from recordings to a report. Stages that are up to date are skipped.

    The stages are prepare, perturb, features, align, train, adapt, decode, cache, simulate, track and report.

    Parameters
    ----------
    recipe
        `demo`, `commands`, `uaspeech`, `paper`, `control`, `lee` or a TOML file.
    out
        A new folder, or that of an earlier run.
    corpus
        The recordings.
    cache
        In place of recordings, a posteriors.h5 from `import kaldi` or another run. Only the last four stages run.
    first
        The first stage to run.
    last
        The last stage to run.
    force
        Run the chosen stages even if they are up to date, or if the folder holds a run on other recordings.
    preset
        The recogniser: `fast`, `default`, `paper` or `pretrained`.
    scheduler
        The address of a Dask scheduler, whose workers see the corpus and the run under the same paths.
    """
    from phonetrack.cluster import connected
    from recipes.pipeline import run_recipe
    from recipes.recipe import load_recipe
    from recipes.report import RESULTS
    from recipes.report.terminal import print_summary

    settings = load_recipe(
        recipe, changes=changes, corpus=corpus, cache=cache, preset=preset, select=reading.selection, **vars(words)
    )
    if Path(recipe).is_file():  # the modules that it names may lie beside it
        search_also(Path(recipe).parent)
    try:
        with machine.working(), connected(scheduler) if scheduler else nullcontext():
            run_recipe(settings, out, first=first, last=last, force=force, allow_commands=reading.allow_commands)
    except KeyboardInterrupt:
        progress.messages.print("Stopped. The same command goes on from here.")
        return 130
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(
            f"Cannot write in {out}: {error.strerror}. Free some space, and the same command goes on from here."
        ) from None
    if last == "report":
        print_summary(RESULTS.read_json(out / "report/results.json"))
        print(f"\nReport: {out / 'report/index.html'}")
    return 0
