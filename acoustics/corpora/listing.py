"""What an importer says about a corpus, and the faults that its entries can have."""

from dataclasses import dataclass, field
from enum import Enum
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from acoustics.audio import AudioError, loudest_channel, read_segment
from acoustics.kaldi_files import read_matrix
from phonetrack.errors import InputError
from phonetrack.names import name_key, plain_word, printable
from phonetrack.outputs import SYSTEM_FILES

TRAIN, TEST, DEV = "train", "test", "dev"
SPLITS = {  # by each name that corpora give them
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("test", "testing", "eval"), TEST),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), DEV),
}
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
    channels: tuple[int, ...] = ()  # of which the loudest is used; without any, of all
    other_files: tuple[tuple[Path, tuple[int, ...]], ...] = ()  # with more such channels of the same recording
    recording: str = ""  # a name that the channels of one recording share, if they lie in several files
    microphone: str = ""
    command: str = ""  # a shell command that writes the audio
    matrix: int | None = None  # in place of audio, Kaldi features at this offset of the archive `path`
    cut: Any = field(default=None, compare=False, repr=False)  # a lhotse cut that makes the audio from that of `path`


class FaultKind(Enum):
    """Each kind's heading and remedy. A fatal fault stops a run; the others only leave a recording out."""

    AUDIO = ("Unusable audio", "Record or copy these again. Until then they are left out.", False)
    LABEL = ("Missing labels", "Add the labels. Until then these recordings are left out.", False)
    MISSING = ("Missing files", "Mend the path or remove the line. Until then they are left out.", False)
    COPY = ("One recording with two labels", "Remove the wrong one. Until then the copy is left out.", False)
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

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", printable(self.path))
        object.__setattr__(self, "reason", printable(self.reason))


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def words(self) -> set[str]:
        return {plain_word(word) for word in {entry.word for entry in self.entries}} - {""}


class Audio(NamedTuple):
    """One channel of an entry."""

    samples: np.ndarray
    rate: int
    path: Path
    channel: int
    channels: int  # that the file has
    file_length: int | None  # as in `Segment`


def read_entry(entry: Entry) -> Audio | np.ndarray | Fault:
    """Its audio, or its Kaldi features if it has those instead."""
    if entry.matrix is not None:
        return _matrix(entry)
    return _file_audio(entry) if entry.cut is None else _cut_audio(entry)


def _file_audio(entry: Entry) -> Audio | Fault:
    found = []
    for path, channels in ((entry.path, entry.channels), *entry.other_files):
        try:
            samples, rate, length = read_segment(path, entry.start, entry.end, entry.command)
        except AudioError as error:
            return Fault(FaultKind.MISSING if error.missing else FaultKind.AUDIO, str(path), error.reason)
        if max(channels, default=0) >= samples.shape[1]:
            return Fault(FaultKind.AUDIO, str(path), f"it has no channel {max(channels)}")
        channel = channels[loudest_channel(samples[:, channels])] if channels else loudest_channel(samples)
        found.append(Audio(np.ascontiguousarray(samples[:, channel]), rate, path, channel, samples.shape[1], length))
    return max(found, key=lambda each: each.samples.var()) if len(found) > 1 else found[0]


def _cut_audio(entry: Entry) -> Audio | Fault:
    try:
        samples = entry.cut.load_audio().T.astype(np.float32)
    except Exception as error:  # lhotse raises whatever its backends do
        return Fault(FaultKind.AUDIO, entry.id, f"lhotse cannot load it: {str(error).strip().splitlines()[0]}")
    if not np.isfinite(samples).all():
        return Fault(FaultKind.AUDIO, entry.id, "non-finite samples")
    channel = loudest_channel(samples)
    return Audio(np.ascontiguousarray(samples[:, channel]), entry.cut.sampling_rate, entry.path, channel, 1, None)


def digest_of(values: np.ndarray) -> str:
    """The hash of a recording's samples or Kaldi features, by which models remember what they trained on."""
    return sha256(np.ascontiguousarray(values).data).hexdigest()[:16]


def _matrix(entry: Entry) -> np.ndarray | Fault:
    try:
        matrix = read_matrix(entry.path, entry.matrix or 0)
    except InputError as error:
        return Fault(FaultKind.AUDIO if entry.path.exists() else FaultKind.MISSING, entry.id, str(error).rstrip("."))
    usable = matrix.size and np.isfinite(matrix).all()
    return matrix if usable else Fault(FaultKind.AUDIO, entry.id, "empty or non-finite features")


def standard_split(name: str) -> str:
    return SPLITS.get(name_key(name), name)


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
    return path.name.startswith("._") or path.name in SYSTEM_FILES or "__MACOSX" in path.parts
