"""Joining recordings into takes, numbering those, and splitting by take."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf

from acoustics.corpora.listing import TEST, TRAIN, Entry, Fault, FaultKind
from phonetrack.names import name_key


def natural_order(text: str) -> list[str | int]:
    """A sort key under which 'take2' comes before 'take10'."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", text))]


def take_label(entry: Entry) -> str:
    """An entry with no take is a take of its own."""
    if re.fullmatch(r"[0-9]{1,9}([.,][0-9]*)?(e\+[0-9]{1,2})?", label := name_key(entry.take)):
        number = float(label.replace(",", "."))  # as a spreadsheet may write it
        return str(int(number)) if number.is_integer() else label
    return label or f"file {entry.id}"


def simultaneous(entries: Sequence[Entry]) -> Iterator[tuple[int, int]]:
    """The pairs of entries that are mostly the same stretch of one recording, such as its channels."""
    recordings = defaultdict(list)
    for number, each in enumerate(entries):
        recordings[each.recording or (each.path, each.command, each.matrix)].append(
            (each.start, each.end or inf, number)
        )
    for stretches in recordings.values():
        for (start, end, first), (later_start, later_end, second) in pairwise(sorted(stretches)):
            if 2 * (min(end, later_end) - later_start) >= max(end - start, later_end - later_start):
                yield first, second


def numbered_takes(entries: Sequence[Entry], pairs: Iterable[tuple[int, int]]) -> list[Entry]:
    """One speaker's entries of one word, with whole numbers as their takes. The two takes of each pair become one.

    Numbers that the corpus gave are kept, and other labels get the free ones.
    """
    labels = list(map(take_label, entries))
    for first, second in pairs:
        if labels[first] != labels[second]:
            kept, dropped = sorted((labels[first], labels[second]), key=natural_order)
            labels = [kept if label == dropped else label for label in labels]
    given = {label: int(label) for label in labels if re.fullmatch(r"[0-9]{1,9}", label)}
    others = sorted(set(labels) - given.keys(), key=natural_order)
    numbers = given | {label: number for number, label in enumerate(others, max(given.values(), default=0) + 1)}
    return [replace(entry, take=str(numbers[label])) for entry, label in zip(entries, labels, strict=True)]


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
            reason = f"its split is '{entry.split}'" if entry.split else "it has no split, and others have"
            faults.append(Fault(FaultKind.SPLIT, str(entry.path), reason))
            continue
        other = first.setdefault((entry.speaker, entry.word, entry.take), entry)
        if other.split != entry.split:
            reason = (
                f"take {entry.take} of '{entry.word}' by {entry.speaker} is in {entry.split} here "
                f"and in {other.split} as {other.path.name}"
            )
            faults.append(Fault(FaultKind.SPLIT, str(entry.path), reason))
    return faults
