"""Teaching a trained model words, and phones, that it did not know."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from acoustics.decoding.ensemble import Ensemble
from acoustics.decoding.network import StoredNetwork
from acoustics.decoding.recogniser import Recogniser
from acoustics.decoding.search import whole_frames
from acoustics.frontend.store import Utterance
from acoustics.hmm.graph import WordGraph
from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.training.conversion import graph_of, stored, trainable
from acoustics.vocabulary import joined_lexicon
from phonetrack.errors import some_of

MOST_TAKES = 10  # that are heard to place one new phone


def with_lexicon[R: Recogniser](model: R, added: Lexicon, takes: Sequence[Utterance]) -> R:
    """The model with the words and pronunciations of `added` beside its own. `takes` show how new phones sound."""
    lexicon = joined_lexicon(model.lexicon, added)
    if not (new := [phone for phone in lexicon.phones if phone not in model.lexicon.phones]):
        return replace(model, lexicon=lexicon)
    logging.getLogger("phonetrack").warning(
        "These phones are new, and learnt from these takes alone: %s.", some_of(new)
    )
    mixtures = np.array([_likeness(phone, model, lexicon, takes) for phone in lexicon.phones])

    graph = graph_of(trainable(model.general.final[0].network.weights, model.settings).with_phones(mixtures))

    @cache  # speakers share networks, and should go on doing so
    def widened(network: StoredNetwork) -> StoredNetwork:
        return stored(trainable(network.weights, model.settings).with_phones(mixtures), graph)

    def converted(ensemble: Ensemble) -> Ensemble:
        final, folds = ([replace(m, network=widened(m.network)) for m in p] for p in (ensemble.final, ensemble.folds))
        return replace(ensemble, final=tuple(final), folds=tuple(folds))

    speakers = {name: converted(own) for name, own in model.speakers.items()}
    return replace(model, lexicon=lexicon, general=converted(model.general), speakers=speakers)


def _likeness(phone: str, model: Recogniser, lexicon: Lexicon, takes: Sequence[Utterance]) -> np.ndarray:
    """Weights of the model's phones from which `phone` starts: all on the one that best stands in for it in `takes`.

    With no takes it is the mean of the spoken phones, which is like no sound at all.
    """
    known = model.lexicon.phones
    if phone in known:
        return np.eye(len(known))[known.index(phone)]
    own = [u for u in takes if u.label.rate == 1 and any(phone in each for each in lexicon.entries[u.label.word])]
    if not own:
        return np.r_[0, np.full(len(known) - 1, 1 / (len(known) - 1))]
    fits = np.zeros(len(known) - 1)
    for take in own[:MOST_TAKES]:
        scores = whole_frames(model.ensemble(take.label.speaker).final, take.features()).scores
        scores = scores.reshape(len(scores), -1, STATES_PER_PHONE)
        anything = scores[:, 1:].max(axis=1)  # stands in for the other new phones
        trial = np.stack([scores[:, known.index(p)] if p in known else anything for p in lexicon.phones], axis=1)
        graph = WordGraph.of(lexicon, [take.label.word])
        for candidate in range(1, len(known)):
            trial[:, lexicon.phones.index(phone)] = scores[:, candidate]
            fits[candidate - 1] += graph.scores(trial.reshape(len(trial), -1))[0]
    return np.eye(len(known))[1 + fits.argmax()]
