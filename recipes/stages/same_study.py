"""Refusing to replace one study's results with another's."""

from pathlib import Path

from acoustics.cache import Cache
from phonetrack.errors import InputError
from recipes.stages.run import Run
from recipes.stages.state import stored_labels


def require_same_study(run: Run) -> None:
    """Refuse a folder whose earlier run shares no recording, or no list of calls, with this one."""
    try:
        before = _stored_marks(Run.open(run.folder))
    except InputError:  # there is no earlier run, or too little is left of it to tell
        return
    if before and (marks := _marks(run)) and before.isdisjoint(marks):
        raise InputError(
            f"{run.folder} holds a run on other recordings, whose models and results this one would replace. "
            "Name another folder with --out, or give --force."
        )


def _marks(run: Run) -> set[object]:
    """What tells the recordings of a run that is about to start from others."""
    if run.recipe.calls.used:
        return _call_lists(run)
    if run.recipe.cache:
        return _cached(Cache.read(Path(run.recipe.cache)))
    usable = run.findings.usable
    return {mark for it in usable for mark in (it.digest, (it.entry.id, it.entry.speaker, it.entry.word))}


def _stored_marks(run: Run) -> set[object]:
    """Hashes of samples where the run has them. A cache has only names."""
    if run.recipe.calls.used:
        return _call_lists(run)
    if run.recipe.cache:
        return _cached(run.cache)
    return {label["custom"]["digest"] for label in stored_labels(run.folder / "prepare")}


def _call_lists(run: Run) -> set[object]:
    calls = run.recipe.calls
    return {Path(each).name for each in (calls.train_a, calls.train_b, calls.test_list) if each}


def _cached(cache: Cache) -> set[object]:
    labels = zip(cache.id, cache.speaker, cache.word, strict=True)
    return {(name, cache.speakers[speaker], cache.lexicon.words[word]) for name, speaker, word in labels}
