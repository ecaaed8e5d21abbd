"""Reading one speaker's recordings of one word: which are usable, and which are one take."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from acoustics.audio.frames import FRAME_SECONDS, frame_count
from acoustics.corpora.listing import Audio, Entry, Fault, FaultKind, digest_of, read_entry
from acoustics.corpora.same_take import phase_spectrum, same_takes
from acoustics.corpora.takes import numbered_takes, simultaneous, take_label
from acoustics.lexicon import Lexicon

SILENT_RANGE = 3 / 32768  # dither on digital silence spans two steps of 16-bit audio


class Usable(NamedTuple):
    """An entry with no fault, and what reading it showed."""

    entry: Entry
    digest: str
    seconds: float
    shape: tuple[int, int]  # samples and channels, or the frames and width of Kaldi's features
    rate: int = 0
    channel: int = 0
    file_length: int | None = None


class WordRecordings(NamedTuple):
    entries: list[Entry]  # with their takes numbered
    results: list[Usable | Fault]  # for each
    twins: list[tuple[int, int]]  # pairs that only their audio shows to be one take


def read_recordings(entries: Sequence[Entry], lexicon: Lexicon) -> WordRecordings:
    """`entries` have one speaker and one word. Where a corpus names its microphones, its takes are trusted."""
    labels = list(map(take_label, entries))
    compare = len(set(labels)) > 1 and not all(entry.microphone for entry in entries)
    results, spectra = [], {}
    for number, entry in enumerate(entries):
        read = read_entry(entry)
        results.append(read if isinstance(read, Fault) else checked(entry, read, lexicon))
        if compare and isinstance(read, Audio) and isinstance(results[-1], Usable):
            spectra[number] = phase_spectrum(read.samples, read.rate)
    places = list(spectra)
    pairs = [(places[first], places[second]) for first, second in same_takes(list(spectra.values()))]
    originals: dict[str, int] = {}
    for number, result in enumerate(results):
        if isinstance(result, Usable) and (first := originals.setdefault(result.digest, number)) != number:
            pairs.append((first, number))
    twins = sorted({(first, second) for first, second in pairs if labels[first] != labels[second]})
    return WordRecordings(numbered_takes(entries, [*simultaneous(entries), *twins]), results, twins)


def checked(entry: Entry, read: Audio | np.ndarray, lexicon: Lexicon) -> Usable | Fault:
    """Of an entry's audio, or of its Kaldi features."""
    if isinstance(read, Audio):
        values, frames = read.samples, frame_count(len(read.samples), read.rate)
        shape, seconds = (len(values), read.channels), len(values) / read.rate
        entry = entry if read.path is entry.path else replace(entry, path=read.path)
        found = Usable(entry, digest_of(values), seconds, shape, read.rate, read.channel, read.file_length)
    else:
        values, frames = read, len(read)
        found = Usable(entry, digest_of(values), frames * FRAME_SECONDS, read.shape)
    if np.ptp(values) < SILENT_RANGE:
        return Fault(FaultKind.AUDIO, str(entry.path), "silent")
    if entry.word in lexicon.entries and frames < lexicon.fewest_frames(entry.word):
        return Fault(FaultKind.AUDIO, str(entry.path), f"too short for '{entry.word}' at {found.seconds:.3f} s")
    return found
