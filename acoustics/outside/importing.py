"""From any recogniser's scores to a cache: leaving out the takes that it trained on, and calibrating."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from acoustics.cache import Cache, Row
from acoustics.corpora.labels import by_speaker_and_word, checked_labels, respelt
from acoustics.corpora.listing import TEST, TRAIN, Entry, Listing, require_no_fatal
from acoustics.corpora.recordings import read_recordings
from acoustics.corpora.takes import split_by_take, split_faults
from acoustics.frontend.copies import rate_of
from acoustics.hmm.graph import IMPOSSIBLE
from acoustics.kaldi_files import kaldi_ids
from acoustics.lexicon import Lexicon
from phonetrack.errors import InputError, some_of
from phonetrack.workers import in_batches

NO_POSTERIORS = "With no posteriors given, a recording's are the phones of its best word."
USUAL_GAP = 5.0  # nats between the last listed word and the unlisted ones, before calibration

Take = tuple[str, str, str]


class Heard(NamedTuple):
    scores: np.ndarray  # unscaled, and NaN for a word that is not listed
    background: float
    posteriors: np.ndarray

    @classmethod
    def of_list(cls, scores: np.ndarray, lexicon: Lexicon) -> Heard:
        """Without posteriors, a recording's are the phones of its best word."""
        phones = lexicon.phone_numbers[lexicon.words[np.nanargmax(scores)]]
        return cls(scores - np.nanmax(scores), 0, np.eye(len(lexicon.phones))[phones])


def imported_cache(
    listing: Listing,
    lexicon: Lexicon,
    read: Callable[[], Mapping[str, Heard]],
    trained_on: Sequence[Entry],
    usual_scale: Callable[[np.ndarray], float],
) -> tuple[Cache, list[str]]:
    """A cache of the listing's takes that have no recording in `trained_on`, and notes on how it was made.

    `read` gives the recogniser's output by id, and `usual_scale` where the calibration of its scores starts.
    """
    labelled = checked_labels(listing, lexicon)
    entries, trained_takes = _takes(labelled.entries, respelt(trained_on, lexicon), lexicon)
    require_no_fatal(labelled.faults + split_faults(entries))
    exported = kaldi_ids({entry.id: entry.speaker for entry in entries})
    names = {entry.id: (entry.id, *exported[entry.id]) for entry in entries}
    held_out = _without(entries, trained_on, trained_takes, names)
    notes = [f"Left out {len(entries) - len(held_out)} recordings of takes that the recogniser trained on."]
    heard = read()
    found = {e.id: heard[key] for e in held_out for key in names[e.id] if key in heard}
    if lacking := [entry.id for entry in held_out if entry.id not in found]:
        notes.append(f"Left out {len(lacking)} recordings with no output from the recogniser: {some_of(lacking, 50)}.")
    held_out = [entry for entry in held_out if entry.id in found]
    if {entry.split for entry in held_out} != {TRAIN, TEST}:
        held_out = split_by_take(held_out)
        notes.append("Of the takes that remain, the second of every three of a word tests.")
    if {entry.split for entry in held_out} != {TRAIN, TEST}:
        raise InputError("\n".join([*notes, "Too little remains: decode two takes a word that it never trained on."]))

    scores = np.array([found[entry.id].scores for entry in held_out])
    tuning = np.array([entry.split == TRAIN for entry in held_out])
    said = [lexicon.index[e.word] for e in held_out if e.split == TRAIN]
    scale, gap = _calibration(scores[tuning], said, usual_scale(scores[tuning]))
    notes.append(f"Its scores are scaled by {scale:.3g}, as fitted on the training takes that remain.")
    if np.isnan(scores).any():
        notes.append(f"A word that an N-best list lacks scores {gap:.1f} nats below the list's last word.")
    rows = [
        Row(e.id, e.speaker, e.word, int(e.take), rate_of(e.id), e.split, row, scale * it.background, it.posteriors)
        for e, row in zip(held_out, _filled(scores, scale, gap), strict=True)
        if (it := found[e.id])
    ]
    return Cache.of(rows, lexicon, {entry.speaker: entry.group for entry in held_out}), notes


def _takes(entries: list[Entry], trained_on: list[Entry], lexicon: Lexicon) -> tuple[list[Entry], set[Take]]:
    """The entries with their takes numbered, and those takes whose audio is also among `trained_on`.

    Audio that is at hand is read, and no command is run. A directory numbers its takes by itself, so the takes of
    `trained_on` are compared by their audio alone.
    """
    earlier = {(own[0].speaker, own[0].word): own for own in by_speaker_and_word(trained_on)}

    def compared(own: list[Entry]) -> tuple[list[Entry], set[Take]]:
        alone = read_recordings(list(map(_without_command, own)), lexicon).entries
        others = earlier.get((own[0].speaker, own[0].word), [])
        both = [*alone, *(replace(_without_command(each), take="trained on") for each in others)]
        takes = [each.take for each in read_recordings(both, lexicon).entries] if others else [""] * len(own)
        trained = {
            (e.speaker, e.word, e.take) for e, take in zip(alone, takes, strict=False) if take in takes[len(own) :]
        }
        return [replace(entry, take=each.take) for entry, each in zip(own, alone, strict=True)], trained

    found = list(in_batches(lambda some: map(compared, some), by_speaker_and_word(entries), "comparing takes", 4))
    return [entry for own, _ in found for entry in own], {take for _, takes in found for take in takes}


def _without_command(entry: Entry) -> Entry:
    return replace(entry, command="", recording=entry.command) if entry.command else entry


def _without(
    entries: list[Entry], trained_on: Sequence[Entry], trained_takes: set[Take], names: dict[str, tuple[str, ...]]
) -> list[Entry]:
    """The entries whose take is none of `trained_takes`, and shares no id or file with `trained_on`."""

    def marks(entry: Entry) -> Iterator[object]:
        yield from names.get(entry.id, (entry.id,))
        yield entry.path, entry.start, entry.command, entry.matrix
        if entry.microphone:
            yield "take", entry.id.removesuffix(entry.microphone)

    used = {mark for entry in trained_on for mark in marks(entry)}
    takes = trained_takes | {(e.speaker, e.word, e.take) for e in entries if not used.isdisjoint(marks(e))}
    return [entry for entry in entries if (entry.speaker, entry.word, entry.take) not in takes]


def _filled(scores: np.ndarray, scale: float, gap: float) -> np.ndarray:
    return np.where(np.isnan(scores), scale * np.nanmin(scores, axis=1, keepdims=True) - gap, scale * scores)


def _calibration(scores: np.ndarray, words: list[int], usual_scale: float) -> tuple[float, float]:
    """The scale and the gap under which the right words are likeliest, held to the usual ones by a weak prior."""
    usual = np.log([usual_scale, USUAL_GAP])
    possible = ~(scores[np.arange(len(words)), words] < IMPOSSIBLE / 2)

    def loss(logs: np.ndarray) -> float:
        right = log_softmax(_filled(scores, *np.exp(logs)), axis=1)[np.arange(len(words)), words]
        return -right[possible].sum() + ((logs - usual) ** 2).sum()

    scale, gap = np.exp(minimize(loss, usual, method="Nelder-Mead").x)
    return float(scale), float(gap)
