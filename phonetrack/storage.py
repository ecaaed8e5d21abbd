"""Everything we store names its format and version, and appears whole or not at all."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phonetrack.errors import InputError
from phonetrack.outputs import new_file, write_whole
from phonetrack.text import read_text

if TYPE_CHECKING:
    import h5py


class UnknownVersion(InputError):
    """A file of ours that another release wrote. It must not be taken for a damaged one, and replaced."""


@dataclass(frozen=True)
class Format:
    name: str
    version: int  # that we write; every earlier one is read too

    @property
    def label(self) -> str:
        return f"phonetrack-{self.name}"

    @property
    def stamp(self) -> dict[str, Any]:
        return {"format": self.label, "version": self.version}

    def check(self, found: Mapping[str, Any], path: Path) -> None:
        if found.get("format") != self.label:
            raise InputError(f"{path} is not a phonetrack {self.name} file.")
        if found.get("version") not in range(1, self.version + 1):
            raise UnknownVersion(
                f"{path} has {self.name} format version {found.get('version')}, and this release reads "
                f"up to version {self.version}. Upgrade phonetrack."
            )

    def write_json(self, path: Path, content: Mapping[str, Any], *, indent: int | None = 1) -> None:
        text = json.dumps(self.stamp | dict(content), indent=indent, ensure_ascii=False, allow_nan=False)
        write_whole(path, f"{text}\n".encode())

    def read_json(self, path: Path) -> dict[str, Any]:
        try:
            content = json.loads(read_text(path), parse_constant=_refuse_constant)
        except ValueError as error:
            raise InputError(f"{path} is damaged: {error}.") from None
        self.check(content if isinstance(content, dict) else {}, path)
        return {key: value for key, value in content.items() if key not in self.stamp}

    def read_if_intact(self, path: Path) -> dict[str, Any]:
        """The content of a JSON file, or none if it is missing or damaged."""
        try:
            return self.read_json(path)
        except UnknownVersion:
            raise
        except InputError:
            return {}

    def write_hdf5(self, path: Path, datasets: Mapping[str, Any]) -> None:
        with self.new_hdf5(path) as file:
            file.update(datasets)

    @contextmanager
    def new_hdf5(self, path: Path) -> Iterator[h5py.File]:
        """Python does the writing, so that a full disk raises its usual OSError."""
        import h5py  # which most short commands do without

        with new_file(path) as draft, draft.open("w+b") as stream, h5py.File(stream, "w") as file:
            file.attrs.update(self.stamp)
            yield file

    @contextmanager
    def open_hdf5(self, path: Path) -> Iterator[h5py.File]:
        """Python does the reading, so HDF5 takes no lock and cannot clash with a program that has the file open."""
        import h5py

        try:
            with path.open("rb") as stream, h5py.File(stream, "r") as file:
                self.check(file.attrs, path)
                yield file
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Inside this block, stored content of the wrong shape is reported as damage to `path`."""
    try:
        yield
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"{path} is damaged: {error!r}.") from None


def whole(dataset: h5py.Dataset) -> np.ndarray:
    """All of a dataset, with text as `str`."""
    return (dataset.asstr() if dataset.dtype.kind in "OS" else dataset)[:]


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name} in place of a number")
