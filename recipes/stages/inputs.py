"""From recordings to features: prepare, perturb and features."""

from pathlib import Path
from typing import Any

from acoustics.corpora.corpus import check_listing, corpus_lexicon
from acoustics.corpora.listing import TEST, TRAIN
from acoustics.corpora.manifest import read_cuts, write_cuts
from acoustics.frontend.extract import PerturbSettings, extract_features
from phonetrack.errors import InputError, unknown_name
from recipes.run_folder import file_digest
from recipes.stages.run import Run


def corpus_state(run: Run) -> Any:
    """The labels, the lexicon, and of each audio file whatever changes when it is replaced."""

    def status(path: Path) -> tuple[int, ...]:
        try:
            found = path.stat()
        except OSError:
            return ()
        return found.st_size, found.st_mtime_ns, found.st_ctime_ns

    entries = [(repr(entry), status(entry.path)) for entry in run.listing.entries]
    return entries, run.listing.faults, run.recipe.lexicon and file_digest(Path(run.recipe.lexicon))


def prepare(run: Run, out: Path) -> None:
    lexicon = corpus_lexicon(run.listing, Path(run.recipe.lexicon) if run.recipe.lexicon else None)
    corpus = check_listing(run.listing, lexicon, split=True).require_usable()
    labels = [cut.supervisions[0] for cut in corpus.cuts]
    tested = sorted({label.speaker for label in labels if label.split == TEST})
    if not tested or not any(label.split == TRAIN for label in labels):
        raise InputError("A run needs training and test takes. Record words at least twice, or mend the split column.")
    for speaker in sorted(set(run.recipe.targets) - set(tested)):
        raise unknown_name("target speaker with test takes", speaker, tested)
    write_cuts(out / "cuts.jsonl.gz", corpus.cuts)
    run.write_summary(
        out,
        corpus=corpus.summary(),
        targets=sorted(set(run.recipe.targets)) or tested,
        notes=corpus.notes,
        faults=[{"path": fault.path, "reason": fault.reason} for fault in corpus.faults],
        phones=lexicon.phones,
        lexicon=lexicon.entries,
    )


def perturb(run: Run, out: Path) -> None:
    """Time-scaled cuts are lazy, so this stores only the plan. `features` carries it out as it reads each file."""
    run.write_summary(out, **run.recipe.perturb.model_dump())


def features(run: Run, out: Path) -> None:
    cuts = read_cuts(run.folder / "prepare/cuts.jsonl.gz")
    settings = run.recipe.features.resolved(cuts)
    extract_features(cuts, out / "features.h5", settings, PerturbSettings(**run.summary("perturb")))
    run.write_summary(out, **settings.model_dump())
