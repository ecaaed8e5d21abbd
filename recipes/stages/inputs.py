"""From recordings to features: prepare, perturb and features."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from acoustics.audio import audio_file
from acoustics.cache import Cache
from acoustics.corpora.checks import Findings
from acoustics.corpora.corpus import Corpus
from acoustics.corpora.groups import chosen_speakers
from acoustics.corpora.lhotse import read_items
from acoustics.corpora.listing import TEST, TRAIN
from acoustics.corpora.manifest import write_cuts
from acoustics.frontend.extract import extract_features
from acoustics.frontend.settings import PerturbSettings
from acoustics.lexicon import LETTERS
from phonetrack.digests import digests
from phonetrack.errors import InputError
from recipes.stage_folder import kept_parts, move_shards
from recipes.stages.run import SUMMARY, Run

ENCODER_REVISION = "2"  # as `Stage.revision`, but for the features of an encoder alone


def corpus_state(run: Run) -> Any:
    """The labels, the lexicon, and of each audio file whatever changes when it is replaced."""

    def status(path: Path) -> tuple[int, ...]:
        try:
            found = audio_file(path).stat()
        except OSError:
            return ()
        return found.st_size, found.st_mtime_ns, found.st_ctime_ns

    entries = [
        (repr(entry), status(entry.path), [status(path) for path, _ in entry.other_files])
        for entry in run.listing.entries
    ]
    lexicon = "" if run.recipe.lexicon == LETTERS else run.recipe.lexicon
    return entries, run.listing.faults, digests(lexicon, run.recipe.extra_words)


def encoder_state(run: Run) -> list[str]:
    name = run.recipe.features.encoder
    return [*(digests(name) if Path(name).is_dir() else []), ENCODER_REVISION] if name else []


def prepare(run: Run, out: Path) -> None:
    lexicon, findings = run.given_lexicon, _with_earlier_ids(run.findings, run.folder / "prepare")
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


def stored_labels(folder: Path) -> list[dict[str, Any]]:
    """The supervisions that `prepare` wrote into `folder`."""
    return [cut["supervisions"][0] for cut in read_items(folder / "cuts.jsonl.gz")]


def prepared_content(folder: Path) -> object:
    """What the recordings are, and not where they lie: moving a corpus changes nothing that is made from it."""
    summary = SUMMARY.read_json(folder / "summary.json")
    labels = [(it["id"], it["speaker"], it["text"], it["custom"]) for it in stored_labels(folder)]
    return labels, {key: value for key, value in summary.items() if key != "corpus"}


def _with_earlier_ids(findings: Findings, folder: Path) -> Findings:
    """A table of absolute paths gives those as ids. After a move the recordings keep the ids that they had."""
    ids = [each.entry.id for each in findings.usable]
    if not (folder / "cuts.jsonl.gz").is_file() or not all(Path(name).is_absolute() for name in ids):
        return findings
    with suppress(InputError):
        earlier = {(Path(it["id"]).name, it["custom"]["digest"]): it["id"] for it in stored_labels(folder)}
        ids = [earlier.get((Path(it.entry.id).name, it.digest), "") for it in findings.usable]
    if len(set(ids) - {""}) < len(ids):
        return findings
    renamed = [it._replace(entry=replace(it.entry, id=name)) for it, name in zip(findings.usable, ids, strict=True)]
    return findings._replace(usable=renamed)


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
