"""Training trackers on stored dialogues."""

from collections.abc import Sequence
from pathlib import Path

from phonetrack.errors import InputError
from phonetrack.outputs import new_folder
from phonetrack.registry import is_users_name
from phonetrack.settings import assignments, merged
from recipes.trackers import inherited_settings, read_dialogues, tracker_for
from tracking.calls.files import is_call_list, read_calls
from tracking.dialogue import Dialogue
from tracking.evaluation.experiment import TRAINING_PARTS, phone_encoder, training_jobs
from tracking.evaluation.training_record import record_training
from tracking.settings import Table
from tracking.trackers.catalogue import FEATURES, TRACKERS, feature_names
from tracking.trackers.combined import RESERVE_IN_CALLS, Combined
from tracking.trackers.interface import Tracker, TrainingJob


def train_on_files(
    kind: str,
    paths: Sequence[Path],
    out: Path,
    *,
    features: str | None = None,
    members: Sequence[str] = (),
    table: Table = "unseen",
    dev: Path | None = None,
    data_root: Path | None = None,
    changes: Sequence[str] = (),
) -> int:
    """Save a tracker in `out`, or one in `out/<vocabulary>` for each of several, and return how many."""
    TRACKERS.named(kind)
    kind = kind if is_users_name(kind) else kind.lower()
    if members and kind != "combined":
        raise InputError("Only `combined` has --members.")
    if features and not {"lstm", "maxent"} & {kind, *members}:
        raise InputError("Only `lstm` and `maxent` have --features.")
    if len({is_call_list(path) for path in (*paths, dev) if path}) > 1:
        raise InputError("Give either DSTC list files or simulated dialogues, not both.")
    given = assignments(change.removeprefix("track.") for change in changes)
    if features and "lstm" not in (kind, *members):
        given, features = merged(given, {"maxent": {"features": features}}), None
    settings, features = inherited_settings(paths[0]).updated(given), features or "General"
    for name in feature_names(features):
        FEATURES.named(name)

    def dialogues(path: Path) -> list[Dialogue]:
        if is_call_list(path):
            return read_calls(path, data_root).dialogues
        return [dialogue for each in read_dialogues(path, ["extra"]) for dialogue in each.dialogues]

    template = TrainingJob([], settings, settings.seed, features=features, validation=dialogues(dev) if dev else [])
    if is_call_list(paths[0]):
        jobs = [template._replace(dialogues=[each for path in paths for each in dialogues(path)])]
    else:
        sets = [each for path in paths for each in read_dialogues(path, TRAINING_PARTS[table])]
        jobs = training_jobs(template._replace(encoder=phone_encoder([features], sets, settings)), sets)

    def trained(name: str, job: TrainingJob) -> Tracker:
        if (TRACKERS.find(name) or is_users_name(name)) and (named := TRACKERS.named(name)).needs_training:
            return named.train(job)
        return tracker_for(name, job.dialogues[0], job.vocabulary)

    reserve = RESERVE_IN_CALLS * is_call_list(paths[0])
    trackers = [
        Combined([trained(name, job) for name in members], reserve=reserve) if members else trained(kind, job)
        for job in jobs
    ]
    with new_folder(out) as draft:
        for job, tracker in zip(jobs, trackers, strict=True):
            tracker.save(folder := draft / str(job.vocabulary) if len(jobs) > 1 else draft)
            if is_call_list(paths[0]):  # a file of simulated dialogues says itself whether it is for training
                record_training(folder, [*job.dialogues, *job.validation])
    return len(jobs)
