"""The tables of Casanueva et al.: trackers trained in domain A and tested in domain B."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import field_validator

from phonetrack.errors import InputError
from phonetrack.progress import tracked
from phonetrack.workers import in_parallel
from tracking.dialogue import Dialogue
from tracking.scoring import accuracy, outcomes
from tracking.simulation.study import Vocabulary
from tracking.trackers.features import feature_names
from tracking.trackers.interface import Tracker
from tracking.trackers.lstm import LstmTracker
from tracking.trackers.lstm_training import LstmSettings, Trained, train_filters
from tracking.trackers.rules import WangLemon

Table = Literal["unseen", "few_seen"]
BASELINE = "Baseline"


class TrackSettings(LstmSettings):
    # Trackers trained in A alone, and with the extra dialogues of B as well.
    unseen: tuple[str, ...] = ("General", "ValAcc", "PostSeq")
    few_seen: tuple[str, ...] = ()

    @field_validator("unseen", "few_seen")
    @classmethod
    def _spelt_one_way(cls, trackers: tuple[str, ...]) -> tuple[str, ...]:
        try:
            names = [feature_names(tracker) for tracker in trackers if tracker != BASELINE]
        except InputError as error:
            raise ValueError(str(error)) from None
        return tuple(dict.fromkeys("-".join(features[1:] or features) for features in names))


def training_dialogues(vocabulary: Vocabulary, table: Table) -> list[Dialogue]:
    return vocabulary.train if table == "unseen" else vocabulary.train + vocabulary.extra


def run_experiment(
    vocabularies: Sequence[Vocabulary], settings: TrackSettings, seed: int, folder: Path
) -> dict[str, dict[str, Any]]:
    """The figures of each table and tracker. Trained trackers are saved as `folder/<table>/<name>-<vocabulary>`."""
    tables: dict[Table, tuple[str, ...]] = {"unseen": settings.unseen, "few_seen": settings.few_seen}
    rows = [(table, name) for table, names in tables.items() for name in names]
    jobs = [(*row, v, s) for row in rows for v in range(len(vocabularies)) for s in range(settings.seeds)]

    def train(job: tuple[Table, str, int, int]) -> Trained:
        table, name, vocabulary, repeat = job
        own_seed = int(np.random.default_rng([seed, vocabulary, repeat]).integers(2**32))
        return train_filters(name, training_dialogues(vocabularies[vocabulary], table), settings, own_seed)

    def tested(trackers: Sequence[Tracker]) -> dict[str, Any]:
        pairs = zip(trackers, vocabularies, strict=True)
        return accuracy([outcomes(vocabulary.test, tracker.track(vocabulary.test)) for tracker, vocabulary in pairs])

    trained = dict(zip(jobs, tracked(in_parallel(train, jobs), "trackers", len(jobs)), strict=True))
    baseline = tested([WangLemon()] * len(vocabularies))
    results: dict[str, dict[str, Any]] = {"unseen": {BASELINE: baseline}}
    for table, name in rows:
        runs = [[trained[table, name, v, s] for s in range(settings.seeds)] for v in range(len(vocabularies))]
        trackers = [LstmTracker([member for run in seeds for member in run.checkpoints]) for seeds in runs]
        for number, tracker in enumerate(trackers, 1):
            tracker.save(folder / table / f"{name}-{number}")
        curve = np.mean([run.validation_loss for seeds in runs for run in seeds], axis=0).tolist()
        results.setdefault(table, {BASELINE: baseline})[name] = tested(trackers) | {"validation_loss": curve}
    return results
