"""Every figure of a run in one dictionary, which is `results.json`."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from acoustics.cache import Cache
from acoustics.corpora.uaspeech import INTELLIGIBILITY
from acoustics.evaluation.figures import accuracy_interval, calibration_error
from phonetrack.text import read_toml
from recipes import demo
from recipes.recipe import DEMO
from recipes.stages.run import Run
from tracking.evaluation.control import on_equal_terms


def gather_results(run: Run) -> dict[str, Any]:
    cache, rows = run.cache, run.cache.tested_rows()

    def errors_by(labels: Sequence[str], index: np.ndarray) -> dict[str, Any]:
        own = np.array(labels)[index[rows]]
        return {label: _errors(cache, rows[own == label]) for label in dict.fromkeys(labels) if label and label in own}

    results = {
        "measured_on": measured_on(run),
        "among": len(cache.lexicon.words),
        "recognition": errors_by(cache.speakers, cache.speaker),
        "groups": dict(sorted(errors_by(list(cache.groups.values()), cache.speaker).items(), key=_by_intelligibility)),
        "overall": _errors(cache, rows)
        | {"calibration_error": calibration_error(cache.scores[rows], cache.word[rows])},
        "dialogues": run.summary("simulate"),
        "tracking": run.summary("track"),
    }
    if run.has("control") and (systems := run.summary("control")):
        results["control"] = systems = systems | (run.summary("rival") if run.has("rival") else {})
        for name in ("paper_tracker", "paper_system"):
            if "best" in systems and name in systems:
                systems[name] |= on_equal_terms(systems["best"], systems[name])
    if run.recipe.published:
        _add_published(results)
    if run.recipe.cache:
        return results
    prepared = run.summary("prepare")
    heard = ["heard" if word in prepared["heard"] else "unheard" for word in cache.lexicon.words]
    return results | {
        "preset": run.recipe.preset,
        "corpus": prepared["corpus"],
        "words": errors_by(heard, cache.word),
        "adaptation": run.summary("adapt")["speakers"],
        "training": run.summary("train")["folds"],
    }


def measured_on(run: Run) -> str:
    if run.recipe.cache:
        return f"the cache {'/'.join(Path(run.recipe.cache).parts[-2:])}"
    return demo.DESCRIPTION if run.recipe.corpus == DEMO else Path(run.recipe.corpus).name


def _add_published(results: dict[str, Any]) -> None:
    paper = read_toml(Path(str(files("phonetrack_data") / "casanueva-2016.toml")))
    results["published_accuracy"] = [percent / 100 for percent in paper["recognition"]]
    for table, trackers in results["tracking"].items():
        for name in trackers.keys() & paper["tracking"][table].keys():
            joint, *slots, mean = (round(percent / 100, 4) for percent in paper["tracking"][table][name])
            trackers[name]["published"] = {"joint": joint, "slots": slots, "mean": mean}


def _by_intelligibility(item: tuple[str, Any]) -> int:
    return [*INTELLIGIBILITY, item[0]].index(item[0])


def _errors(cache: Cache, rows: np.ndarray) -> dict[str, Any]:
    right = cache.recognised(rows) == cache.word[rows]
    _, takes = np.unique(np.c_[cache.word[rows], cache.take[rows]], axis=0, return_inverse=True)
    low, high = accuracy_interval(right, takes.ravel(), cache.speaker[rows])
    return {"errors": int((~right).sum()), "total": len(rows), "error_interval": [1 - high, 1 - low]}
