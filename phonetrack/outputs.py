"""New files and folders, which appear whole or not at all and never replace what a user put there."""

import re
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rich.filesize import decimal

from phonetrack.errors import InputError

DRAFT = re.compile(r"\..*\.[0-9a-f]{8}\.partial")
SYSTEM_FILES = frozenset({"lost+found", ".DS_Store", "Thumbs.db", "desktop.ini"})  # an empty folder may hold these


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex[:8]}.partial")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a temporary name, whose file replaces `path` if the block succeeds. It keeps the mode of that file."""
    path = path.resolve()
    draft = draft_of(path)
    try:
        if path.is_file():
            draft.touch(0o600)
        yield draft
        with suppress(OSError):  # there is no earlier file, or its file system has no modes
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    if path.exists() and not (path.is_file() and path.stat().st_size):
        path.write_bytes(content)  # an empty file or a pipe has nothing to lose, and its folder may be read-only
        return
    with new_file(path) as draft:
        draft.write_bytes(content)


def contents(folder: Path) -> list[Path]:
    """What a folder holds, less what the system put there and what a killed command of ours left."""
    return [each for each in folder.iterdir() if each.name not in SYSTEM_FILES and not DRAFT.fullmatch(each.name)]


def require_unused(folder: Path) -> None:
    """Refuse an output folder that holds anything, since we never delete what we did not write."""
    if folder.exists() and (not folder.is_dir() or contents(folder)):
        raise InputError(f"{folder} exists and is not an empty folder. Name a new one.")


def require_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written to. Only trying shows that, and the trial leaves nothing."""
    try:
        target = folder.resolve()
        nearest = next(each for each in (target, *target.parents) if each.exists())
        with tempfile.TemporaryDirectory(prefix=".phonetrack-", dir=nearest) as trial:
            Path(trial, target.relative_to(nearest)).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Name another folder.") from None


def require_space(folder: Path, needed: float, remedy: str) -> None:
    """Refuse work for which the disk of `folder` has too few bytes free."""
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"This needs about {decimal(round(needed))} of disk space, and {folder} has {decimal(free)} free. {remedy}"
        )


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder, whose contents become those of `folder` if the block succeeds.

    An empty folder that exists is filled and not replaced: it has a mode of its own, and may be a mount point.
    """
    require_unused(folder)
    folder = folder.resolve()
    draft = draft_of(folder / "phonetrack" if folder.exists() else folder)
    draft.mkdir(parents=True)
    try:
        yield draft
        require_unused(folder)
        if folder.exists():
            for each in list(draft.iterdir()):
                shutil.move(each, folder / each.name)
        else:
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def save_or_rescue(save: Callable[[Path], None], folder: Path) -> None:
    """Save the result of long work. If `folder` has become unusable meanwhile, save it elsewhere and say where."""
    try:
        save(folder)
    except (InputError, OSError) as error:
        save(elsewhere := Path(tempfile.mkdtemp(prefix="phonetrack-rescued-")))
        raise InputError(f"{error}\nThe result is saved in {elsewhere} instead. Move it to a lasting place.") from None
