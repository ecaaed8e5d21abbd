"""Features on disk: one flat float16 array with offsets, and a row of labels for each utterance."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from phonetrack.storage import Format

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


def write_features(path: Path, rows: Iterable[tuple[Label, np.ndarray]], width: int) -> None:
    labels, offsets = [], [0]
    waiting: list[np.ndarray] = []
    with FORMAT.create_hdf5(path) as file:
        values = file.create_dataset(
            "values", (0, width), np.float16, maxshape=(None, width), chunks=(2**18 // width, width)
        )

        def flush() -> None:
            written = len(values)
            values.resize(offsets[-1], axis=0)
            values[written:] = np.concatenate([np.empty((0, width), np.float16), *waiting])
            waiting.clear()

        for label, features in rows:
            labels.append(label)
            offsets.append(offsets[-1] + len(features))
            waiting.append(features)
            if len(waiting) == 512:
                flush()
        flush()
        file["offsets"] = offsets
        for name, column in zip(Label._fields, zip(*labels, strict=True), strict=True):
            file[f"utterances/{name}"] = column


def read_features(path: Path) -> list[Utterance]:
    """Every stored utterance. The file stays open for as long as one of them lives."""
    file = FORMAT.open_hdf5(path)
    columns = [file[f"utterances/{name}"] for name in Label._fields]
    cells = [(each.asstr() if h5py.check_string_dtype(each.dtype) else each)[:].tolist() for each in columns]
    values, offsets = file["values"], file["offsets"][:].tolist()
    return [
        Utterance(Label(*row), values, offsets[index], offsets[index + 1])
        for index, row in enumerate(zip(*cells, strict=True))
    ]
