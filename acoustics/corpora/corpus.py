"""A checked corpus as lhotse cuts."""

import logging
from dataclasses import dataclass
from pathlib import Path

from lhotse import AudioSource, CutSet, Features, MonoCut, Recording, SupervisionSegment
from lhotse.cut import Cut
from lhotse.utils import fastcopy

from acoustics.audio.frames import FRAME_SECONDS
from acoustics.corpora.checks import Findings, examine
from acoustics.corpora.cuts import list_cuts
from acoustics.corpora.importers import Selection, list_corpus, selected
from acoustics.corpora.listing import Fault, Listing, describe_faults, require_no_fatal
from acoustics.corpora.recordings import Usable
from acoustics.lexicon import Lexicon, lexicon_for
from phonetrack.errors import InputError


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

    @classmethod
    def of(cls, findings: Findings, lexicon: Lexicon) -> Corpus:
        return cls(CutSet(list(map(_cut, findings.usable))), lexicon, findings.faults, findings.notes)

    def require_usable(self) -> Corpus:
        """Raise unless work can go on with the recordings that have no fault. Otherwise say what is left out."""
        require_no_fatal(self.faults)
        if not len(self.cuts):
            raise InputError(describe_faults(self.faults) or "The corpus lists no recordings.")
        for message in filter(None, [*self.notes, describe_faults(self.faults)]):
            logging.getLogger("phonetrack").warning("%s", message)
        return self


def read_corpus(
    path: str | Path | CutSet,
    lexicon: str | Path | None = None,
    *,
    extra_words: str | Path | None = None,
    selection: Selection | None = None,
    allow_commands: bool = False,
    split: bool = False,
) -> Corpus:
    """Read and check labelled recordings with the words of `lexicon_for`: a `CutSet`, or what `list_corpus` knows.

    If the corpus gives no split, `split` makes one by take; without it every take trains.
    """
    if isinstance(path, CutSet):
        listing = selected(list_cuts(path, allow_commands=allow_commands), selection or Selection())
    else:
        listing = list_corpus(Path(path), selection, allow_commands=allow_commands)
    return check_listing(listing, lexicon_for(listing.words, lexicon, extra_words), split=split)


def check_listing(listing: Listing, lexicon: Lexicon, *, split: bool = False) -> Corpus:
    return Corpus.of(examine(listing, lexicon, split=split), lexicon)


def _cut(usable: Usable) -> Cut:
    entry, digest, seconds, (length, width), rate, channel, file_length = usable
    custom = {"take": int(entry.take), "split": entry.split, "group": entry.group, "digest": digest}
    if entry.cut is not None:
        return entry.cut.map_supervisions(
            lambda said: fastcopy(said, speaker=entry.speaker, text=entry.word, custom=custom)
        )
    said = [
        SupervisionSegment(entry.id, entry.id, 0, seconds, channel, entry.word, speaker=entry.speaker, custom=custom)
    ]
    if entry.matrix is not None:
        place = "kaldiio", str(entry.path), str(entry.matrix)
        return MonoCut(
            entry.id, 0, seconds, 0, said, Features("kaldi", length, width, FRAME_SECONDS, 16000, 0, seconds, *place)
        )
    first = round(entry.start * rate)
    source = AudioSource("command" if entry.command else "file", list(range(width)), entry.command or str(entry.path))
    total = file_length or first + length
    recording = Recording(entry.id, [source], rate, total, total / rate)
    return MonoCut(entry.id, first / rate, seconds, channel, said, recording=recording)
