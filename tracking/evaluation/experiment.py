"""The tables of Casanueva et al.: trackers trained in domain A and tested in domain B."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from phonetrack.errors import InputError
from phonetrack.parts import Parts
from phonetrack.progress import tracked
from phonetrack.workers import in_parallel
from tracking.dialogue_files import DialogueSet, Part
from tracking.evaluation.scoring import Outcome, accuracy, gain, outcomes
from tracking.phone_encoder.autoencoder import PhoneEncoder
from tracking.phone_encoder.training import encoder_for
from tracking.settings import BASELINE, Table, TrackSettings
from tracking.trackers.catalogue import (
    FEATURES,
    GENERAL,
    TRACKERS,
    feature_names,
    load_tracker,
)
from tracking.trackers.interface import Tracker, TrainingJob
from tracking.trackers.lstm.tracker import LstmTracker
from tracking.trackers.rules import WangLemon

TRAINING_PARTS: dict[Table, tuple[Part, ...]] = {"unseen": ("train",), "few_seen": ("train", "extra")}


def tracker_class(row: str) -> type[Tracker]:
    """A row of a table names a tracker, or else the features of value filters."""
    if row == BASELINE:
        return WangLemon
    try:
        return TRACKERS.stored(row)
    except InputError as error:
        try:
            for name in feature_names(row):
                FEATURES.stored(name)
        except InputError as other:
            raise InputError(f"{error} {other}") from None
        return LstmTracker


def is_papers(row: str) -> bool:
    """Whether a row is one of the value filters of Casanueva et al."""
    return tracker_class(row) is LstmTracker


def tracker_folder(folder: Path, table: Table, row: str, vocabulary: int) -> Path:
    return folder / table / f"{row.replace(':', '.')}-{vocabulary}"


def training_jobs(template: TrainingJob, sets: Sequence[DialogueSet]) -> list[TrainingJob]:
    """One for each vocabulary, from all of its `sets`."""
    return [
        template._replace(
            dialogues=[it for each in sets if each.vocabulary == number for it in each.dialogues], vocabulary=number
        )
        for number in sorted({each.vocabulary for each in sets})
    ]


def phone_encoder(features: Sequence[str], sets: Sequence[DialogueSet], settings: TrackSettings) -> PhoneEncoder | None:
    """The encoder for value filters with these `features`, if any needs one."""
    if not any("ValPhEnc" in feature_names(each) for each in features):
        return None
    if settings.phone_encoder:
        return PhoneEncoder.load(Path(settings.phone_encoder))
    return encoder_for(sets[0].domain.lexicon)


def train_trackers(plan: Sequence[tuple[type[Tracker], TrainingJob]], kept: Parts) -> list[Tracker]:
    """A tracker for each class and job. Each one is a part, as is each seed of the value filters."""

    def parts(kind: type[Tracker], job: TrainingJob) -> list[tuple[type[Tracker], TrainingJob]]:
        if kind is LstmTracker:
            return [(kind, job._replace(repeats=[repeat])) for repeat in range(job.settings.seeds)]
        return [(kind, job)] if kind.needs_training else []

    def train(part: tuple[type[Tracker], TrainingJob], folder: Path) -> None:
        kind, job = part
        kind.train(job).save(folder)

    folders = iter(kept.compute(train, [part for kind, job in plan for part in parts(kind, job)], "trackers"))
    trackers = []
    for kind, job in plan:
        own: list[Any] = [load_tracker(next(folders)) for _ in parts(kind, job)] or [kind.train(job)]
        trackers.append(LstmTracker.combined(own) if len(own) > 1 else own[0])
    return trackers


def run_experiment(
    sets: Sequence[DialogueSet], settings: TrackSettings, seed: int, folder: Path, kept: Parts
) -> dict[str, dict[str, Any]]:
    """The figures of each table and tracker. The trackers are saved as `folder/<table>/<name>-<vocabulary>`."""
    tables: list[Table] = ["unseen", "few_seen"] if settings.few_seen else ["unseen"]
    rows = [(table, name) for table in tables for name in (BASELINE, *getattr(settings, table))]
    if encoder := phone_encoder([name for _, name in rows if is_papers(name)], sets, settings):
        encoder.save(folder / "phone-encoder")
    tests = [each.dialogues for each in sets if each.part == "test"]
    given = {table: [each for each in sets if each.part in TRAINING_PARTS[table]] for table in tables}
    plan = [
        (tracker_class(name), job)
        for table, name in rows
        for job in training_jobs(TrainingJob([], settings, seed, features=name, encoder=encoder), given[table])
    ]
    trained = iter(train_trackers(plan, kept))
    trackers = {row: [next(trained) for _ in tests] for row in rows}

    def tested(own: Sequence[Tracker]) -> list[list[Outcome]]:
        return [
            outcomes(dialogues, tracker.track(dialogues), once_spoken=settings.once_spoken)
            for tracker, dialogues in zip(own, tests, strict=True)
        ]

    found = dict(zip(rows, tracked(in_parallel(tested, list(trackers.values())), "testing", len(rows)), strict=True))
    results: dict[str, dict[str, Any]] = {t: {n: accuracy(found[t, n]) for own, n in rows if own == t} for t in tables}
    for (table, name), own in trackers.items():
        for number, tracker in enumerate(own, 1):
            tracker.save(tracker_folder(folder, table, name, number))
        if name != BASELINE:
            rival = _rival(name, results[table])
            results[table][name]["gain"] = {"over": rival, **gain(found[table, name], found[table, rival])}
        if curves := [tracker.validation_loss for tracker in own if isinstance(tracker, LstmTracker)]:
            results[table][name]["validation_loss"] = np.mean(curves, axis=0).tolist()
    return results


def _rival(name: str, table: dict[str, Any]) -> str:
    """Joint is held against the best of the paper's trackers, more features against General, the rest against rules."""
    if name == "Joint":
        return max((each for each in table if is_papers(each) or each == BASELINE), key=lambda it: table[it]["joint"])
    return GENERAL if is_papers(name) and name != GENERAL and GENERAL in table else BASELINE
