"""Any recogniser's scores, as a table of recording, word and score."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from scipy.stats import fisher_exact

from acoustics.cache import Cache
from acoustics.corpora.listing import TEST, TRAIN, Entry, Listing
from acoustics.corpora.table import read_records
from acoustics.lexicon import Lexicon
from acoustics.outside.importing import NO_POSTERIORS, Heard, imported_cache
from acoustics.pooling import FRAMES_A_STEP, group_means
from phonetrack.errors import InputError, some_of
from phonetrack.names import name_key

COLUMNS = ("recording", "word", "score")
LEAST_PROBABILITY = 1e-12
USUAL_MARGIN = 3  # nats between the two best words, where calibration starts
SUSPICIOUS = 0.01  # the chance under which better training takes are taken for a leak


def import_scores(
    table: Path, listing: Listing, lexicon: Lexicon, trained_on: Sequence[Entry] | None, posteriors: Path | None = None
) -> tuple[Cache, list[str]]:
    """A cache, and notes on how it was made. If `trained_on` is None, the scores must show no sign of training."""
    names, notes = _names(listing.entries, table.resolve().parent), list[str]()

    def read() -> dict[str, Heard]:
        heard = {name: Heard.of_list(own, lexicon) for name, own in _read_scores(table, names, lexicon, notes).items()}
        said = {entry.id: lexicon.index.get(lexicon.spelling(entry.word)) for entry in listing.entries}
        lowest, highest = (
            np.mean([pick(it.scores) == said[n] for n, it in heard.items()]) for pick in (np.nanargmin, np.nanargmax)
        )
        if lowest > max(2 * highest, 0.2):
            raise InputError(f"In {table} the right word tends to score lowest. If these are costs, negate them.")
        if not posteriors:
            notes.append(NO_POSTERIORS)
            return heard
        steps = _read_posteriors(posteriors, names, lexicon)
        if lacking := heard.keys() - steps.keys():
            raise InputError(f"{posteriors} has no posteriors for {some_of(sorted(lacking))}.")
        return {name: each._replace(posteriors=steps[name]) for name, each in heard.items()}

    cache, more = imported_cache(listing, lexicon, read, trained_on or (), _usual_scale)
    if trained_on is None:
        _require_no_leak(cache)
    return cache, [*more[bool(trained_on is None) :], *notes]


def _names(entries: Sequence[Entry], folder: Path) -> dict[str, str]:
    """The id that each way of naming a recording stands for. A name that fits several stands for none."""
    ids = defaultdict(set)
    for entry in entries:
        path = entry.path.resolve()
        for name in (entry.id + path.suffix, path, os.path.relpath(path, folder), path.name, path.stem):
            ids[str(name)].add(entry.id)
    return {name: own.pop() for name, own in ids.items() if len(own) == 1} | {entry.id: entry.id for entry in entries}


def _read_scores(table: Path, names: dict[str, str], lexicon: Lexicon, notes: list[str]) -> dict[str, np.ndarray]:
    lists: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(lexicon.words), np.nan))
    other_recordings, other_words = set(), set()
    for place, row in read_records(table, COLUMNS):
        recording, written, number = (row.get(column, "") for column in COLUMNS)
        try:
            if math.isnan(score := float(number.replace("\N{MINUS SIGN}", "-").replace(",", "."))) or score == math.inf:
                raise ValueError
        except ValueError:
            raise InputError(f"{place}: the column 'score' needs a number, and has '{number}'.") from None
        if not (name := names.get(recording) or names.get(os.path.normpath(recording.replace("\\", "/")))):
            other_recordings.add(recording)
        elif (word := lexicon.spelling(written)) not in lexicon.index:
            other_words.add(written)
            lists[name]  # a recording with no word of ours is still tested
        elif score > -math.inf:
            lists[name][lexicon.index[word]] = np.fmax(lists[name][lexicon.index[word]], score)
    scores = np.array(list(lists.values()))
    if np.isnan(scores).all():
        raise InputError(
            f"No row of {table} names both a recording of the corpus, by its id or path, and one of its words."
        )
    for kind, others in (("recordings", other_recordings), ("words", other_words)):
        notes += [f"Ignored {len(others)} {kind} that the corpus lacks: {some_of(sorted(others))}."] * bool(others)
    if np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1:
        notes.append("All scores lie between 0 and 1, so they are taken as probabilities.")
        scores = np.log(scores + LEAST_PROBABILITY)
    scores[np.isnan(scores).all(axis=1)] = 0
    return dict(zip(lists, scores, strict=True))


def _read_posteriors(path: Path, names: dict[str, str], lexicon: Lexicon) -> dict[str, np.ndarray]:
    """From an .npz with the names of the `phones`, and for each recording an array (10 ms frames, phones)."""
    try:
        with np.load(path) as file:
            arrays = dict(file)
    except (ValueError, OSError, TypeError, BadZipFile) as error:
        raise InputError(f"{path} is not a file from numpy's savez: {error}.") from None
    phones, ours = arrays.pop("phones", np.array([])).tolist(), list(map(name_key, lexicon.phones))
    if not phones or (unknown := [phone for phone in phones if name_key(str(phone)) not in ours]):
        found = f"It has {some_of(map(str, unknown))}. " if phones else ""
        raise InputError(
            f"{path} needs an array 'phones' that names its columns. {found}Use: {' '.join(lexicon.phones)}"
        )
    to_ours, steps = np.eye(len(ours))[[ours.index(name_key(str(phone))) for phone in phones]], {}
    for name, frames in arrays.items():
        if frames.shape[1:] != (len(phones),) or not len(frames) or not np.allclose(frames.sum(axis=1), 1, atol=0.02):
            raise InputError(f"{path}: '{name}' needs {len(phones)} probabilities a frame, which sum to 1.")
        if name in names:
            steps[names[name]] = group_means(frames.clip(0) @ to_ours, np.arange(0, len(frames), FRAMES_A_STEP))
    return steps


def _usual_scale(scores: np.ndarray) -> float:
    """Scores may be on any scale, so it starts from how far the best word usually leads."""
    margins = -np.sort(-scores, axis=1)[:, :2] @ [1, -1] if scores.shape[1] > 1 else np.zeros(0)
    return USUAL_MARGIN / float(np.median(margins[margins > 0])) if (margins > 0).any() else 1


def _require_no_leak(cache: Cache) -> None:
    """A recogniser that trained on the training takes does better on those than on test takes of the same words."""
    takes = np.unique(np.c_[cache.speaker, cache.word, cache.take], axis=0, return_index=True)[1]
    right = cache.recognised(np.arange(len(cache.id))) == cache.word
    keys = cache.speaker * len(cache.lexicon.words) + cache.word
    takes = takes[np.isin(keys[takes], np.intersect1d(keys[cache.split == TRAIN], keys[cache.split == TEST]))]
    train, test = (right[takes[cache.split[takes] == split]] for split in (TRAIN, TEST))
    if fisher_exact([[own.sum(), (~own).sum()] for own in (train, test)], alternative="greater").pvalue < SUSPICIOUS:
        raise InputError(
            f"The recogniser gets {train.mean():.0%} of the training takes right and {test.mean():.0%} of the test "
            "takes, as if it had trained on the first. Name what it trained on with --trained-on, so that those takes "
            "are left out. If it never saw this corpus, give --trained-on none."
        )
