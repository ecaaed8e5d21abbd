"""Recognising and aligning every recording of a listing. Each is read once, and none is kept."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from acoustics.corpora.labels import respelt
from acoustics.corpora.listing import Audio, Entry, Fault, digest_of, read_entry
from acoustics.corpora.recordings import checked
from acoustics.decoding.recogniser import Recogniser, Recognition
from acoustics.decoding.times import Times, forced_alignment, word_times
from acoustics.frontend.settings import FeatureSettings
from phonetrack.errors import InputError, needing_the_full_install, some_of
from phonetrack.jit import expect_much_work
from phonetrack.workers import in_batches

FEWEST_TO_ADAPT = 20  # recordings of a new speaker, for adapting without labels
MANY = 50  # recordings, which repay loading the compiled code

log = logging.getLogger("phonetrack")


def recognize_entries(
    model: Recogniser, entries: Sequence[Entry], speaker: str | None, words: Sequence[str] | None, alone: bool
) -> Iterator[tuple[Entry, Recognition | Fault, str]]:
    """Each entry in the model's spelling, its result, and the hash of its samples."""
    if len(entries) > MANY:
        expect_much_work()
    model = model.for_words(words or [entry.word for entry in entries])
    columns, settings = model.columns(words), model.settings.features
    entries = respelt([replace(each, speaker=speaker) for each in entries] if speaker else entries, model.lexicon)
    strangers = defaultdict(list)
    for entry in entries:
        if entry.speaker and model.ensemble(entry.speaker) is model.general:
            strangers[entry.speaker].append(entry)
    adapted = {
        name: own
        for name, theirs in strangers.items()
        if not alone and len(theirs) >= FEWEST_TO_ADAPT and (own := _self_trained(model, theirs, columns))
    }
    for how, names in (
        ("by its general networks", strangers.keys() - adapted),
        ("after adapting without labels", adapted),
    ):
        if names:
            log.info("New to the model, and heard %s: %s.", how, some_of(sorted(names)))

    def recognised(entry: Entry) -> tuple[Entry, Recognition | Fault, str]:
        if isinstance(read := read_entry(entry), Fault):
            return entry, read, ""
        features = _features(read, settings)
        result = model.decide(model.hear_features(features, entry.speaker, pooled=False), columns)
        if own := adapted.get(entry.speaker):
            # Networks that learnt from their own guesses accept those, right or wrong. So they cannot lift a rejection.
            better = own.decide(own.hear_features(features, pooled=False), columns)
            result = better._replace(rejected=better.rejected or result.rejected)
        return entry, result, digest_of(read.samples if isinstance(read, Audio) else read)

    return in_batches(lambda batch: map(recognised, batch), entries, "recognising")


def align_entries(model: Recogniser, entries: Sequence[Entry]) -> Iterator[Times | Fault]:
    """The times of each entry, whose word must be in the model's spelling."""

    def aligned(entry: Entry) -> Times | Fault:
        if isinstance(read := read_entry(entry), Fault):
            return read
        if isinstance(usable := checked(entry, read, model.lexicon), Fault):
            return usable
        features = _features(read, model.settings.features)
        return word_times(
            entry.id, entry.word, forced_alignment(model, features, entry.speaker, entry.word, usable.seconds)
        )

    if len(entries) > MANY:
        expect_much_work()
    return in_batches(lambda batch: map(aligned, batch), entries, "aligning")


def _self_trained(model: Recogniser, entries: Sequence[Entry], columns: Sequence[int]) -> Recogniser | None:
    def readable(some: Sequence[Entry]) -> list[np.ndarray | None]:
        settings = model.settings.features
        return [None if isinstance(it, Fault) else _features(it, settings) for it in map(read_entry, some)]

    try:
        with needing_the_full_install():
            from acoustics.training.self_training import self_trained
        features = (each for each in in_batches(readable, entries, "reading") if each is not None)
        return replace(model, general=self_trained(model, features, columns), speakers={})
    except InputError as reason:
        log.info("Not adapted to %s without labels. %s", entries[0].speaker, reason)
        return None


def _features(read: Audio | np.ndarray, settings: FeatureSettings) -> np.ndarray:
    if isinstance(read, Audio):
        return settings.of_audio(read.samples, read.rate)
    return settings.of_matrix(read).astype(np.float32)
