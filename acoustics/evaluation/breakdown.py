"""The word error of a cache's test recordings: in all, and by speaker, by group and by kind of word."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from acoustics.cache import Cache
from acoustics.corpora.uaspeech import INTELLIGIBILITY
from acoustics.evaluation.figures import accuracy_interval, calibration_error
from phonetrack.numerics import softmax


class Hypotheses(NamedTuple):
    """For each test recording as it was spoken."""

    rows: np.ndarray  # in the cache
    heard: np.ndarray  # places in the lexicon. Of words that score the same, the first in alphabetical order
    confidence: np.ndarray

    @classmethod
    def of(cls, cache: Cache, among: Sequence[int]) -> Hypotheses:
        scores = cache.scores[rows := cache.tested_rows()][:, among].astype(float)
        return cls(rows, np.take(among, scores.argmax(axis=1)), softmax(scores).max(axis=1))


def tested_words(cache: Cache) -> list[int]:
    """The places of the words that have test recordings."""
    return np.unique(cache.word[cache.tested_rows()]).tolist()


def word_errors(cache: Cache, among: Sequence[int], trained: Collection[str] | None) -> dict[str, Any]:
    """When the words at `among` compete. `trained` are those with training takes, if that is known."""
    rows, heard, _ = Hypotheses.of(cache, among)
    said, speakers, lexicon = cache.word[rows], cache.speaker[rows], cache.lexicon
    takes = np.unique(np.c_[said, cache.take[rows]], axis=0, return_inverse=True)[1].ravel()

    def figures(chosen: np.ndarray) -> dict[str, Any]:
        right = (heard == said)[chosen]
        low, high = accuracy_interval(right, takes[chosen], speakers[chosen])
        return {"errors": int((~right).sum()), "total": len(right), "error_interval": [1 - high, 1 - low]}

    def by(labels: Sequence[str], index: np.ndarray) -> dict[str, Any]:
        own = np.array(labels)[index]
        return {label: figures(own == label) for label in dict.fromkeys(labels) if label and label in own}

    sounds = [set(each) for each in lexicon.entries.values()]
    groups = by(list(cache.groups.values()), speakers)
    found = {
        "among": len(among),
        "recognition": by(cache.speakers, speakers),
        "groups": {name: groups[name] for name in dict.fromkeys([*INTELLIGIBILITY, *groups]) if name in groups},
        "overall": figures(np.ones(len(rows), bool))
        | {
            "calibration_error": calibration_error(cache.scores[rows][:, among], np.searchsorted(among, said)),
            "homophone_errors": sum(bool(a != b and sounds[a] & sounds[b]) for a, b in zip(said, heard, strict=True)),
        },
    }
    if trained is not None:
        found["words"] = by(["heard" if word in trained else "unheard" for word in lexicon.words], said)
    return found
