"""A run's folder, and the rule by which a stage's output is known to be current."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
OWN_HIDDEN = re.compile(r"\.lock|\.run\.json\.\w+\.partial")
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
    """Of the files that some settings name, and of those in the folders that they name."""
    paths = [Path(name) for name in names if name]
    files = [each for p in paths for each in (sorted(filter(Path.is_file, p.iterdir())) if p.is_dir() else [p])]
    return list(map(file_digest, files))


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold a new folder or an earlier run's. The system frees the lock when a process dies."""
    marker = folder / "run.json"
    if marker.exists():
        RUN.read_json(marker)
    elif folder.exists() and (
        not folder.is_dir() or any(not OWN_HIDDEN.fullmatch(each.name) for each in folder.iterdir())
    ):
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
    RUN.write_json(folder / "run.json", {"versions": {name: version(name) for name in LIBRARIES}, "stages": stages})


def kept_folder(out: Path) -> Path:
    """Where a stage that writes into `out` keeps finished parts, which it finds again after an interruption."""
    return out.with_name("kept")


class StageFolder:
    """A stage's files count only with the record beside them, which is written last and lists them all."""

    def __init__(self, run: Path, name: str) -> None:
        self.path, self._drafts = run / name, run / DRAFTS / name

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
        draft = self._drafts / inputs[:16] / "out"
        for stale in [draft, *(each for each in self._drafts.glob("*") if each != draft.parent)]:
            shutil.rmtree(stale, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            yield draft
            self._adopt(draft, inputs)
            shutil.rmtree(self._drafts)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):  # another stage may have parts waiting
            self._drafts.parent.rmdir()

    def _adopt(self, draft: Path, inputs: str) -> None:
        self._remove_own_files()
        files = {}
        for name in [path.relative_to(draft) for path in sorted(draft.rglob("*")) if path.is_file()]:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            path = (draft / name).replace(self.path / name)
            files[name.as_posix()] = path.stat().st_size, path.stat().st_mtime_ns, file_digest(path)
        STAGE.write_json(self.path / RECORD, {"inputs": inputs, "files": files}, indent=None)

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
