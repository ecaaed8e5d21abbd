"""Setting runs side by side, each against the first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from acoustics.evaluation.breakdown import Hypotheses, tested_words
from acoustics.evaluation.figures import accuracy_interval, matched_pairs
from phonetrack.errors import InputError, some_of
from phonetrack.intervals import paired
from phonetrack.settings import Settings
from recipes.report import RESULTS
from recipes.seeds import runs_in
from recipes.stages.run import Run
from recipes.stages.state import stored_labels

Recording = tuple[str, str, str]  # its speaker, its word, and its id or the hash of its samples


class _System:
    """A run, or one for each of several seeds."""

    def __init__(self, folder: Path) -> None:
        self.name, self.runs = str(folder), [Run.open(each) for each in runs_in(folder)]
        for run in self.runs:
            if run.recipe.calls.used:
                raise InputError(f"{folder} is a run on real calls. `tracker score` gives the challenge's figures.")
            if not run.has("cache"):
                raise InputError(f"{run.folder} has not got as far as its cache. Give its `run` command again.")

    def errors(self, words: Sequence[str], by_samples: bool) -> list[dict[Recording, tuple[int, bool]]]:
        """For each seed, the take of each test recording and whether it is wrong."""
        found = []
        for run in self.runs:
            cache = run.cache
            labels = stored_labels(run.folder / "prepare") if by_samples else []
            marks = {label["id"]: label["custom"]["digest"] for label in labels}
            rows, heard, _ = Hypotheses.of(cache, [cache.lexicon.index[word] for word in words])
            columns = cache.speaker[rows], cache.word[rows], cache.id[rows], cache.take[rows], heard
            found.append(
                {
                    (cache.speakers[speaker], cache.lexicon.words[word], marks.get(name, name)): (take, word != best)
                    for speaker, word, name, take, best in zip(*columns, strict=True)
                }
            )
        return found

    def tracking(self) -> dict[str, list[dict[str, float]]]:
        """For each table and tracker, and each seed, every speaker's joint accuracy."""
        found = defaultdict(list)
        for run in self.runs:
            for table, trackers in (run.summary("track") if run.has("track") else {}).items():
                for name, own in trackers.items():
                    found[f"{table}/{name}"].append({speaker: it["joint"] for speaker, it in own["speakers"].items()})
        return found

    def provenance(self) -> dict[str, Any]:
        """Nothing, if the run stopped before its report."""
        return dict(RESULTS.read_if_intact(self.runs[0].folder / "report/results.json").get("provenance", {}))

    def settings(self, *, with_provenance: bool) -> dict[str, Any]:
        own = _flat(_every_setting(self.runs[0].recipe) | (self.provenance() if with_provenance else {}))
        return dict(own) | {"seed": ",".join(str(run.recipe.seed) for run in self.runs)}


def compare(folders: Sequence[Path]) -> dict[str, Any]:
    """Differences are each run's figure less the first run's. docs/formats.md describes the result."""
    systems = list(map(_System, folders))
    recorded = all(each.provenance() for each in systems)
    settings = [each.settings(with_provenance=recorded) for each in systems]
    names = dict.fromkeys(name for own in settings for name in own)
    values = {name: [own.get(name) for own in settings] for name in names}
    return {
        "runs": [each.name for each in systems],
        "settings": {name: own for name, own in values.items() if any(each != own[0] for each in own)},
        "recognition": _recognition(systems),
        "tracking": _tracking(systems),
    }


def _recognition(systems: Sequence[_System]) -> dict[str, Any]:
    runs = [run for each in systems for run in each.runs]
    first = runs[0].cache
    words = [
        first.lexicon.words[i]
        for i in (tested_words(first) if runs[0].recipe.protocol else range(len(first.lexicon.words)))
    ]
    words = [word for word in words if all(word in run.cache.lexicon.index for run in runs)]
    if not words:
        raise InputError("These runs have no word in common, so they cannot be paired.")
    found = [each.errors(words, all(run.has("prepare") for run in runs)) for each in systems]
    recordings = sorted(found[0][0])
    for system, seeds in zip(systems, found, strict=True):
        for differing in filter(None, (own.keys() ^ set(recordings) for own in seeds)):
            examples = some_of(sorted({f"{speaker}: {word}" for speaker, word, _ in differing}), 3)
            raise InputError(
                f"{systems[0].name} and {system.name} were not tested on the same takes, so they cannot be paired. "
                f"{len(differing)} recordings are in only one of them, such as {examples}."
            )
    speakers = np.unique([speaker for speaker, *_ in recordings], return_inverse=True)[1]
    takes = np.unique([f"{key[:2]}{found[0][0][key][0]}" for key in recordings], return_inverse=True)[1]

    def means(wrong: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return np.bincount(groups, wrong) / np.bincount(groups)

    wrong = [np.array([[own[key][1] for key in recordings] for own in seeds], float) for seeds in found]
    rows = []
    for own in wrong:
        mean, reference = own.mean(axis=0), wrong[0].mean(axis=0)
        low, high = accuracy_interval(1 - mean, takes, speakers)
        rows.append({"error": mean.mean(), "error_interval": [1 - high, 1 - low]} | _spread(own.mean(axis=1)))
        if own is not wrong[0]:
            rows[-1] |= paired(means(mean - reference, speakers), np.bincount(speakers))
            rows[-1]["matched_pairs"] = matched_pairs(means(reference, takes), means(mean, takes))
    return {"among": len(words), "recordings": len(recordings), "runs": rows}


def _tracking(systems: Sequence[_System]) -> dict[str, list[dict[str, Any]]]:
    """Each recogniser leads to dialogues of its own, so trackers are paired by speaker."""
    found, compared = [each.tracking() for each in systems], {}
    for name, (users, *_) in found[0].items():
        if all(name in own and all(seed.keys() == users.keys() for seed in own[name]) for own in found):
            joint = [np.array([[seed[user] for user in users] for seed in own[name]]) for own in found]
            compared[name] = [
                {"joint": own.mean()}
                | _spread(own.mean(axis=1))
                | ({} if own is joint[0] else paired(own.mean(axis=0) - joint[0].mean(axis=0)))
                for own in joint
            ]
    return compared


def _spread(seeds: np.ndarray) -> dict[str, Any]:
    return {"seeds": seeds.tolist(), "deviation": float(seeds.std(ddof=1)) if len(seeds) > 1 else None}


def _every_setting(settings: Settings) -> dict[str, Any]:
    """Also those that are not written down at their defaults."""
    return {name: _every_setting(value) if isinstance(value, Settings) else value for name, value in settings}


def _flat(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        yield from _flat(value, f"{prefix}{name}.") if isinstance(value, Mapping) else [(prefix + name, value)]
