"""A run's folder, and the rule by which a stage's output is known to be current."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from phonetrack.errors import InputError
from phonetrack.storage import Format

RUN = Format("run", 1)
STAGE = Format("stage", 1)
RECORD = "stage.json"
DRAFTS = ".partial"
LIBRARIES = ("phonetrack", "lhotse", "numba", "numpy", "soundfile", "torch")


def fingerprint(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def digests(*names: str) -> list[str]:
    """Of the files that some settings name, if they name any."""
    return [name and file_digest(Path(name)) for name in names]


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold a new folder or an earlier run's. The system frees the lock when a process dies."""
    marker = folder / "run.json"
    if marker.exists():
        RUN.read_json(marker)
    elif folder.exists() and (not folder.is_dir() or {each.name for each in folder.iterdir()} - {".lock", DRAFTS}):
        raise InputError(f"{folder} is not empty and holds no phonetrack run. Name a new folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is working in {folder}. Wait for it, or name another folder.") from None
    with lock:
        if not marker.exists():
            record_run(folder, [])
        yield


def record_run(folder: Path, stages: list[str]) -> None:
    """Note the versions in use, and the stages whose outputs belong together."""
    (folder / DRAFTS).mkdir(exist_ok=True)
    draft = folder / DRAFTS / "run.json"
    RUN.write_json(draft, {"versions": {name: version(name) for name in LIBRARIES}, "stages": stages})
    draft.replace(folder / "run.json")
    shutil.rmtree(folder / DRAFTS)


class StageFolder:
    """A stage's files count only with the record beside them, which is written last and lists them all."""

    def __init__(self, run: Path, name: str) -> None:
        self.path, self._draft = run / name, run / DRAFTS / name

    def current(self, inputs: str) -> str | None:
        """A digest of the files, if they were made from the fingerprint `inputs` and are still intact."""
        record = self._record()
        if record.get("inputs") != inputs:
            return None
        for name, (size, modified, digest) in record["files"].items():
            path = self.path / name
            if not path.is_file() or (status := path.stat()).st_size != size:
                return None
            if status.st_mtime_ns != modified and file_digest(path) != digest:
                return None
        return fingerprint({name: digest for name, (*_, digest) in record["files"].items()})

    @contextmanager
    def writing(self, inputs: str) -> Iterator[Path]:
        """Yield an empty folder, whose files replace the stage's if the block succeeds. Users' own files stay."""
        shutil.rmtree(self._draft, ignore_errors=True)
        self._draft.mkdir(parents=True)
        try:
            yield self._draft
            made = [path.relative_to(self._draft) for path in sorted(self._draft.rglob("*")) if path.is_file()]
            self._remove_own_files()
            files = {}
            for name in made:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                path = (self._draft / name).replace(self.path / name)
                files[name.as_posix()] = path.stat().st_size, path.stat().st_mtime_ns, file_digest(path)
            STAGE.write_json(self._draft / RECORD, {"inputs": inputs, "files": files}, indent=None)
            (self._draft / RECORD).replace(self.path / RECORD)
        finally:
            shutil.rmtree(self._draft.parent, ignore_errors=True)

    def _record(self) -> dict[str, Any]:
        try:
            return STAGE.read_json(self.path / RECORD)
        except InputError:
            return {}

    def _remove_own_files(self) -> None:
        present = {path.relative_to(self.path).as_posix(): path for path in self.path.rglob("*")}
        for name in self._record().get("files", {}).keys() & present.keys():
            present[name].unlink()
        (self.path / RECORD).unlink(missing_ok=True)
