"""Commands that make and use a run folder."""

import errno
import json
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from phonetrack import progress
from phonetrack.errors import InputError
from phonetrack.registry import search_also
from recipes.cli.options import (
    DEFAULT_WORDS,
    EVERYTHING,
    THIS_MACHINE,
    Changes,
    Json,
    Machine,
    Reading,
    Words,
    require_new_folder,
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
    seeds: Annotated[int | None, Parameter(validator=validators.Number(gte=2, lte=100))] = None,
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
    seeds
        Repeat the run with so many seeds, each in a folder inside --out, and report their spread.
    scheduler
        The address of a Dask scheduler, whose workers see the corpus and the run under the same paths.
    """
    from phonetrack.cluster import connected
    from recipes.pipeline import run_recipe
    from recipes.recipe import load_recipe
    from recipes.report import RESULTS
    from recipes.report.terminal import print_summary
    from recipes.seeds import seeded_runs

    settings = load_recipe(
        recipe, changes=changes, corpus=corpus, cache=cache, preset=preset, select=reading.selection, **vars(words)
    )
    if Path(recipe).is_file():  # the modules that it names may lie beside it
        search_also(Path(recipe).parent)
    try:
        with machine.working(), connected(scheduler) if scheduler else nullcontext():
            for own, folder in seeded_runs(settings, out, seeds) if seeds else [(settings, out)]:
                run_recipe(own, folder, first=first, last=last, force=force, allow_commands=reading.allow_commands)
    except KeyboardInterrupt:
        progress.messages.print("Stopped. The same command goes on from here.")
        return 130
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(
            f"Cannot write in {out}: {error.strerror}. Free some space, and the same command goes on from here."
        ) from None
    if seeds:
        if last in ("cache", "simulate", "track", "report") and not settings.calls.used:
            compare(out)
    elif last == "report":
        print_summary(RESULTS.read_json(out / "report/results.json"))
        print(f"\nReport: {out / 'report/index.html'}")
    return 0


def compare(*runs: Annotated[Path, Parameter(required=True)], out: Path | None = None, as_json: Json = False) -> None:
    """Set runs side by side: the settings that differ, and paired differences from the first run.

    The intervals and p cover new speakers like those tested. The matched-pairs test covers new takes of these speakers.

    Parameters
    ----------
    runs
        Folders that `run` wrote, with or without --seeds. They must have the same test takes.
    out
        A new folder for the tables as CSV and LaTeX.
    """
    from phonetrack.outputs import new_folder
    from recipes import comparison
    from recipes.report.comparison import comparison_tables
    from recipes.report.papers import write_tables
    from recipes.report.terminal import print_table

    if out:
        require_new_folder(out)
    compared = comparison.compare(runs)
    if out:
        with new_folder(out) as draft:
            write_tables(draft, comparison_tables(compared))
    if as_json:
        print(json.dumps(compared, ensure_ascii=False))
    else:
        for table in comparison_tables(compared).values():
            print_table(table)
