"""From features to the posterior cache: align, train, adapt, decode and cache."""

import logging
from dataclasses import replace
from pathlib import Path

from acoustics.decoding.folds import FOLDS
from acoustics.decoding.held_out import cache_stored, store_held_out
from acoustics.hmm.alignments import read_alignments, write_alignments
from acoustics.recognition.model import Model
from acoustics.settings import RecogniserSettings
from acoustics.training.adaptation import adapt_speakers
from acoustics.training.base import align_folds, train_base
from recipes.stage_folder import kept_parts, move_shards
from recipes.stages.run import Run

log = logging.getLogger("phonetrack")


def _settings(run: Run) -> RecogniserSettings:
    own = run.recipe.model_dump(include=set(RecogniserSettings.model_fields))
    return RecogniserSettings.model_validate(own | {"features": run.summary("features")})


def align(run: Run, out: Path) -> None:
    folds = align_folds(run.training, run.targets, run.lexicon, _settings(run), kept_parts(out))
    for fold, alignments in enumerate(folds):
        write_alignments(out / f"fold-{fold}.h5", alignments)


def train(run: Run, out: Path) -> None:
    alignments = [read_alignments(run.folder / f"align/fold-{fold}.h5") for fold in range(FOLDS)]
    trained, histories = train_base(run.training, run.targets, alignments, run.lexicon, _settings(run), kept_parts(out))
    Model.of(trained).save(out / "model")
    run.write_summary(out, folds=[[epoch._asdict() for epoch in history] for history in histories])


def adapt(run: Run, out: Path) -> None:
    base = replace(Model.load(run.folder / "train/model"), settings=_settings(run))
    takes = [each for each in run.training if each.label.speaker in run.targets]
    model, reports = adapt_speakers(base, takes, kept_parts(out))
    for report in reports:
        log.info("  %s", report)
    model.save(out / "model")
    run.write_summary(out, speakers={report.speaker: report._asdict() for report in reports})


def decode(run: Run, out: Path) -> None:
    utterances = [each for each in run.utterances if each.label.speaker in run.targets and each.frames]
    move_shards(store_held_out(Model.load(run.folder / "adapt/model"), utterances, kept_parts(out)), out)


def cache(run: Run, out: Path) -> None:
    labels, groups = {each.label.id: each.label for each in run.utterances}, run.summary("prepare")["groups"]
    cache_stored(out / "posteriors.h5", run.files("decode", ".h5"), labels, run.lexicon, groups)
