"""The tables of Casanueva et al.: trackers trained in domain A and tested in domain B."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import field_validator

from phonetrack.errors import InputError
from phonetrack.parts import Parts
from phonetrack.progress import tracked
from phonetrack.workers import in_parallel
from tracking.dialogue_files import DialogueSet, Part
from tracking.phone_encoder import PhoneEncoder
from tracking.phone_encoder_training import encoder_for
from tracking.scoring import Outcome, accuracy, gain, outcomes
from tracking.trackers.catalogue import Lesson, Teacher, TrackerSettings
from tracking.trackers.features import General, ValPhEnc, feature_names, tracker_name
from tracking.trackers.interface import Tracker
from tracking.trackers.loading import load_tracker
from tracking.trackers.lstm import LstmTracker
from tracking.trackers.rules import RULES

Table = Literal["unseen", "few_seen"]
TRAINING_PARTS: dict[Table, tuple[Part, ...]] = {"unseen": ("train",), "few_seen": ("train", "extra")}
BASELINE = "Baseline"
# The rows that are not value filters, each with its rule or its kind of tracker.
OTHERS = {BASELINE: "wang-lemon"} | {
    name: name.lower() for name in ("Top", "Focus", "MaxEnt", "Partition", "Combined", "Joint")
}


class TrackSettings(TrackerSettings):
    # Trackers trained in A alone, and with the extra dialogues of B as well.
    unseen: tuple[str, ...] = ("General", "ValAcc", "PostSeq")
    few_seen: tuple[str, ...] = ()
    phone_encoder: str = ""  # a folder from `tracker encoder`, for ValPhEnc

    @field_validator("unseen", "few_seen")
    @classmethod
    def _spelt_one_way(cls, trackers: tuple[str, ...]) -> tuple[str, ...]:
        others = {spelling: name for name, kind in OTHERS.items() for spelling in (name.lower(), kind)}
        try:
            names = dict.fromkeys(others.get(each.lower()) or tracker_name(each) for each in trackers)
        except InputError as error:
            raise ValueError(f"{error} The other trackers are {', '.join(OTHERS)}.") from None
        return tuple(name for name in names if name != BASELINE)


def lessons(kind: str, features: str, sets: Sequence[DialogueSet]) -> list[Lesson]:
    """One for each vocabulary, from all of its `sets`."""
    return [
        Lesson(kind, [it for each in sets if each.vocabulary == number for it in each.dialogues], features, (), number)
        for number in sorted({each.vocabulary for each in sets})
    ]


def phone_encoder(features: Sequence[str], sets: Sequence[DialogueSet], settings: TrackSettings) -> PhoneEncoder | None:
    """The encoder for trackers with these `features`, if any needs one."""
    if not any(ValPhEnc.name in feature_names(each) for each in features if each not in OTHERS):
        return None
    if settings.phone_encoder:
        return PhoneEncoder.load(Path(settings.phone_encoder))
    return encoder_for(sets[0].domain.lexicon)


def train_trackers(plan: Sequence[Lesson], teacher: Teacher, kept: Parts) -> list[Tracker]:
    """A tracker for each lesson, whose kind may be a rule's name. Each seed of the value filters is a part."""

    def train(job: tuple[Lesson, int], folder: Path) -> None:
        lesson, repeat = job
        (teacher.filters(lesson, repeat) if lesson.kind == "lstm" else teacher.train(lesson)).save(folder)

    def tracker(lesson: Lesson) -> Tracker:
        if lesson.kind in RULES:
            return RULES[lesson.kind]()
        own: list[Any] = [load_tracker(next(folders)) for _ in repeats(lesson)]
        return LstmTracker.combined(own) if len(own) > 1 else own[0]

    def repeats(lesson: Lesson) -> range:
        return range(teacher.settings.seeds if lesson.kind == "lstm" else lesson.kind not in RULES)

    folders = iter(kept.compute(train, [(lesson, repeat) for lesson in plan for repeat in repeats(lesson)], "trackers"))
    return list(map(tracker, plan))


def run_experiment(
    sets: Sequence[DialogueSet], settings: TrackSettings, seed: int, folder: Path, kept: Parts
) -> dict[str, dict[str, Any]]:
    """The figures of each table and tracker. The trackers are saved as `folder/<table>/<name>-<vocabulary>`."""
    tables: list[Table] = ["unseen", "few_seen"] if settings.few_seen else ["unseen"]
    rows = [(table, name) for table in tables for name in (BASELINE, *getattr(settings, table))]
    if encoder := phone_encoder([name for _, name in rows], sets, settings):
        encoder.save(folder / "phone-encoder")
    tests = [each.dialogues for each in sets if each.part == "test"]
    given = {table: [each for each in sets if each.part in TRAINING_PARTS[table]] for table in tables}
    plan = [it for table, name in rows for it in lessons(OTHERS.get(name, "lstm"), name, given[table])]
    trained = iter(train_trackers(plan, Teacher(settings, seed, encoder), kept))
    trackers = {row: [next(trained) for _ in tests] for row in rows}

    def tested(own: Sequence[Tracker]) -> list[list[Outcome]]:
        return [outcomes(dialogues, tracker.track(dialogues)) for tracker, dialogues in zip(own, tests, strict=True)]

    found = dict(zip(rows, tracked(in_parallel(tested, list(trackers.values())), "testing", len(rows)), strict=True))
    results: dict[str, dict[str, Any]] = {t: {n: accuracy(found[t, n]) for own, n in rows if own == t} for t in tables}
    for (table, name), own in trackers.items():
        for number, tracker in enumerate(own, 1):
            tracker.save(folder / table / f"{name}-{number}")
        if name != BASELINE:
            rival = _rival(name, results[table])
            results[table][name]["gain"] = {"over": rival, **gain(found[table, name], found[table, rival])}
        if curves := [tracker.validation_loss for tracker in own if isinstance(tracker, LstmTracker)]:
            results[table][name]["validation_loss"] = np.mean(curves, axis=0).tolist()
    return results


def _rival(name: str, table: dict[str, Any]) -> str:
    """Joint is held against the best of the paper's trackers, more features against General, the rest against rules."""
    if name == "Joint":
        return max(
            (each for each in table if each not in OTHERS or each == BASELINE), key=lambda it: table[it]["joint"]
        )
    return General.name if name not in (*OTHERS, General.name) and General.name in table else BASELINE
