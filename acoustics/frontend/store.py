"""Features on disk. A file has one flat float16 array with offsets, and a row of labels for each utterance."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from phonetrack.storage import Format, whole

FORMAT = Format("features", 1)


class Label(NamedTuple):
    """Who said what. Time-scaled copies share `recording`, its id, and `digest`, a hash of its samples."""

    id: str
    recording: str
    speaker: str
    word: str
    take: int
    split: str
    rate: float
    digest: str


@dataclass(frozen=True, slots=True, eq=False)
class Utterance:
    """One recording at one rate. Its features stay in `source` until they are asked for."""

    label: Label
    source: Any
    start: int
    stop: int

    @property
    def take(self) -> tuple[str, str, int]:
        """The act of speaking that this is a copy of."""
        return self.label.speaker, self.label.word, self.label.take

    @property
    def frames(self) -> int:
        return self.stop - self.start

    def features(self) -> np.ndarray:
        return self.source[self.start : self.stop].astype(np.float32)


class _Values:
    """A file's array, which is opened at its first use. Only the path goes to a cluster's workers."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return _Values, (self._path,)

    @cached_property
    def _dataset(self) -> h5py.Dataset:
        return FORMAT.open_hdf5(self._path)["values"]

    def __getitem__(self, frames: slice) -> np.ndarray:
        return self._dataset[frames]


def write_features(path: Path, rows: Sequence[tuple[Label, np.ndarray]]) -> None:
    labels, features = zip(*rows, strict=True)
    columns = {f"utterances/{name}": own for name, own in zip(Label._fields, zip(*labels, strict=True), strict=True)}
    FORMAT.write_hdf5(path, {"values": np.vstack(features), "offsets": np.cumsum([0, *map(len, features)]), **columns})


def read_features(paths: Iterable[Path]) -> list[Utterance]:
    """Every utterance of some files."""

    def column(dataset: h5py.Dataset) -> list[Any]:
        cells = whole(dataset).tolist()
        return list(map(sys.intern, cells)) if isinstance(cells[0], str) else cells  # copies share their words

    utterances = []
    for path in paths:
        with FORMAT.open_hdf5(path) as file:
            labels = map(Label, *(column(file[f"utterances/{name}"]) for name in Label._fields))
            values, offsets = _Values(path), file["offsets"][:].tolist()
        utterances += [Utterance(label, values, offsets[i], offsets[i + 1]) for i, label in enumerate(labels)]
    return utterances
