"""Trackers on stored dialogues, wherever those lie: in a run, in an exported data set, or in single files."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import Field

from phonetrack.errors import InputError, unknown_name
from phonetrack.settings import assignments
from phonetrack.storage import Format, new_folder
from recipes.recipe import load_recipe
from tracking.dialogue_files import DialogueSet, Part, read_sets
from tracking.experiment import TRAINING_PARTS, Table, TrackSettings, lessons, phone_encoder, train_trackers
from tracking.trackers.interface import Tracker
from tracking.trackers.lstm import LstmTracker
from tracking.trackers.rules import WangLemon

DATASET = Format("dataset", 1)
RULES = {"wang-lemon": WangLemon}


class TrainingSettings(TrackSettings):
    seed: int = Field(default=0, ge=0, lt=2**32)


def read_dialogues(path: Path, parts: Sequence[Part]) -> list[DialogueSet]:
    sets = [each for each in read_sets(_dialogue_path(path), parts) if each.dialogues]
    if not sets:
        raise InputError(f"{path} holds no dialogues.")
    return sets


def _dialogue_path(path: Path) -> Path:
    return path / "simulate" if (path / "run.json").exists() else path


def inherited_settings(path: Path) -> TrainingSettings:
    """Those of the run that simulated the dialogues at `path`."""
    folder = _dialogue_path(path).resolve() if path.is_dir() else path.resolve().parent
    if (folder / "dataset.json").exists():
        settings = DATASET.read_json(folder / "dataset.json")["training"]
        own = folder / "phone-encoder"
        return TrainingSettings().updated(settings | {"phone_encoder": str(own) if own.exists() else ""})
    if (folder.parent / "run.json").exists():
        recipe = load_recipe(folder.parent / "recipe.toml")
        return TrainingSettings(**recipe.track.model_dump(), seed=recipe.seed)
    return TrainingSettings()


def train_on_files(
    paths: Sequence[Path],
    out: Path,
    *,
    features: str,
    table: Table = "unseen",
    dev: Path | None = None,
    changes: Sequence[str] = (),
) -> int:
    """Save a tracker in `out`, or one in `out/<vocabulary>` for each of several, and return how many."""
    given = assignments(change.removeprefix("track.") for change in changes)
    settings = inherited_settings(paths[0]).updated(given)
    sets = [each for path in paths for each in read_dialogues(path, TRAINING_PARTS[table])]
    validation = [dialogue for each in read_dialogues(dev, ["extra"]) for dialogue in each.dialogues] if dev else []
    plan = [lesson._replace(validation=validation) for lesson in lessons(features, sets)]
    with TemporaryDirectory(prefix="phonetrack-") as finished:
        encoder = phone_encoder([features], sets, settings)
        trackers = train_trackers(plan, settings, settings.seed, encoder, Path(finished))
    with new_folder(out) as draft:
        for lesson, tracker in zip(plan, trackers, strict=True):
            tracker.save(draft / str(lesson.vocabulary) if len(plan) > 1 else draft)
    return len(plan)


def tracker_for(name: str, vocabulary: int) -> Tracker:
    """A rule, or the tracker saved in the folder `name`: its only one, or its one for `vocabulary`."""
    if name in RULES:
        return RULES[name]()
    if not (folder := Path(name)).is_dir():
        raise unknown_name("tracker folder or rule", name, RULES)
    return LstmTracker.load(own if (own := folder / str(vocabulary)).is_dir() else folder)
