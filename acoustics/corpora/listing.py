"""What an importer says about a corpus, and the faults that its entries can have."""

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from acoustics.audio import AudioError, loudest_channel, read_channels
from acoustics.kaldi.files import read_matrix
from phonetrack.errors import InputError
from phonetrack.text import plain_word

TRAIN, TEST = "train", "test"
CONTROL = "control"  # the group of speakers with no impairment


@dataclass(frozen=True, slots=True)
class Entry:
    """One recording of one word. Entries of a speaker and word with the same `take` are one act of speaking."""

    path: Path
    id: str
    speaker: str = ""
    word: str = ""
    take: str = ""
    split: str = ""
    group: str = ""
    start: float = 0
    end: float | None = None
    channel: int | None = None
    microphone: str = ""
    command: str = ""  # a shell command that writes the audio
    matrix: int | None = None  # in place of audio, Kaldi features at this offset of the archive `path`


class FaultKind(Enum):
    """Each kind's heading and remedy. A fatal fault stops a run; the others only leave a recording out."""

    AUDIO = ("Unusable audio", "Record or copy these again. Until then they are left out.", False)
    LABEL = ("Missing labels", "Add the labels. Until then these recordings are left out.", False)
    MISSING = ("Missing files", "Mend the path or remove the line. Until then they are left out.", False)
    WORD = ("Words not in the lexicon", "Add a line for each: the word, then its phones.", True)
    REPEAT = ("Repeated recordings", "List each recording once.", True)
    SPLIT = ("Faults in the split", "Give all recordings of a take one split: train or test.", True)

    def __init__(self, heading: str, remedy: str, fatal: bool) -> None:
        self.heading, self.remedy, self.fatal = heading, remedy, fatal


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    path: str
    reason: str


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def words(self) -> set[str]:
        return {plain_word(entry.word) for entry in self.entries} - {""}


class Audio(NamedTuple):
    samples: np.ndarray
    rate: int
    channel: int
    channels: int


def entry_audio(entry: Entry) -> Audio | Fault:
    try:
        samples, rate = read_channels(entry.path, entry.start, entry.end, entry.command)
    except AudioError as error:
        return Fault(FaultKind.AUDIO if entry.path.exists() else FaultKind.MISSING, str(entry.path), error.reason)
    channel = loudest_channel(samples) if entry.channel is None else entry.channel
    if channel >= samples.shape[1]:
        return Fault(FaultKind.AUDIO, str(entry.path), f"it has no channel {channel}")
    return Audio(np.ascontiguousarray(samples[:, channel]), rate, channel, samples.shape[1])


def entry_matrix(entry: Entry) -> np.ndarray | Fault:
    try:
        matrix = read_matrix(entry.path, entry.matrix or 0)
    except InputError as error:
        return Fault(FaultKind.AUDIO if entry.path.exists() else FaultKind.MISSING, entry.id, str(error).rstrip("."))
    usable = matrix.size and np.isfinite(matrix).all()
    return matrix if usable else Fault(FaultKind.AUDIO, entry.id, "empty or non-finite features")


def describe_faults(faults: list[Fault]) -> str:
    """Every fault, grouped by kind under its remedy."""
    lines = []
    for kind in FaultKind:
        if found := [fault for fault in faults if fault.kind is kind]:
            lines.append(f"{kind.heading} ({len(found)}). {kind.remedy}")
            lines += [f"  {fault.path}: {fault.reason}" for fault in found]
    return "\n".join(lines)


def require_no_fatal(faults: list[Fault]) -> None:
    if any(fault.kind.fatal for fault in faults):
        raise InputError(describe_faults(faults))


def command_entry(command: str, place: str, beside: Path, allowed: bool, identifier: str) -> Entry:
    """An entry whose audio a shell command writes. Its path is the last file that the command names, or `beside`."""
    if not allowed:
        raise InputError(
            f"{place} is a shell command, and was not run: {command}\nGive --allow-commands if you trust this corpus."
        )
    named = [Path(word.strip("'\"")) for word in command.split() if len(word) < 256]
    return Entry(next((p.absolute() for p in reversed(named) if p.is_file()), beside), identifier, command=command)


def located(name: str, folder: Path) -> Path:
    """A path from a Kaldi or lhotse file in `folder`. A relative one starts where their scripts ran, often above."""
    choices = [(base / name.replace("\\", "/")).absolute() for base in (folder, *folder.parents[:3], Path())]
    return next((path for path in choices if path.exists()), choices[-1])


def is_litter(path: Path) -> bool:
    """What macOS and other systems leave beside real files."""
    return path.name.startswith(".") or "__MACOSX" in path.parts
