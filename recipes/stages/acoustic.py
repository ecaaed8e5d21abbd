"""From features to the posterior cache: align, train, adapt, decode and cache."""

import logging
from dataclasses import replace
from pathlib import Path

from acoustics.cache import Cache
from acoustics.hmm.alignments import read_alignments, write_alignments
from acoustics.recognition.adaptation import adapt_speakers
from acoustics.recognition.base import align_folds, train_base
from acoustics.recognition.folds import FOLDS
from acoustics.recognition.held_out import cache_rows, hear_held_out, read_hearings, write_hearings
from acoustics.recognition.model import Model
from acoustics.recognition.settings import RecogniserSettings
from recipes.stages.run import Run

log = logging.getLogger("phonetrack")


def _settings(run: Run) -> RecogniserSettings:
    own = run.recipe.model_dump(include=set(RecogniserSettings.model_fields))
    return RecogniserSettings.model_validate(own | {"features": run.summary("features")})


def align(run: Run, out: Path) -> None:
    for fold, alignments in enumerate(align_folds(run.training, run.targets, run.lexicon, _settings(run))):
        write_alignments(out / f"fold-{fold}.h5", alignments)


def train(run: Run, out: Path) -> None:
    alignments = [read_alignments(run.folder / f"align/fold-{fold}.h5") for fold in range(FOLDS)]
    model, histories = train_base(run.training, run.targets, alignments, run.lexicon, _settings(run))
    model.save(out / "model")
    run.write_summary(out, folds=[[epoch._asdict() for epoch in history] for history in histories])


def adapt(run: Run, out: Path) -> None:
    base = replace(Model.load(run.folder / "train/model"), settings=_settings(run))
    model, reports = adapt_speakers(base, [each for each in run.training if each.label.speaker in run.targets])
    for report in reports:
        log.info("  %s", report)
    model.save(out / "model")
    run.write_summary(out, speakers={report.speaker: report._asdict() for report in reports})


def decode(run: Run, out: Path) -> None:
    utterances = [each for each in run.utterances if each.label.speaker in run.targets and each.frames]
    hearings = hear_held_out(Model.load(run.folder / "adapt/model"), utterances)
    write_hearings(out / "hearings.h5", {each.label.id: heard for each, heard in hearings.items()})


def cache(run: Run, out: Path) -> None:
    hearings = read_hearings(run.folder / "decode/hearings.h5")
    heard = {each: hearings[each.label.id] for each in run.utterances if each.label.id in hearings}
    Cache.of(cache_rows(heard), run.lexicon, run.summary("prepare")["groups"]).write(out / "posteriors.h5")
