"""Numbering takes, and splitting by take."""

import re
from collections import defaultdict
from dataclasses import replace

from acoustics.corpora.listing import TEST, TRAIN, Entry, Fault, FaultKind


def natural_order(text: str) -> list[str | int]:
    """A sort key under which 'take2' comes before 'take10'."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", text))]


def number_takes(entries: list[Entry]) -> list[Entry]:
    """Give each entry a whole number as its take. Numbers are kept, and other labels take the free ones.

    An entry with no take is a take of its own.
    """
    labels = [re.sub(r"^0*(\d+?)([.,]0+)?$", r"\1", e.take.lower()) or f"file {e.id}" for e in entries]
    by_word = defaultdict(set)
    for entry, label in zip(entries, labels, strict=True):
        by_word[entry.speaker, entry.word].add(label)
    numbers = {}
    for key, used in by_word.items():
        given = {label: int(label) for label in used if re.fullmatch(r"[0-9]{1,9}", label)}
        others = sorted(used - given.keys(), key=natural_order)
        numbers[key] = given | {label: n for n, label in enumerate(others, max(given.values(), default=0) + 1)}
    return [
        replace(entry, take=str(numbers[entry.speaker, entry.word][label]))
        for entry, label in zip(entries, labels, strict=True)
    ]


def split_by_take(entries: list[Entry]) -> list[Entry]:
    """Of each speaker's takes of a word, the second of every three tests, as UASpeech's B2 does."""
    takes = defaultdict(set)
    for entry in entries:
        takes[entry.speaker, entry.word].add(int(entry.take))
    tested = {key: sorted(numbers)[1::3] for key, numbers in takes.items()}
    return [replace(e, split=TEST if int(e.take) in tested[e.speaker, e.word] else TRAIN) for e in entries]


def split_faults(entries: list[Entry]) -> list[Fault]:
    """Entries whose split is unknown or missing, and takes that lie on both sides."""
    if not any(entry.split for entry in entries):
        return []
    faults = []
    first: dict[tuple[str, str, str], Entry] = {}
    for entry in entries:
        if entry.split not in (TRAIN, TEST):
            faults.append(Fault(FaultKind.SPLIT, str(entry.path), f"its split is '{entry.split}'"))
            continue
        other = first.setdefault((entry.speaker, entry.word, entry.take), entry)
        if other.split != entry.split:
            reason = (
                f"take {entry.take} of '{entry.word}' by {entry.speaker} is in {entry.split} here "
                f"and in {other.split} as {other.path.name}"
            )
            faults.append(Fault(FaultKind.SPLIT, str(entry.path), reason))
    return faults
