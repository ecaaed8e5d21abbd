"""The tables of Casanueva et al.: trackers trained in domain A and tested in domain B."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import field_validator

from phonetrack.errors import InputError
from phonetrack.progress import tracked
from phonetrack.workers import in_parallel
from tracking.dialogue import Dialogue
from tracking.dialogue_files import DialogueSet, Part
from tracking.phone_encoder import PhoneEncoder
from tracking.phone_encoder_training import encoder_for
from tracking.scoring import Outcome, accuracy, gain, outcomes
from tracking.trackers.features import General, ValPhEnc, feature_names, tracker_name
from tracking.trackers.interface import Tracker
from tracking.trackers.lstm import LstmTracker
from tracking.trackers.lstm_training import LstmSettings, train_filters
from tracking.trackers.rules import WangLemon

Table = Literal["unseen", "few_seen"]
TRAINING_PARTS: dict[Table, tuple[Part, ...]] = {"unseen": ("train",), "few_seen": ("train", "extra")}
BASELINE = "Baseline"


class TrackSettings(LstmSettings):
    # Trackers trained in A alone, and with the extra dialogues of B as well.
    unseen: tuple[str, ...] = ("General", "ValAcc", "PostSeq")
    few_seen: tuple[str, ...] = ()
    phone_encoder: str = ""  # a folder from `tracker encoder`, for ValPhEnc

    @field_validator("unseen", "few_seen")
    @classmethod
    def _spelt_one_way(cls, trackers: tuple[str, ...]) -> tuple[str, ...]:
        try:
            return tuple(dict.fromkeys(tracker_name(each) for each in trackers if each != BASELINE))
        except InputError as error:
            raise ValueError(str(error)) from None


class Lesson(NamedTuple):
    """One tracker to train."""

    features: str
    vocabulary: int
    dialogues: list[Dialogue]
    validation: Sequence[Dialogue] = ()


def lessons(features: str, sets: Sequence[DialogueSet]) -> list[Lesson]:
    """One for each vocabulary, from all of its `sets`."""
    return [
        Lesson(
            features, number, [dialogue for each in sets if each.vocabulary == number for dialogue in each.dialogues]
        )
        for number in sorted({each.vocabulary for each in sets})
    ]


def phone_encoder(features: Sequence[str], sets: Sequence[DialogueSet], settings: TrackSettings) -> PhoneEncoder | None:
    """The encoder for trackers with these `features`, if any needs one."""
    if not any(ValPhEnc.name in feature_names(each) for each in features):
        return None
    return (
        PhoneEncoder.load(Path(settings.phone_encoder))
        if settings.phone_encoder
        else encoder_for(sets[0].domain.lexicon)
    )


def train_trackers(
    plan: Sequence[Lesson], settings: LstmSettings, seed: int, encoder: PhoneEncoder | None, finished: Path
) -> list[LstmTracker]:
    """For each lesson, the checkpoints of all seeds combined.

    Each seed's are saved below `finished` when they are ready, and those that an earlier call left there are used.
    """

    def train(job: tuple[int, int]) -> LstmTracker:
        (features, vocabulary, dialogues, validation), folder = plan[job[0]], finished / f"{job[0]}-{job[1]}"
        if not folder.exists():
            own_seed = int(np.random.default_rng([seed, vocabulary, job[1]]).integers(2**32))
            train_filters(features, dialogues, settings, own_seed, validation=validation, encoder=encoder).save(folder)
        return LstmTracker.load(folder)

    jobs = [(number, repeat) for number in range(len(plan)) for repeat in range(settings.seeds)]
    parts = list(tracked(in_parallel(train, jobs), "trackers", len(jobs)))
    return [LstmTracker.combined(parts[at : at + settings.seeds]) for at in range(0, len(parts), settings.seeds)]


def run_experiment(
    sets: Sequence[DialogueSet], settings: TrackSettings, seed: int, folder: Path, finished: Path
) -> dict[str, dict[str, Any]]:
    """The figures of each table and tracker. The trackers are saved as `folder/<table>/<name>-<vocabulary>`."""
    rows = [(table, name) for table in TRAINING_PARTS for name in getattr(settings, table)]
    if encoder := phone_encoder([name for _, name in rows], sets, settings):
        encoder.save(folder / "phone-encoder")
    tests = [each.dialogues for each in sets if each.part == "test"]
    plan = [it for table, name in rows for it in lessons(name, [s for s in sets if s.part in TRAINING_PARTS[table]])]
    trained = iter(train_trackers(plan, settings, seed, encoder, finished))
    trackers = {row: [next(trained) for _ in tests] for row in rows}

    def tested(own: Sequence[Tracker]) -> list[list[Outcome]]:
        return [outcomes(dialogues, tracker.track(dialogues)) for tracker, dialogues in zip(own, tests, strict=True)]

    baseline = tested([WangLemon()] * len(tests))
    found = dict(zip(rows, tracked(in_parallel(tested, list(trackers.values())), "testing", len(rows)), strict=True))
    results: dict[str, dict[str, Any]] = {t: {BASELINE: accuracy(baseline)} for t in ("unseen", *(t for t, _ in rows))}
    for (table, name), own in trackers.items():
        for number, tracker in enumerate(own, 1):
            tracker.save(folder / table / f"{name}-{number}")
        against = General.name if name != General.name and (table, General.name) in found else BASELINE
        results[table][name] = accuracy(found[table, name]) | {
            "gain": {"over": against, **gain(found[table, name], found.get((table, against), baseline))},
            "validation_loss": np.mean([tracker.validation_loss for tracker in own], axis=0).tolist(),
        }
    return results
