"""From an importer's listing to checked lhotse cuts."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from lhotse import AudioSource, CutSet, Features, MonoCut, Recording, SupervisionSegment

from acoustics.corpora.importers import Selection, list_corpus
from acoustics.corpora.listing import (
    TRAIN,
    Entry,
    Fault,
    FaultKind,
    Listing,
    describe_faults,
    entry_audio,
    entry_matrix,
    require_no_fatal,
)
from acoustics.corpora.takes import natural_order, number_takes, split_by_take, split_faults
from acoustics.frontend.filterbank import FRAME_SECONDS, frame_count
from acoustics.lexicon import Lexicon, lexicon_for
from phonetrack.errors import InputError
from phonetrack.text import plain_word
from phonetrack.workers import in_batches

SILENT_RANGE = 3 / 32768  # dither on digital silence spans two steps of 16-bit audio


@dataclass(frozen=True)
class Corpus:
    """One cut for each usable recording, and a fault for each that is not.

    A cut has one supervision with `speaker` and `text` (the word), whose `custom` holds `take`, `split`,
    `group` and `digest`, a hash of the samples by which models remember what they trained on.
    """

    cuts: CutSet
    lexicon: Lexicon
    faults: list[Fault]
    notes: list[str]

    def require_usable(self) -> "Corpus":
        """Raise unless work can go on with the recordings that have no fault. Otherwise say what is left out."""
        require_no_fatal(self.faults)
        if not len(self.cuts):
            raise InputError(describe_faults(self.faults) or "The corpus lists no recordings.")
        for message in filter(None, [*self.notes, describe_faults(self.faults)]):
            logging.getLogger("phonetrack").warning("%s", message)
        return self

    def summary(self) -> dict[str, Any]:
        labels = [cut.supervisions[0] for cut in self.cuts]
        return {
            "recordings": len(labels),
            "takes": len({(label.speaker, label.text, label.take) for label in labels}),
            "words": len({label.text for label in labels}),
            "speakers": len({label.speaker for label in labels}),
            "hours": sum(label.duration for label in labels) / 3600,
            "notes": self.notes,
            "faults": [{"path": f.path, "reason": f.reason, "kind": f.kind.name.lower()} for f in self.faults],
        }


def read_corpus(
    path: Path,
    lexicon: str | Path | None = None,
    *,
    extra_words: str | Path | None = None,
    selection: Selection | None = None,
    allow_commands: bool = False,
    split: bool = False,
) -> Corpus:
    """Read and check labelled recordings of any kind that `list_corpus` knows, with the words of `lexicon_for`.

    If the corpus gives no split, `split` makes one by take; without it every take trains.
    """
    listing = list_corpus(path, selection, allow_commands=allow_commands)
    return check_listing(listing, lexicon_for(listing.words, lexicon, extra_words), split=split)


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


def check_listing(listing: Listing, lexicon: Lexicon, *, split: bool = False) -> Corpus:
    entries, faults = checked_labels(listing, lexicon)
    notes = list(listing.notes)
    if not any(entry.split for entry in entries):
        entries = split_by_take(entries) if split else [replace(entry, split=TRAIN) for entry in entries]
        if split:
            notes.append("No split was given: the second of every three takes of a word tests.")
    known = [entry for entry in entries if entry.word in lexicon.entries]
    results = list(in_batches(lambda batch: [_checked(e, lexicon) for e in batch], known, "checking audio"))
    faults += [result for result in results if isinstance(result, Fault)]
    cuts = [cut for cut in results if isinstance(cut, MonoCut)]
    faults += _copies_across_the_split(cuts)
    return Corpus(CutSet(cuts), lexicon, sorted(faults, key=lambda fault: fault.path), notes)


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


def _copies_across_the_split(cuts: list[MonoCut]) -> list[Fault]:
    trained = {said.digest: said.id for cut in cuts if (said := cut.supervisions[0]).split == TRAIN}
    return [
        Fault(
            FaultKind.SPLIT, said.id, f"this test recording has the same samples as '{trained[said.digest]}' in train"
        )
        for cut in cuts
        if (said := cut.supervisions[0]).split != TRAIN and said.digest in trained
    ]


def _checked(entry: Entry, lexicon: Lexicon) -> MonoCut | Fault:
    found = _audio_cut(entry) if entry.matrix is None else _feature_cut(entry)
    if isinstance(found, Fault):
        return found
    cut, values, frames = found
    if np.ptp(values) < SILENT_RANGE:
        return Fault(FaultKind.AUDIO, str(entry.path), "silent")
    if frames < lexicon.fewest_frames(entry.word):
        return Fault(FaultKind.AUDIO, str(entry.path), f"too short for '{entry.word}' at {cut.duration:.3f} s")
    digest = sha256(values.data).hexdigest()[:16]
    custom = {"take": int(entry.take), "split": entry.split, "group": entry.group, "digest": digest}
    cut.supervisions = [
        SupervisionSegment(
            entry.id, entry.id, 0, cut.duration, cut.channel, text=entry.word, speaker=entry.speaker, custom=custom
        )
    ]
    return cut


def _audio_cut(entry: Entry) -> tuple[MonoCut, np.ndarray, int] | Fault:
    if isinstance(audio := entry_audio(entry), Fault):
        return audio
    samples, rate, channel, channels = audio
    first = round(entry.start * rate)
    source = AudioSource(
        "command" if entry.command else "file", list(range(channels)), entry.command or str(entry.path)
    )
    recording = Recording(entry.id, [source], rate, first + len(samples), (first + len(samples)) / rate)
    cut = MonoCut(entry.id, first / rate, len(samples) / rate, channel, recording=recording)
    return cut, samples, frame_count(len(samples), rate)


def _feature_cut(entry: Entry) -> tuple[MonoCut, np.ndarray, int] | Fault:
    if isinstance(matrix := entry_matrix(entry), Fault):
        return matrix
    duration, place = len(matrix) * FRAME_SECONDS, (str(entry.path), str(entry.matrix))
    features = Features("kaldi", *matrix.shape, FRAME_SECONDS, 16000, 0, duration, "kaldiio", *place)
    return MonoCut(entry.id, 0, duration, 0, features=features), matrix, len(matrix)
