"""Every figure of a run in one dictionary, which is `results.json`."""

from pathlib import Path
from typing import Any

import numpy as np

from acoustics.cache import Cache
from acoustics.corpora.listing import TEST
from acoustics.recognition.figures import accuracy_interval, calibration_error
from phonetrack.storage import Format
from recipes import demo
from recipes.recipe import DEMO
from recipes.stages.run import Run

FORMAT = Format("results", 1)


def gather_results(run: Run) -> dict[str, Any]:
    prepared, cache = run.summary("prepare"), run.cache
    rows = tested_rows(cache)
    by_speaker = {name: rows[cache.speaker[rows] == number] for number, name in enumerate(cache.speakers)}
    synthetic = run.recipe.corpus == DEMO
    return {
        "measured_on": demo.DESCRIPTION if synthetic else Path(run.recipe.corpus).name,
        "preset": run.recipe.preset,
        "corpus": prepared["corpus"] | {"notes": prepared["notes"], "faults": prepared["faults"]},
        "recognition": {name: _errors(cache, own) for name, own in by_speaker.items()},
        "overall": _errors(cache, rows)
        | {"calibration_error": calibration_error(cache.scores[rows], cache.word[rows])},
        "adaptation": run.summary("adapt")["speakers"],
        "training": run.summary("train")["folds"],
        "dialogues": run.summary("simulate"),
        "tracking": run.summary("track"),
    }


def tested_rows(cache: Cache) -> np.ndarray:
    """The test recordings as they were spoken, without their time-scaled copies."""
    return np.flatnonzero((cache.split == TEST) & (cache.rate == 1))


def _errors(cache: Cache, rows: np.ndarray) -> dict[str, Any]:
    right = cache.recognised()[rows] == cache.word[rows]
    _, takes = np.unique(np.c_[cache.word[rows], cache.take[rows]], axis=0, return_inverse=True)
    low, high = accuracy_interval(right, takes.ravel(), cache.speaker[rows])
    return {"errors": int((~right).sum()), "total": len(rows), "error_interval": [1 - high, 1 - low]}
