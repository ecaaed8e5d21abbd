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
from phonetrack.parts import Parts
from recipes.stage_folder import kept_parts, move_shards
from recipes.stages.cohorts import adapts, cohorts
from recipes.stages.run import Run

log = logging.getLogger("phonetrack")


def _settings(run: Run) -> RecogniserSettings:
    own = run.recipe.model_dump(include=set(RecogniserSettings.model_fields))
    return RecogniserSettings.model_validate(own | {"features": run.summary("features")})


def _alignments_name(cohort: int, fold: int) -> str:
    return f"fold-{fold}.h5" if cohort == 0 else f"fold-{fold}-{cohort}.h5"


def _parts(out: Path, cohort: int) -> Parts:
    return kept_parts(out) / f"cohort-{cohort}" if cohort else kept_parts(out)


def align(run: Run, out: Path) -> None:
    for number, (utterances, held_out, _) in enumerate(cohorts(run)):
        folds = align_folds(utterances, held_out, run.lexicon, _settings(run), _parts(out, number))
        for fold, alignments in enumerate(folds):
            write_alignments(out / _alignments_name(number, fold), alignments)


def train(run: Run, out: Path) -> None:
    own = {}
    for number, (utterances, held_out, speaker) in enumerate(cohorts(run)):
        alignments = [read_alignments(run.folder / "align" / _alignments_name(number, fold)) for fold in range(FOLDS)]
        trained, histories = train_base(
            utterances, held_out, alignments, run.lexicon, _settings(run), _parts(out, number)
        )
        own[speaker] = trained.ensemble(speaker)
    Model.of(replace(trained, speakers=own) if speaker else trained).save(out / "model")
    run.write_summary(out, folds=[[epoch._asdict() for epoch in history] for history in histories])


def adapt(run: Run, out: Path) -> None:
    base = replace(Model.load(run.folder / "train/model"), settings=_settings(run))
    takes = [each for each in run.training if each.label.speaker in run.targets]
    model, reports = adapt_speakers(base, takes, kept_parts(out)) if adapts(run) else (base, [])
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
