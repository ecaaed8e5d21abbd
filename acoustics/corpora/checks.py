"""Checking every label and every file of an importer's listing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from acoustics.corpora.listing import TRAIN, Entry, Fault, FaultKind, Listing, entry_audio, entry_matrix
from acoustics.corpora.takes import natural_order, number_takes, split_by_take, split_faults
from acoustics.frontend.frames import FRAME_SECONDS, frame_count
from acoustics.lexicon import Lexicon
from phonetrack.errors import InputError
from phonetrack.text import plain_word
from phonetrack.workers import in_batches

SILENT_RANGE = 3 / 32768  # dither on digital silence spans two steps of 16-bit audio


class Usable(NamedTuple):
    """An entry with no fault, and what reading it showed."""

    entry: Entry
    digest: str  # a hash of the samples, by which models remember what they trained on
    seconds: float
    shape: tuple[int, int]  # samples and channels, or the frames and width of Kaldi's features
    rate: int = 0
    channel: int = 0


class Findings(NamedTuple):
    usable: list[Usable]
    faults: list[Fault]
    notes: list[str]

    def summary(self) -> dict[str, Any]:
        entries = [each.entry for each in self.usable]
        return {
            "recordings": len(entries),
            "takes": len({(each.speaker, each.word, each.take) for each in entries}),
            "words": len({each.word for each in entries}),
            "speakers": len({each.speaker for each in entries}),
            "hours": sum(each.seconds for each in self.usable) / 3600,
            "notes": self.notes,
            "faults": [{"path": f.path, "reason": f.reason, "kind": f.kind.name.lower()} for f in self.faults],
        }


def examine(listing: Listing, lexicon: Lexicon, *, split: bool = False) -> Findings:
    """If the listing gives no split, `split` makes one by take; without it every take trains."""
    entries, faults = checked_labels(listing, lexicon)
    notes = list(listing.notes)
    if not any(entry.split for entry in entries):
        entries = split_by_take(entries) if split else [replace(entry, split=TRAIN) for entry in entries]
        if split:
            notes.append("No split was given: the second of every three takes of a word tests.")
    known = [entry for entry in entries if entry.word in lexicon.entries]
    results = list(in_batches(lambda batch: [_checked(e, lexicon) for e in batch], known, "checking audio"))
    faults += [result for result in results if isinstance(result, Fault)]
    usable = [result for result in results if isinstance(result, Usable)]
    return Findings(usable, sorted(faults + _copies_across_the_split(usable), key=lambda fault: fault.path), notes)


def checked_labels(listing: Listing, lexicon: Lexicon) -> tuple[list[Entry], list[Fault]]:
    """The labelled entries with their takes numbered, and every fault that shows without reading audio."""
    if listing.entries and not any(entry.speaker and entry.word for entry in listing.entries):
        raise InputError(
            "The corpus names no speakers and words. A table needs the columns path,speaker,word; folders go "
            "<speaker>/<word>/<file>; and a Kaldi data directory needs text and utt2spk."
        )
    entries = tidied(listing.entries)
    faults = listing.faults + _label_faults(entries, lexicon)
    entries = number_takes([entry for entry in entries if entry.speaker and entry.word])
    return entries, faults + split_faults(entries)


def tidied(entries: Sequence[Entry]) -> list[Entry]:
    """Entries in one order and spelling, so that neither the order of rows nor letter case matters."""
    speakers = {name.lower(): name for name in sorted({entry.speaker for entry in entries}, reverse=True)}
    plain = [
        replace(e, speaker=speakers[e.speaker.lower()], word=plain_word(e.word), split=e.split.lower()) for e in entries
    ]
    return sorted(plain, key=lambda entry: (entry.speaker, entry.word, natural_order(entry.id)))


def _label_faults(entries: list[Entry], lexicon: Lexicon) -> list[Fault]:
    faults = []
    seen: set[object] = set()
    uses = Counter(entry.word for entry in entries)
    for entry in entries:
        path, source = str(entry.path), (entry.path, entry.start, entry.channel, entry.command, entry.matrix)
        if not entry.speaker or not entry.word:
            faults.append(Fault(FaultKind.LABEL, path, f"no {'word' if entry.speaker else 'speaker'}"))
        elif entry.word not in lexicon.entries and (count := uses.pop(entry.word, 0)):
            line = f"{entry.word.replace(' ', '_')} PHONE PHONE ..."
            faults.append(Fault(FaultKind.WORD, path, f"'{entry.word}' ({count} recordings) needs: {line}"))
        if entry.id in seen or source in seen:
            faults.append(Fault(FaultKind.REPEAT, path, f"'{entry.id}' is listed more than once"))
        seen |= {entry.id, source}
    return faults


def _copies_across_the_split(usable: list[Usable]) -> list[Fault]:
    trained = {each.digest: each.entry.id for each in usable if each.entry.split == TRAIN}
    return [
        Fault(FaultKind.SPLIT, entry.id, f"this test recording has the same samples as '{trained[digest]}' in train")
        for entry, digest, *_ in usable
        if entry.split != TRAIN and digest in trained
    ]


def _checked(entry: Entry, lexicon: Lexicon) -> Usable | Fault:
    if isinstance(read := entry_audio(entry) if entry.matrix is None else entry_matrix(entry), Fault):
        return read
    values = read if isinstance(read, np.ndarray) else read.samples
    digest = sha256(values.data).hexdigest()[:16]
    if isinstance(read, np.ndarray):
        frames, found = len(read), Usable(entry, digest, len(read) * FRAME_SECONDS, read.shape)
    else:
        frames = frame_count(len(values), read.rate)
        found = Usable(entry, digest, len(values) / read.rate, (len(values), read.channels), read.rate, read.channel)
    if np.ptp(values) < SILENT_RANGE:
        return Fault(FaultKind.AUDIO, str(entry.path), "silent")
    if frames < lexicon.fewest_frames(entry.word):
        return Fault(FaultKind.AUDIO, str(entry.path), f"too short for '{entry.word}' at {found.seconds:.3f} s")
    return found
