"""Options that several commands share."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from phonetrack import progress
from phonetrack.registry import import_users_module
from phonetrack.workers import Device, using

if TYPE_CHECKING:
    from acoustics.corpora.listing import Listing

Changes = Annotated[
    tuple[str, ...],
    Parameter(
        name="--set", help="Change a setting, as in `--set train.epochs=10`. Repeat it for several.", show_default=False
    ),
]
Modules = Annotated[
    tuple[str, ...],
    Parameter(name="--import", help="A module of yours whose classes a stored folder needs.", show_default=False),
]
Json = Annotated[bool, Parameter(name="--json", help="Print JSON.", show_default=False)]
AllowCommands = Annotated[
    bool, Parameter(help="Run the shell commands in a wav.scp or a lhotse manifest.", show_default=False)
]


@Parameter(name="*", group="Words")
@dataclass(frozen=True, kw_only=True)
class Words:
    lexicon: str | None = None
    """A file with one `word phone phone ...` a line, or `letters` to spell each word. Without it, CMUdict."""
    extra_words: Path | None = None
    """A file of the same form, whose words are added to the lexicon."""


@Parameter(name="*", group="Reading the corpus")
@dataclass(frozen=True, kw_only=True)
class Reading:
    speakers: str | None = None
    """Only these speakers, parted by commas."""
    microphones: str | None = None
    """Only these microphones of UASpeech or TORGO, such as `M5,M6`."""
    variant: str | None = None
    """UASpeech's `noisereduce`, `normalized` or `original` audio."""
    kaldi_features: Annotated[bool, Parameter(show_default=False)] = False
    """Use a Kaldi data directory's feats.scp in place of its audio."""
    allow_commands: AllowCommands = False

    @property
    def selection(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value and name != "allow_commands"}

    def listing(self, path: Path) -> Listing:
        from acoustics.corpora.importers import Selection, list_corpus

        return list_corpus(path, Selection().updated(self.selection), allow_commands=self.allow_commands)


@Parameter(name="*", group="Where to compute")
@dataclass(frozen=True, kw_only=True)
class Cores:
    jobs: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=1024))] = 0
    """How many cores to use; 0 uses all. Results do not depend on it."""

    def used(self) -> AbstractContextManager[None]:
        return using(**vars(self))

    @contextmanager
    def working(self) -> Iterator[None]:
        """Use these inside the block, and show its progress."""
        with self.used(), progress.shown():
            yield


@Parameter(name="*", group="Where to compute")
@dataclass(frozen=True, kw_only=True)
class Machine(Cores):
    device: Device = "auto"
    """Where networks train. `auto` is `cuda` if torch can use a GPU."""

    def used(self) -> AbstractContextManager[None]:
        if self.device == "cuda":  # a missing GPU is refused before any work
            from phonetrack.tensors import torch_device

            torch_device(self.device)
        return super().used()


DEFAULT_WORDS, EVERYTHING, ALL_CORES, THIS_MACHINE = Words(), Reading(), Cores(), Machine()


def import_modules(names: Sequence[str]) -> None:
    for name in names:
        import_users_module(name)


def listed(text: str | None) -> list[str]:
    """The items of an option such as `yes,no`."""
    return [item.strip() for item in (text or "").split(",") if item.strip()]


def require_new_folder(out: Path, *inputs: Path) -> None:
    """Refuse a bad `--out` before the work, not after it."""
    from acoustics.corpora.importers import require_outside
    from phonetrack.outputs import require_unused, require_writable

    for each in inputs:
        require_outside(out, each)
    require_unused(out)
    require_writable(out)


def require_new_file(out: Path) -> None:
    from phonetrack.errors import InputError
    from phonetrack.outputs import require_writable

    if out.is_dir() or (out.exists() and out.stat().st_size):
        raise InputError(f"{out} exists already. Name a new file.")
    if not (out.exists() and os.access(out, os.W_OK)):
        require_writable(out.parent)
    out.parent.mkdir(parents=True, exist_ok=True)
