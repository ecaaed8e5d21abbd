"""A stage's folder, and the rule by which its output is known to be current."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from phonetrack.digests import file_digest, files_below, fingerprint
from phonetrack.parts import Parts
from phonetrack.storage import Format
from phonetrack.workers import in_parallel

STAGE = Format("stage", 1)
RECORD = "stage.json"
DRAFTS, KEPT = ".partial", "kept"


def kept_parts(out: Path) -> Parts:
    """Those of the stage that writes into `out`. It finds them again if it starts over with the same inputs."""
    return Parts(out.parent) / KEPT


def move_shards(paths: Sequence[Path], out: Path) -> None:
    """Make finished parts of one file each the stage's output, under names that keep their order.

    A part's name ends in its digest, which is handed on so that the file need not be read again.
    """
    known = {}
    for number, path in enumerate(paths):
        name = path.with_stem(f"{path.stem}-{number:05}").name
        known[name] = path.parent.suffix[1:]
        path.rename(out / name)
    STAGE.write_json(out / RECORD, {"digests": known})


class Output(NamedTuple):
    files: str  # a digest of them
    content: str  # that digest when they first said what they say now, though paths in them may have changed since


class StageFolder:
    """A stage's files count only with the record beside them, which lists them all with their digests."""

    def __init__(self, run: Path, name: str) -> None:
        self.path, self._drafts = run / name, run / DRAFTS / name

    def files(self, suffix: str = "") -> list[Path]:
        """Its own, in order, and none that a user put beside them."""
        return [self.path / name for name in self._record().get("files", {}) if name.endswith(suffix)]

    def current(self, inputs: str) -> Output | None:
        """The stage's output, if it was made from the fingerprint `inputs` and is still intact."""
        return self.intact() if self._record().get("inputs") == inputs else None

    def intact(self) -> Output | None:
        if not (record := self._record()):
            return None
        for name, (size, modified, digest) in record["files"].items():
            path = self.path / name
            if not path.is_file() or (status := path.stat()).st_size != size:
                return None
            if status.st_mtime_ns != modified and file_digest(path) != digest:
                return None
        files = fingerprint({name: digest for name, (*_, digest) in record["files"].items()})
        return Output(files, record.get("content", files))

    def bytes_stored(self) -> int:
        return sum(path.stat().st_size for path in self.files() if path.is_file())

    def bytes_kept(self) -> int:
        return sum(path.stat().st_size for path in files_below(self._drafts).values())

    def clear_drafts(self, inputs: str | None = None) -> None:
        """Remove what earlier attempts left, but for the parts that were finished from the same `inputs`."""
        own = self._drafts / inputs[:16] if inputs else None
        stale = [each for each in self._drafts.glob("*") if each != own]
        for each in [*stale, *self._drafts.glob("*/out"), *self._drafts.rglob(".*.partial")]:
            shutil.rmtree(each, ignore_errors=True)
        with suppress(OSError):  # unless parts are waiting
            self._drafts.rmdir()
            self._drafts.parent.rmdir()

    @contextmanager
    def writing(self, inputs: str, content: Callable[[Path], object] | None = None) -> Iterator[Path]:
        """Yield an empty folder, whose files replace the stage's if the block succeeds. Users' own files stay.

        `content` reads from such a folder all that later stages depend on, if that is less than its files.
        """
        self.clear_drafts(inputs)
        draft = self._drafts / inputs[:16] / "out"
        draft.mkdir(parents=True)
        try:
            yield draft
            earlier = self.intact() if content else None
            unchanged = content and earlier and content(self.path) == content(draft)
            self._adopt(draft, {"inputs": inputs} | ({"content": earlier.content} if earlier and unchanged else {}))
        except BaseException:
            self.clear_drafts(inputs)
            raise
        self.clear_drafts()

    def _adopt(self, draft: Path, record: dict[str, str]) -> None:
        """Nothing old goes until all is written, and at every moment the record lists whatever is ours."""
        digests = STAGE.read_if_intact(draft / RECORD).get("digests", {})
        new, present = (
            {name: path for name, path in files_below(draft).items() if name != RECORD},
            files_below(self.path),
        )
        unknown = [name for name in new if name not in digests]
        digests |= zip(unknown, in_parallel(file_digest, [new[name] for name in unknown]), strict=True)
        files = {name: (path.stat().st_size, path.stat().st_mtime_ns, digests[name]) for name, path in new.items()}
        STAGE.write_json(draft / RECORD, record | {"files": files}, indent=None)
        for name in self._record().get("files", {}).keys() & present.keys():
            present[name].unlink()
        for name in (RECORD, *new):
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(self.path / name)

    def _record(self) -> dict[str, Any]:
        return STAGE.read_if_intact(self.path / RECORD)
