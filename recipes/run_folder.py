"""A run's folder, which one process holds at a time."""

import errno
import platform
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, SoftFileLock, Timeout

from phonetrack.errors import InputError
from phonetrack.outputs import contents, require_writable
from phonetrack.storage import Format
from recipes.stage_folder import StageFolder

RUN = Format("run", 1)
LOCK, SOFT_LOCK = ".lock", ".lock-owner"
OWN_DRAFT = re.compile(r"\.(run\.json|recipe\.toml)\.\w+\.partial")
LIBRARIES = ("phonetrack", "lhotse", "numba", "numpy", "onnxruntime", "scipy", "soundfile", "torch")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold a new folder or an earlier run's. The system frees the lock when a process dies."""
    intact = RUN.read_if_intact(folder / "run.json")
    if folder.exists() and not intact and not _is_ours(folder):
        raise InputError(f"{folder} is not empty and holds no phonetrack run. Name a new folder with --out.")
    require_writable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = _locked(folder)
    except Timeout:
        raise InputError(f"Another run is working in {folder}. Wait for it, or name another folder.") from None
    with lock:
        for draft in (each for each in folder.iterdir() if OWN_DRAFT.fullmatch(each.name)):
            draft.unlink()
        if not intact:
            record_run(folder, [])
        yield


def _locked(folder: Path) -> AbstractContextManager[object]:
    try:
        return FileLock(folder / LOCK).acquire(blocking=False)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP, errno.EINVAL):
            raise
    # Where the file system has no locks, a file names its process. Another on that machine sees when it has died.
    return SoftFileLock(folder / SOFT_LOCK).acquire(timeout=0.5)


def _is_ours(folder: Path) -> bool:
    """Without a run.json: whether a run had only just begun here, or has finished some stage."""
    if not folder.is_dir():
        return False
    names = [each.name for each in contents(folder) if each.name not in (LOCK, SOFT_LOCK)]
    return not names or any(StageFolder(folder, name).files() for name in names)


def record_run(folder: Path, stages: list[str]) -> None:
    """Note the versions in use, and the stages whose outputs belong together."""
    versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
    RUN.write_json(folder / "run.json", {"versions": versions, "stages": stages})
