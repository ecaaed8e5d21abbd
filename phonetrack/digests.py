"""Hashes by which we know that settings and files are the same as before."""

import hashlib
import json
from pathlib import Path
from typing import Any

from phonetrack.errors import InputError


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def digests(*names: str) -> list[str]:
    """Of the files that some settings name, and of those in the folders that they name."""
    paths = [Path(name) for name in names if name]
    files = [each for p in paths for each in (sorted(filter(Path.is_file, p.iterdir())) if p.is_dir() else [p])]
    return list(map(file_digest, files))


def fingerprint(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def files_below(folder: Path) -> dict[str, Path]:
    """By their names from there."""
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def folder_digest(folder: Path) -> str:
    """Of a folder with one file, that file's own digest."""
    found = {name: file_digest(path) for name, path in files_below(folder).items()}
    return next(iter(found.values())) if len(found) == 1 else fingerprint(found)
