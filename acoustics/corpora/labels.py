"""Checking the labels of an importer's listing, which needs no audio."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from acoustics.corpora.listing import DEV, Entry, Fault, FaultKind, Listing, standard_split
from acoustics.corpora.takes import natural_order
from acoustics.lexicon import Lexicon
from phonetrack.errors import InputError, some_of
from phonetrack.names import name_key, printable, spellings


def checked_labels(listing: Listing, lexicon: Lexicon, *, dev: bool = False) -> Listing:
    """The labelled entries in one order and spelling, with every fault that shows in the labels.

    Those of a development split are left out, unless `dev`.
    """
    if listing.entries and not any(entry.speaker and entry.word for entry in listing.entries):
        raise InputError(
            "The corpus names no speakers and words. A table needs the columns path,speaker,word; folders go "
            "<speaker>/<word>/<file>; and a Kaldi data directory needs text and utt2spk."
        )
    entries, notes = respelt(listing.entries, lexicon), list(listing.notes)
    noise = {
        each.id for each, given in zip(entries, listing.entries, strict=True) if given.word.strip() and not each.word
    }
    if noise:
        notes.append(f"Left out {len(noise)} recordings whose text is only silence or noise: {some_of(sorted(noise))}.")
    unused = {each.id for each in entries if each.split == DEV and not dev}
    if unused:
        notes.append(f"Left out the {len(unused)} recordings of the dev split. To use them, call them train or test.")
    entries = [each for each in entries if each.id not in noise and (dev or each.split != DEV)]
    entries.sort(key=lambda entry: (entry.speaker, entry.word, natural_order(entry.id)))
    faults = listing.faults + _label_faults(entries, lexicon)
    return Listing([entry for entry in entries if not _missing_label(entry)], faults, notes)


def respelt(entries: Sequence[Entry], lexicon: Lexicon) -> list[Entry]:
    """The same entries with one spelling for each speaker, group, word and split."""

    def unified(names: set[str]) -> dict[str, str]:
        chosen = spellings(name.strip() for name in names)
        return {name: chosen[name_key(name)] for name in names}

    speakers, groups = unified({each.speaker for each in entries}), unified({each.group for each in entries})
    words = {word: lexicon.spelling(word) for word in {each.word for each in entries}}
    splits = {split: standard_split(split) for split in {each.split for each in entries}}
    return [
        replace(e, speaker=speakers[e.speaker], word=words[e.word], group=groups[e.group], split=splits[e.split])
        for e in entries
    ]


def by_speaker_and_word(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Each list keeps the order of `entries`."""

    def labels(entry: Entry) -> tuple[str, str]:
        return entry.speaker, entry.word

    return [list(own) for _, own in groupby(sorted(entries, key=labels), labels)]


def _missing_label(entry: Entry) -> str:
    if not entry.speaker or not entry.word:
        return f"no {'word' if entry.speaker else 'speaker'}"
    names = entry.speaker + entry.word
    return "" if printable(names) == names else "its folder's name is not UTF-8. Rename that"


def _label_faults(entries: list[Entry], lexicon: Lexicon) -> list[Fault]:
    faults = []
    seen: set[object] = set()
    uses = Counter(entry.word for entry in entries)
    for entry in entries:
        path, source = (
            str(entry.path),
            (entry.path, entry.start, entry.channels, entry.command, entry.matrix, id(entry.cut)),
        )
        if reason := _missing_label(entry):
            faults.append(Fault(FaultKind.LABEL, path, reason))
        elif entry.word not in lexicon.entries and (count := uses.pop(entry.word, 0)):
            line = f"{entry.word.replace(' ', '_')} PHONE PHONE ..."
            faults.append(Fault(FaultKind.WORD, path, f"'{entry.word}' ({count} recordings) needs: {line}"))
        if entry.id in seen or source in seen:
            faults.append(Fault(FaultKind.REPEAT, path, f"'{entry.id}' is listed more than once"))
        seen |= {entry.id, source}
    return faults
