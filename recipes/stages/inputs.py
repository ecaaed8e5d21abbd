"""From recordings to features: prepare, perturb and features."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lhotse import MonoCut
from lhotse.utils import fastcopy

from acoustics.audio.frames import FRAME_SECONDS
from acoustics.cache import Cache
from acoustics.corpora.checks import Findings
from acoustics.corpora.corpus import Corpus
from acoustics.corpora.groups import chosen_speakers
from acoustics.corpora.listing import TEST, TRAIN
from acoustics.corpora.manifest import write_cuts
from acoustics.frontend.extract import extract_features
from acoustics.frontend.lhotse_features import stored_features
from acoustics.frontend.settings import PerturbSettings
from acoustics.frontend.store import Utterance
from acoustics.frontend.tempo import scale_cut
from phonetrack.errors import InputError
from recipes.stage_folder import kept_parts, move_shards
from recipes.stages.run import Run
from recipes.stages.state import stored_labels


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
    settings = run.recipe.features_of(run.cuts)
    run.write_summary(out, **settings.model_dump())
    move_shards(extract_features(run.cuts, kept_parts(out), settings, PerturbSettings(**run.summary("perturb"))), out)


def cache(run: Run, out: Path) -> None:
    """Take a finished cache in place of all the acoustic stages."""
    Cache.read(Path(run.recipe.cache))
    shutil.copyfile(run.recipe.cache, out / "posteriors.h5")


def manifests(run: Run, out: Path) -> None:
    """Every recording at every rate as a lhotse cut, with its stored features attached."""
    method, originals = run.summary("perturb")["method"], {cut.id: cut for cut in run.cuts}

    def attached(utterance: Utterance) -> MonoCut:
        label, cut = utterance.label, originals[utterance.label.recording]
        if cut.has_recording:
            cut = scale_cut(cut, label.rate, method)
        else:  # it had Kaldi's features
            cut = fastcopy(cut, id=label.id, duration=utterance.frames * FRAME_SECONDS)
        custom = cut.supervisions[0].custom | {"rate": label.rate}
        said = fastcopy(cut.supervisions[0], id=label.id, recording_id=label.id, duration=cut.duration, custom=custom)
        return fastcopy(cut, supervisions=[said], features=stored_features(cut, utterance))

    write_cuts(out / "cuts.jsonl.gz", (attached(each) for each in run.utterances if each.frames))
