"""Everything we store names its format and version, and appears whole or not at all."""

import json
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from rich.filesize import decimal

from phonetrack.errors import InputError
from phonetrack.text import read_text


class UnknownVersion(InputError):
    """A file of ours that another release wrote. It must not be taken for a damaged one, and replaced."""


@dataclass(frozen=True)
class Format:
    name: str
    version: int

    @property
    def label(self) -> str:
        return f"phonetrack-{self.name}"

    @property
    def stamp(self) -> dict[str, Any]:
        return {"format": self.label, "version": self.version}

    def check(self, found: Mapping[str, Any], path: Path) -> None:
        if found.get("format") != self.label:
            raise InputError(f"{path} is not a phonetrack {self.name} file.")
        if found.get("version") != self.version:
            raise UnknownVersion(
                f"{path} has {self.name} format version {found.get('version')}, and this release reads "
                f"version {self.version}. Upgrade phonetrack."
            )

    def write_json(self, path: Path, content: Mapping[str, Any], *, indent: int | None = 1) -> None:
        text = json.dumps(self.stamp | dict(content), indent=indent, ensure_ascii=False, allow_nan=False)
        write_whole(path, f"{text}\n".encode())

    def read_json(self, path: Path) -> dict[str, Any]:
        try:
            content = json.loads(read_text(path))
        except json.JSONDecodeError as error:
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
        with new_file(path) as draft, draft.open("w+b") as stream, h5py.File(stream, "w") as file:
            file.attrs.update(self.stamp)
            yield file

    def open_hdf5(self, path: Path) -> h5py.File:
        try:
            file = h5py.File(path, "r", locking=False, rdcc_nbytes=0)
        except OSError as error:
            raise InputError(f"Cannot open {path}: {error}.") from None
        self.check(file.attrs, path)
        return file


def whole(dataset: h5py.Dataset) -> np.ndarray:
    """All of a dataset, with text as `str`."""
    return (dataset.asstr() if h5py.check_string_dtype(dataset.dtype) else dataset)[:]


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a temporary name, whose file replaces `path` if the block succeeds."""
    draft = draft_of(path)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with new_file(path) as draft:
        draft.write_bytes(content)


def require_space(folder: Path, needed: float, remedy: str) -> None:
    """Refuse work for which the disk of `folder` has too few bytes free."""
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"This needs about {decimal(round(needed))} of disk space, and {folder} has {decimal(free)} free. {remedy}"
        )


def require_unused(folder: Path) -> None:
    """Refuse an output folder that holds anything, since we never delete what we did not write."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Name a new one.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder that takes the name `folder` if the block succeeds."""
    require_unused(folder)
    folder = folder.resolve()
    draft = draft_of(folder)
    draft.mkdir(parents=True)
    try:
        yield draft
        draft.replace(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
