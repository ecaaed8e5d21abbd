"""Checking every label and every file of an importer's listing."""

from dataclasses import replace
from typing import Any, NamedTuple

from acoustics.corpora.labels import by_speaker_and_word, checked_labels
from acoustics.corpora.listing import TRAIN, Fault, FaultKind, Listing
from acoustics.corpora.recordings import Usable, WordRecordings, read_recordings
from acoustics.corpora.takes import split_by_take, split_faults
from acoustics.lexicon import Lexicon
from phonetrack.errors import some_of
from phonetrack.workers import in_batches

ROUNDING_SECONDS = 0.05  # of segment times, by whoever wrote them
MOST_NAMED = 50  # recordings in one note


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
    labelled = checked_labels(listing, lexicon)
    groups = by_speaker_and_word(labelled.entries)
    words = list(
        in_batches(lambda some: [read_recordings(each, lexicon) for each in some], groups, "checking audio", 4)
    )
    entries, notes = [entry for word in words for entry in word.entries], labelled.notes
    faults = labelled.faults + split_faults(entries)
    if not (split_given := any(entry.split for entry in entries)):
        entries = split_by_take(entries) if split else [replace(entry, split=TRAIN) for entry in entries]
        if split:
            notes.append("No split was given: the second of every three takes of a word tests.")
    usable = []
    for entry, result in zip(entries, (result for word in words for result in word.results), strict=True):
        if isinstance(result, Fault):
            faults.append(result)
        elif entry.word in lexicon.entries:
            usable.append(result._replace(entry=replace(entry, path=result.entry.path)))
    twins = _twins(words)
    usable, copies, conflicts = _without_copies(usable, {second.entry.id for _, second in twins}, split_given)
    microphones = [f"{one.entry.id} and {other.entry.id}" for one, other in twins if one.digest != other.digest]
    segments = (each for each in usable if each.entry.end and each.entry.cut is None)
    clipped = [it.entry.id for it in segments if (it.entry.end or 0) - it.entry.start > it.seconds + ROUNDING_SECONDS]
    for names, what in (
        (copies, "recordings are copies of others, and are left out"),
        (microphones, "pairs are one take each, from two microphones or saved twice, as their audio shows"),
        (clipped, "segments end after their audio, and are clipped to it"),
    ):
        notes += [f"{len(names)} {what}: {some_of(names, MOST_NAMED)}."] * bool(names)
    return Findings(usable, sorted(faults + conflicts, key=lambda fault: fault.path), notes)


def _twins(words: list[WordRecordings]) -> list[tuple[Usable, Usable]]:
    pairs = ((word.results[first], word.results[second]) for word in words for first, second in word.twins)
    return [(first, second) for first, second in pairs if isinstance(first, Usable) and isinstance(second, Usable)]


def _without_copies(
    usable: list[Usable], twins: set[str], split_given: bool
) -> tuple[list[Usable], list[str], list[Fault]]:
    """The recordings to keep, the copies among `twins`, and the faults of copies with another split or label."""
    originals: dict[str, Usable] = {}
    kept, copies, faults = [], [], []
    for each in usable:
        entry, original = each.entry, originals.setdefault(each.digest, each).entry
        if split_given and entry.split != original.split:
            tested, trained = (original, entry) if entry.split == TRAIN else (entry, original)
            reason = f"this test recording has the same samples as '{trained.id}' in train"
            faults.append(Fault(FaultKind.SPLIT, tested.id, reason))
        elif (entry.speaker, entry.word) != (original.speaker, original.word):
            reason = f"it is a copy of '{original.id}', labelled as {original.speaker} saying '{original.word}'"
            faults.append(Fault(FaultKind.COPY, str(entry.path), reason))
        elif entry is not original and entry.id in twins:
            copies.append(f"{entry.id} (of {original.id})")
        else:
            kept.append(each)
    return kept, copies, faults
