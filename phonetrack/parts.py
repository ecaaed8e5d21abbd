"""Finished parts of long work, which are found again after an interruption."""

import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from phonetrack.digests import folder_digest
from phonetrack.errors import InputError
from phonetrack.outputs import draft_of
from phonetrack.progress import tracked
from phonetrack.workers import anywhere


@dataclass(frozen=True)
class Parts:
    """A part is a folder whose name ends in the digest of its files.

    So it appears whole or not at all, damage to it shows, and two workers who both make it do no harm.
    """

    folder: Path

    def __truediv__(self, name: str) -> Parts:
        (self.folder / name).mkdir(exist_ok=True)
        return Parts(self.folder / name)

    def find(self, name: str) -> Path | None:
        for path in self.folder.glob(f"{name}.*"):
            if path.suffix[1:] == folder_digest(path):
                return path
            shutil.rmtree(path)
        return None

    def keep(self, name: str, write: Callable[[Path], None]) -> Path:
        """Make a part, in place of any earlier one of its name."""
        if not self.folder.is_dir():
            raise InputError(f"A worker cannot see {self.folder}. All machines must have the run under the same path.")
        draft = draft_of(self.folder / name)
        draft.mkdir()
        try:
            write(draft)
            path = self.folder / f"{name}.{folder_digest(draft)}"
            if not path.exists():
                draft.rename(path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        for earlier in set(self.folder.glob(f"{name}.*")) - {path}:
            shutil.rmtree(earlier, ignore_errors=True)
        return path

    def compute[T](self, write: Callable[[T, Path], None], jobs: Sequence[T], description: str) -> list[Path]:
        """The part of each job. Those that are missing are written, on the cluster if there is one."""
        paths = [self.find(str(number)) for number in range(len(jobs))]
        missing = [(str(number), job) for number, job in enumerate(jobs) if not paths[number]]
        if len(missing) < len(jobs):
            done = len(jobs) - len(missing)
            logging.getLogger("phonetrack").info("  %s: %d of %d parts were done before", description, done, len(jobs))
        new = anywhere(lambda job: self.keep(job[0], partial(write, job[1])), missing)
        found = iter(list(tracked(new, description, len(missing))))
        return [path or next(found) for path in paths]
