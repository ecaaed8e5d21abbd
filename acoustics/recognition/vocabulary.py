"""Teaching a trained model words, and phones, that it did not know."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from acoustics.lexicon import Lexicon, lexicon_for
from acoustics.network.layers import StateNetwork
from acoustics.recognition.ensemble import Ensemble
from acoustics.recognition.model import Model
from phonetrack.errors import InputError, some_of


def extended_lexicon(
    known: Lexicon, words: Iterable[str], source: str | Path | None = None, extra: str | Path | None = None
) -> Lexicon:
    """`known` with what `lexicon_for` adds to it. CMUdict is asked only if the model has its phones."""
    missing = set(words) - known.entries.keys()
    if not (missing or source or extra):
        return known
    added = lexicon_for(missing, source, extra)
    if not (source or extra) and _foreign(known, added):
        return known
    return _joined(known, added)


def _foreign(known: Lexicon, added: Lexicon) -> bool:
    used = Lexicon.of(added.entries).phones[1:]
    return 2 * sum(phone not in known.phones for phone in used) > len(used)


def _joined(known: Lexicon, added: Lexicon) -> Lexicon:
    if _foreign(known, added):
        raise InputError(f"The lexicon uses other phones than the model, whose phones are: {' '.join(known.phones)}")
    respelt = {word.replace(" ", "_") for word in known.words} - known.entries.keys()
    words = {*known.entries, *added.entries} - respelt
    return Lexicon.of({w: known.entries.get(w, ()) + added.entries.get(w, ()) for w in words}, known.phones)


def with_lexicon(model: Model, added: Lexicon) -> Model:
    """The model with the words and pronunciations of `added` beside its own."""
    lexicon = _joined(model.lexicon, added)
    if not (new := [phone for phone in lexicon.phones if phone not in model.lexicon.phones]):
        return replace(model, lexicon=lexicon)
    logging.getLogger("phonetrack").warning(
        "These phones are new, and learnt from these takes alone: %s.", some_of(new)
    )
    places = [lexicon.phones.index(phone) for phone in model.lexicon.phones]

    @cache  # speakers share networks, and should go on doing so
    def widened(network: StateNetwork) -> StateNetwork:
        return network.with_phones(places, len(lexicon.phones))

    def converted(ensemble: Ensemble) -> Ensemble:
        final, folds = ([replace(m, network=widened(m.network)) for m in p] for p in (ensemble.final, ensemble.folds))
        return replace(ensemble, final=tuple(final), folds=tuple(folds))

    speakers = {name: converted(own) for name, own in model.speakers.items()}
    return replace(model, lexicon=lexicon, general=converted(model.general), speakers=speakers)
