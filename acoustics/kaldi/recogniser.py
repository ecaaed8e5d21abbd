"""A Kaldi recogniser's N-best lists or posteriors as the source of a cache."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from acoustics.audio.frames import FRAME_SECONDS
from acoustics.cache import Cache, Row
from acoustics.corpora.labels import by_speaker_and_word, checked_labels, respelt
from acoustics.corpora.listing import TEST, TRAIN, Entry, Listing, require_no_fatal
from acoustics.corpora.recordings import read_recordings
from acoustics.corpora.takes import split_by_take, split_faults
from acoustics.frontend.copies import rate_of
from acoustics.hmm.graph import IMPOSSIBLE, WordGraph, phone_loop_score
from acoustics.kaldi.states import read_folding
from acoustics.kaldi_files import kaldi_ids, kaldi_word, read_frame_archive, read_symbols, read_table
from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.pooling import pool_speech
from phonetrack.errors import InputError, some_of, unknown_name
from phonetrack.workers import in_batches

ACOUSTIC_SCALE = 0.1  # Kaldi's usual one. It weighs graph costs, and is where calibration starts.
USUAL_GAP = 5.0  # nats between the last listed word and the unlisted ones, before calibration
LEAST_POSTERIOR = 1e-6

Take = tuple[str, str, str]


@dataclass(frozen=True)
class KaldiOutput:
    """The files that a Kaldi recogniser wrote. It needs `nbest` and `acoustic_costs`, or `posteriors` and `table`."""

    nbest: Path | None = None  # lines `utterance-rank word`
    acoustic_costs: Path | None = None  # lines `utterance-rank cost`
    graph_costs: Path | None = None
    words: Path | None = None  # words.txt, if `nbest` has numbers
    posteriors: Path | None = None  # an archive of pdf posteriors, log posteriors or log-likelihoods
    table: Path | None = None  # from `show-transitions`
    frame_shift: float = FRAME_SECONDS  # of `posteriors`


class _Heard(NamedTuple):
    scores: np.ndarray  # unscaled, and NaN for a word that is not listed
    background: float
    posteriors: np.ndarray


def import_recogniser(
    listing: Listing, lexicon: Lexicon, output: KaldiOutput, trained_on: Sequence[Entry]
) -> tuple[Cache, list[str]]:
    """A cache of the listing's takes that have no recording in `trained_on`, and notes on how it was made."""
    labelled = checked_labels(listing, lexicon)
    entries, trained_takes = _takes(labelled.entries, respelt(trained_on, lexicon), lexicon)
    require_no_fatal(labelled.faults + split_faults(entries))
    exported = kaldi_ids({entry.id: entry.speaker for entry in entries})
    names = {entry.id: (entry.id, *exported[entry.id]) for entry in entries}
    held_out = _without(entries, trained_on, trained_takes, names)
    notes = [f"Left out {len(entries) - len(held_out)} recordings of takes that the recogniser trained on."]
    heard = _read_output(output, lexicon)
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
    scale, gap = _calibration(scores[tuning], [lexicon.index[e.word] for e in held_out if e.split == TRAIN])
    notes.append(f"Kaldi's scores are scaled by {scale:.3g}, as fitted on the training takes that remain.")
    if output.nbest:
        notes.append(f"A word that an N-best list lacks scores {gap:.1f} nats below the list's last word.")
    if not output.posteriors:
        notes.append("With no posteriors given, a recording's are the phones of its best word.")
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


def _read_output(output: KaldiOutput, lexicon: Lexicon) -> dict[str, _Heard]:
    if not (output.nbest or output.posteriors):
        raise InputError("Give the recogniser's output: --nbest, --posteriors or both.")
    framed = dict(_from_posteriors(output.posteriors, output, lexicon)) if output.posteriors else {}
    if not output.nbest:
        return framed
    listed = dict(_from_nbest(output.nbest, output, lexicon))
    if not output.posteriors:
        return listed
    return {name: each._replace(posteriors=framed[name].posteriors) for name, each in listed.items() if name in framed}


def _from_posteriors(path: Path, output: KaldiOutput, lexicon: Lexicon) -> Iterator[tuple[str, _Heard]]:
    if not output.table:
        raise InputError("Posteriors need --table, from `show-transitions phones.txt final.mdl`.")
    folding, graph = read_folding(output.table, lexicon), WordGraph.of(lexicon)
    for name, frames in read_frame_archive(path, len(folding)):
        if not len(frames):
            continue
        if frames.shape[1] != len(folding) or np.isnan(frames).any():
            raise InputError(f"{path}: '{name}' needs {len(folding)} numbers a frame, one for each pdf of the table.")
        shares = softmax(frames, axis=1) if frames.min() < 0 else frames
        states = (shares @ folding).repeat(max(round(output.frame_shift / FRAME_SECONDS), 1), axis=0)
        states = states.clip(LEAST_POSTERIOR) / states.clip(LEAST_POSTERIOR).sum(axis=1, keepdims=True)
        logs = np.log(states)
        logs[:, :STATES_PER_PHONE] = np.log(states[:, :STATES_PER_PHONE].sum(axis=1, keepdims=True))
        scores = graph.scores(logs)
        yield (
            name,
            _Heard(scores, phone_loop_score(logs), pool_speech(states, [graph.align(logs, int(scores.argmax()))])),
        )


def _from_nbest(path: Path, output: KaldiOutput, lexicon: Lexicon) -> Iterator[tuple[str, _Heard]]:
    if not output.acoustic_costs:
        raise InputError("N-best lists need --acoustic-costs, as `nbest-to-linear` writes them.")
    costs = [
        (each, read_table(each), weight)
        for each, weight in ((output.acoustic_costs, 1), (output.graph_costs, 1 / ACOUSTIC_SCALE))
        if each
    ]
    symbols, index = read_symbols(output.words), lexicon.index
    exported = {kaldi_word(word): word for word in lexicon.words}
    lists: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(index), np.nan))
    for key, (text, place) in read_table(path).items():
        spoken = [symbols.get(token, token) for token in text.split()]
        word = lexicon.spelling(" ".join(exported.get(token, token) for token in spoken))
        if not word:
            continue
        if word not in index:
            remedy = (
                "Give --symbols words.txt."
                if word.isdigit()
                else "Give the recogniser's lexicon and a one-word grammar."
            )
            raise InputError(f"{place}: {unknown_name('word', word, index)} {remedy}")
        score = 0.0
        for source, table, weight in costs:
            try:
                score -= weight * float(table[key].value)
            except KeyError, ValueError:
                raise InputError(f"{source} has no cost for '{key}'.") from None
        scores = lists[re.sub(r"-\d+$", "", key)]
        scores[index[word]] = np.fmax(scores[index[word]], score)
    for name, scores in lists.items():
        phones = lexicon.phone_numbers[lexicon.words[np.nanargmax(scores)]]
        yield name, _Heard(scores - np.nanmax(scores), 0, np.eye(len(lexicon.phones))[phones])


def _filled(scores: np.ndarray, scale: float, gap: float) -> np.ndarray:
    return np.where(np.isnan(scores), scale * np.nanmin(scores, axis=1, keepdims=True) - gap, scale * scores)


def _calibration(scores: np.ndarray, words: list[int]) -> tuple[float, float]:
    """The scale and the gap under which the right words are likeliest, held to the usual ones by a weak prior."""
    usual = np.log([ACOUSTIC_SCALE, USUAL_GAP])
    possible = ~(scores[np.arange(len(words)), words] < IMPOSSIBLE / 2)

    def loss(logs: np.ndarray) -> float:
        right = log_softmax(_filled(scores, *np.exp(logs)), axis=1)[np.arange(len(words)), words]
        return -right[possible].sum() + ((logs - usual) ** 2).sum()

    scale, gap = np.exp(minimize(loss, usual, method="Nelder-Mead").x)
    return float(scale), float(gap)
