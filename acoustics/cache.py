"""The posterior cache: all that the trackers know of the audio. docs/formats.md describes the file."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from acoustics.lexicon import Lexicon
from acoustics.pooling import group_means
from phonetrack.storage import Format, reading, whole

FORMAT = Format("cache", 1)


def shortened(steps: np.ndarray, most: int) -> np.ndarray:
    """A sequence averaged down to `most` steps if it has more."""
    return steps if len(steps) <= most else group_means(steps, np.arange(most) * len(steps) // most)


class Row(NamedTuple):
    """One utterance, as a recogniser that never saw its take heard it."""

    id: str
    speaker: str
    word: str
    take: int
    rate: float
    split: str
    scores: np.ndarray  # (words,)
    background: float
    posteriors: np.ndarray  # (steps, phones)
    least_score: float = -np.inf  # a best word that scores no more than this is rejected


@dataclass(frozen=True)
class Cache:
    """The file's columns, one entry a row. `speaker` and `word` index `speakers` and `lexicon.words`."""

    lexicon: Lexicon
    speakers: list[str]
    id: np.ndarray
    speaker: np.ndarray
    word: np.ndarray
    take: np.ndarray
    rate: np.ndarray
    split: np.ndarray
    scores: np.ndarray
    background: np.ndarray
    least_score: np.ndarray
    values: np.ndarray
    offsets: np.ndarray
    groups: dict[str, str]  # each speaker's, or ""

    @classmethod
    def of(cls, rows: Iterable[Row], lexicon: Lexicon, groups: Mapping[str, str] | None = None) -> Cache:
        """`groups` gives each speaker's group, and may name speakers who have no rows."""
        rows, groups = list(rows), groups or {}
        speakers = sorted({row.speaker for row in rows}.union(groups))
        numbers = {name: number for number, name in enumerate(speakers)}
        posteriors = [np.zeros((0, len(lexicon.phones))), *(row.posteriors for row in rows)]
        return cls(
            lexicon,
            speakers,
            id=np.array([row.id for row in rows], h5py.string_dtype()),
            speaker=np.array([numbers[row.speaker] for row in rows], int),
            word=np.array([lexicon.index[row.word] for row in rows], int),
            take=np.array([row.take for row in rows], int),
            rate=np.array([row.rate for row in rows], float),
            split=np.array([row.split for row in rows], h5py.string_dtype()),
            scores=np.array([row.scores for row in rows], np.float32).reshape(len(rows), len(lexicon.words)),
            background=np.array([row.background for row in rows], np.float32),
            least_score=np.array([row.least_score for row in rows], np.float32),
            values=np.vstack(posteriors, dtype=np.float32),
            offsets=np.cumsum(list(map(len, posteriors))),
            groups={name: groups.get(name, "") for name in speakers},
        )

    @classmethod
    def read(cls, path: Path) -> Cache:
        """The scores and posteriors stay on disk until they are used."""
        with FORMAT.open_hdf5(path) as file, reading(path):
            lexicon = Lexicon.of(json.loads(file["pronunciations"][()]), whole(file["phones"]))
            columns = {
                name: _mapped(file[at], path) if name in _LARGE else whole(file[at])
                for name, at in _PLACES.items()
                if at in file
            }
            columns.setdefault("least_score", np.full(len(columns["id"]), -np.inf, np.float32))  # not in 0.1.0's
            groups = dict(zip(whole(file["speakers"]), whole(file["groups"]), strict=True))
            return cls(lexicon, list(groups), groups=groups, **columns)

    def write(self, path: Path) -> None:
        write_cache(path, [self], len(self.id), len(self.values))

    @cached_property
    def signature(self) -> str:
        """Tells this cache from one of other recordings or another recogniser."""
        return sha256(np.ascontiguousarray(self.scores).data).hexdigest()[:16]

    def posteriors(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def takes(self, speaker: int, word: int, split: str) -> list[list[int]]:
        """For each take on one side of the split, its rows: one for each microphone and rate."""
        return self._takes.get((speaker, word, split), [])

    @cached_property
    def _takes(self) -> dict[tuple[int, int, str], list[list[int]]]:
        rows: dict[tuple[int, int, str], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        keys = zip(self.speaker.tolist(), self.word.tolist(), self.split, strict=True)
        for row, (key, take) in enumerate(zip(keys, self.take.tolist(), strict=True)):
            rows[key][take].append(row)
        return {key: [takes[take] for take in sorted(takes)] for key, takes in rows.items()}

    def recognised(self, rows: np.ndarray | Sequence[int], among: Sequence[int] | None = None) -> np.ndarray:
        """The best word of each of `rows`, of all or of the given ones."""
        scores = self.scores[rows]
        return scores.argmax(axis=1) if among is None else np.take(among, scores[:, among].argmax(axis=1))

    def tested_rows(self) -> np.ndarray:
        """The test recordings as they were spoken, without their time-scaled copies."""
        return np.flatnonzero((self.split == "test") & (self.rate == 1))

    def accuracy(self) -> tuple[np.ndarray, np.ndarray]:
        """Correct and total training takes (speakers, words). A take's rows share one count between them."""
        return _accuracy(vars(self), self.scores.argmax(axis=1), (len(self.speakers), len(self.lexicon.words)))


_PLACES = {
    **{name: f"utterances/{name}" for name in ("id", "speaker", "word", "take", "rate", "split")},
    **{name: f"posteriors/{name}" for name in ("values", "offsets")},
    "scores": "scores",
    "background": "background",
    "least_score": "least_score",
}
_LARGE = ("scores", "values")


def write_cache(path: Path, pieces: Iterable[Cache], rows: int, steps: int) -> None:
    """Join caches of one lexicon, which have `rows` and `steps` between them. One is in memory at a time."""
    small, groups = defaultdict(list), dict[str, str]()
    with FORMAT.new_hdf5(path) as file:
        ends = dict.fromkeys(_LARGE, 0)
        for piece in pieces:
            lexicon, groups = piece.lexicon, groups | piece.groups
            own = {name: getattr(piece, name) for name in _PLACES} | {"best": piece.scores.argmax(axis=1)}
            own["speaker"] = np.array(piece.speakers, object)[piece.speaker]
            own["offsets"] = piece.offsets[:-1] + ends["values"]
            for name, length in zip(_LARGE, (rows, steps), strict=True):
                block = own.pop(name)
                dataset = file.require_dataset(_PLACES[name], (length, block.shape[1]), np.float32)
                dataset[ends[name] : ends[name] + len(block)] = block
                ends[name] += len(block)
            for name, column in own.items():
                small[name].append(column)
        columns = {name: np.concatenate(parts) for name, parts in small.items()}
        speakers = sorted(groups)
        columns["speaker"] = np.searchsorted(np.array(speakers, object), columns["speaker"])
        for name in ("id", "split"):
            columns[name] = columns[name].astype(h5py.string_dtype())
        columns["offsets"], best = np.append(columns["offsets"], steps), columns.pop("best")
        file["phones"], file["words"] = lexicon.phones, lexicon.words
        file["speakers"], file["groups"] = list(map(str, speakers)), [str(groups[name]) for name in speakers]
        file["pronunciations"] = json.dumps(lexicon.entries)
        file.update({_PLACES[name]: column for name, column in columns.items()})
        file["accuracy/correct"], file["accuracy/total"] = _accuracy(columns, best, (len(speakers), len(lexicon.words)))


def _accuracy(
    columns: Mapping[str, np.ndarray], best: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    rows = columns["split"] == "train"
    keys = np.column_stack([columns[name][rows] for name in ("speaker", "word", "take")])
    takes, take, copies = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    correct, total = np.zeros(shape), np.zeros(shape, int)
    np.add.at(correct, (takes[:, 0], takes[:, 1]), np.bincount(take, best[rows] == keys[:, 1]) / copies)
    np.add.at(total, (takes[:, 0], takes[:, 1]), 1)
    return correct, total


def _mapped(dataset: h5py.Dataset, path: Path) -> np.ndarray:
    if (offset := dataset.id.get_offset()) is None:  # it is empty, or someone has compressed it
        return dataset[:]
    return np.asarray(np.memmap(path, dataset.dtype, "c", offset, dataset.shape))
