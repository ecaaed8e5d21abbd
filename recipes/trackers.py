"""Running and scoring trackers on stored dialogues: real calls, a run, an exported data set, or single files."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from phonetrack.errors import InputError, unknown_name
from phonetrack.registry import is_users_name
from phonetrack.storage import Format
from recipes.recipe import load_recipe
from recipes.report.calls import call_score_table
from recipes.report.papers import table_csv
from recipes.report.tables import Table, score_table
from tracking.beliefs import Belief
from tracking.calls.dstc1 import GROUPS
from tracking.calls.files import is_call_list, read_calls, read_output, read_trained_on, write_output
from tracking.calls.metrics import nested, score_calls
from tracking.dialogue import Dialogue
from tracking.dialogue_files import DialogueSet, Part, read_sets
from tracking.evaluation.belief_files import read_beliefs, write_beliefs
from tracking.evaluation.scoring import accuracy, outcomes
from tracking.evaluation.training_record import count_trained_on
from tracking.settings import TrackSettings
from tracking.trackers.catalogue import TRACKERS, load_tracker
from tracking.trackers.interface import Tracker
from tracking.trackers.prior_adaptation import adapted
from tracking.trackers.rules import FirstTop, Focus, Top, WangLemon
from tracking.trackers.settings import FOR_CALLS

DATASET = Format("dataset", 1)


class TrainingSettings(TrackSettings):
    seed: int = Field(default=0, ge=0, lt=2**32)


class Scores(NamedTuple):
    figures: dict[str, Any]
    table: Table
    csv: str


def dialogue_path(path: Path) -> Path:
    return path / "simulate" if (path / "run.json").exists() else path


def read_dialogues(path: Path, parts: Sequence[Part]) -> list[DialogueSet]:
    sets = [each for each in read_sets(dialogue_path(path), parts) if each.dialogues]
    if not sets:
        raise InputError(f"{path} holds no dialogues.")
    return sets


def tracker_for(name: str, dialogue: Dialogue, vocabulary: int = 1) -> Tracker:
    """A rule in its form for such a `dialogue`, or the tracker saved in the folder `name` for `vocabulary`."""
    known = TRACKERS.named(name) if TRACKERS.find(name) or (is_users_name(name) and not Path(name).is_dir()) else None
    if known is Top and dialogue.context.domain.ontology.slots == GROUPS:
        return FirstTop()
    if known and not known.needs_training:
        return known()
    if (folder := Path(name)).is_dir():
        return load_tracker(own if (own := folder / str(vocabulary)).is_dir() else folder)
    if known:
        raise InputError(f"'{name}' must be trained first. Give the folder that `tracker train {name}` writes.")
    raise unknown_name("tracker folder or rule", name, [each.name for each in (Top, Focus, WangLemon)])


def track_file(
    name: str, path: Path, out: Path, *, data_root: Path | None = None, threshold: float | None = None
) -> None:
    """Write the beliefs of the tracker `name`. With a `threshold`, its prior first adapts to these dialogues."""

    def beliefs(dialogues: list[Dialogue], vocabulary: int = 1) -> list[list[Belief]]:
        tracker = tracker_for(name, dialogues[0], vocabulary)
        return (adapted(tracker, dialogues, threshold) if threshold else tracker).track(dialogues)

    if is_call_list(path):
        calls, began = read_calls(path, data_root, labelled=False), time.perf_counter()
        found = beliefs(calls.dialogues)
        trained_on = count_trained_on(Path(name), calls.dialogues)
        write_output(out, calls, found, time.perf_counter() - began, trained_on)
        _warn_of_training_data(trained_on)
    else:
        sets = read_dialogues(path, ["test"])
        write_beliefs(out, sets, [beliefs(each.dialogues, each.vocabulary) for each in sets])


def inherited_settings(path: Path) -> TrainingSettings:
    """Those of the run that simulated the dialogues at `path`, or those for calls."""
    if is_call_list(path):
        return TrainingSettings().updated(FOR_CALLS)
    folder = dialogue_path(path).resolve() if path.is_dir() else path.resolve().parent
    if (folder / "dataset.json").exists():
        settings = DATASET.read_json(folder / "dataset.json")["training"]
        own = folder / "phone-encoder"
        return TrainingSettings().updated(settings | {"phone_encoder": str(own) if own.exists() else ""})
    if (folder.parent / "run.json").exists():
        recipe = load_recipe(folder.parent / "recipe.toml")
        return TrainingSettings(**recipe.track.model_dump(), seed=recipe.seed)
    return TrainingSettings()


def score_file(file: Path, path: Path, *, data_root: Path | None = None) -> Scores:
    if is_call_list(path):
        calls = read_calls(path, data_root)
        found = score_calls(calls, read_output(file, calls))
        _warn_of_training_data(read_trained_on(file))
        return Scores(figures := nested(found), call_score_table(figures), calls.challenge.csv(found))
    sets = read_dialogues(path, ["test"])
    _warn_of_training_data(sum(len(each.dialogues) for each in sets if each.part != "test"))
    slots, once_spoken = sets[0].domain.ontology.slots, inherited_settings(path).once_spoken
    pairs = zip(sets, read_beliefs(file, sets), strict=True)
    figures = accuracy([outcomes(it.dialogues, own, once_spoken=once_spoken) for it, own in pairs])
    return Scores(figures, score_table(figures, slots), table_csv({file.stem: figures}, slots))


def _warn_of_training_data(dialogues: int) -> None:
    if dialogues:
        message = "%d of these dialogues are training or validation data, so a figure on them is not held out."
        logging.getLogger("phonetrack").warning(message, dialogues)
