"""Features on disk. A file has one flat float16 array with offsets, and a row of labels for each utterance."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from phonetrack.errors import InputError
from phonetrack.storage import Format, whole

if TYPE_CHECKING:
    import h5py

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
    source: np.ndarray | StoredValues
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
        if isinstance(self.source, np.ndarray):
            return self.source[self.start : self.stop].astype(np.float32)
        return self.source.rows(self.start, self.stop).astype(np.float32)


class StoredValues(NamedTuple):
    """The rows of a file's array. Each read opens the file anew, so none stays open and only this goes to a worker."""

    path: Path
    offset: int  # in bytes
    width: int

    def rows(self, start: int, stop: int) -> np.ndarray:
        values = np.empty((stop - start, self.width), np.float16)
        with self.path.open("rb", buffering=0) as file:
            file.seek(self.offset + start * self.width * values.itemsize)
            if file.readinto(values.data) != values.nbytes:
                raise InputError(f"{self.path} is cut short.")
        return values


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
            labels = map(Label, *(column(file[f"utterances/{name}"]) for name in Label._fields), strict=True)
            values = StoredValues(path, file["values"].id.get_offset() or 0, file["values"].shape[1])
            offsets = file["offsets"][:].tolist()
        utterances += [Utterance(label, values, offsets[i], offsets[i + 1]) for i, label in enumerate(labels)]
    return utterances
