"""From recordings to features: prepare, perturb and features."""

import shutil
from pathlib import Path
from typing import Any

from acoustics.cache import Cache
from acoustics.corpora.checks import examine
from acoustics.corpora.corpus import Corpus
from acoustics.corpora.groups import chosen_speakers
from acoustics.corpora.listing import TEST, TRAIN
from acoustics.corpora.manifest import write_cuts
from acoustics.frontend.extract import PerturbSettings, extract_features
from acoustics.lexicon import LETTERS, lexicon_for
from phonetrack.digests import digests
from phonetrack.errors import InputError
from recipes.stage_folder import kept_parts, move_shards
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
    lexicon = "" if run.recipe.lexicon == LETTERS else run.recipe.lexicon
    return entries, run.listing.faults, digests(lexicon, run.recipe.extra_words)


def encoder_state(run: Run) -> list[str]:
    name = run.recipe.features.encoder
    return digests(name) if Path(name).is_dir() else []  # or else it is a hub id


def prepare(run: Run, out: Path) -> None:
    lexicon = lexicon_for(run.listing.words, run.recipe.lexicon, run.recipe.extra_words)
    findings = examine(run.listing, lexicon, split=True)
    corpus = Corpus.of(findings, lexicon).require_usable()
    labels = [cut.supervisions[0] for cut in corpus.cuts]
    tested = {label.speaker: label.group for label in labels if label.split == TEST}
    if not tested or not any(label.split == TRAIN for label in labels):
        raise InputError("A run needs training and test takes. Record words at least twice, or mend the split column.")
    write_cuts(out / "cuts.jsonl.gz", corpus.cuts)
    run.write_summary(
        out,
        corpus=findings.summary(),
        targets=chosen_speakers(run.recipe.targets, tested),
        heard=sorted({label.text for label in labels if label.split == TRAIN}),
        groups=tested,
        phones=lexicon.phones,
        lexicon=lexicon.entries,
    )


def perturb(run: Run, out: Path) -> None:
    """Time-scaled cuts are lazy, so this stores only the plan. `features` carries it out as it reads each file."""
    run.write_summary(out, **run.recipe.perturb.model_dump())


def features(run: Run, out: Path) -> None:
    settings = run.recipe.features.resolved(run.cuts)
    run.write_summary(out, **settings.model_dump())
    move_shards(extract_features(run.cuts, kept_parts(out), settings, PerturbSettings(**run.summary("perturb"))), out)


def cache(run: Run, out: Path) -> None:
    """Take a finished cache in place of all the acoustic stages."""
    Cache.read(Path(run.recipe.cache))
    shutil.copyfile(run.recipe.cache, out / "posteriors.h5")
