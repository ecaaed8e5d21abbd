"""Adapting to a new speaker without labels: the networks retrain on the words that they are surest of."""

import heapq
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from acoustics.corpora.listing import TRAIN
from acoustics.decoding.ensemble import Ensemble
from acoustics.decoding.recogniser import Recogniser
from acoustics.decoding.search import Decoding, Member
from acoustics.frontend.store import Label, Utterance
from acoustics.settings import NETWORKS
from acoustics.training.conversion import stored, trainable
from acoustics.training.realignment import network_alignments
from acoustics.training.trainer import Trainer
from phonetrack.errors import InputError
from phonetrack.progress import tracked
from phonetrack.workers import in_batches, in_parallel

MOST_RECORDINGS = 1000  # to adapt on; all are recognised
# Of the recordings heard as each word, the share that each round trusts. Mistakes learnt early are never undone.
TRUSTED = (0.2, 0.35, 0.5, 0.65, 0.8)
# With no labels, harm can only be inferred. These two signs of it were chosen on training takes of unheard speakers.
MOST_REJECTED = 0.25  # beyond this share, the recordings are no words or the voice is too far from any that was heard
MOST_GROWTH = 0.1  # of the share of a word that most recordings are heard as, which may be one mistake spreading


class NotAdapted(InputError):
    """Adapting might do harm. The message says why."""


def self_trained(model: Recogniser, features: Iterable[np.ndarray], columns: Sequence[int]) -> Ensemble:
    """Networks for one speaker, who says the words at `columns` in some recordings. The model does not change.

    Raises `NotAdapted` where they could be worse than the general ones.
    """
    NETWORKS.stored(model.settings.network.kind)
    # A hash gives one order however the recordings were listed, and spreads the sample over the corpus.
    sample = heapq.nsmallest(MOST_RECORDINGS, features, key=lambda each: zlib.crc32(each.tobytes()))
    if len(sample) < 2 or len(columns) < 2:
        raise NotAdapted("There are too few recordings or words.")
    members, graph = list(model.general.final), model.general.final[0].network.graph
    settings = model.settings.adapt.updated({"epochs": 1, "realign": False})

    def decoded() -> list[Decoding]:
        decode = partial(model.search.decode, members, calibration=model.general.calibration, pooled=False)
        return list(in_batches(lambda some: map(decode, some), sample, "recognising"))

    def retrained(job: tuple[Member, list[Utterance], np.random.Generator]) -> Member:
        member, trusted, rng = job
        network = trainable(member.network.weights, model.settings)
        if alignments := network_alignments(network, trusted, model.lexicon):
            Trainer(network, model.lexicon, model.settings.features, settings, rng).fit(trusted, alignments)
        return replace(member, network=stored(network, graph))

    before = decodings = decoded()
    if (rejected := np.mean([model.decide(each, columns).rejected for each in before])) > MOST_REJECTED:
        raise NotAdapted(f"{rejected:.0%} of the recordings fit no word, so the guesses cannot be trusted.")
    rng = np.random.default_rng(model.settings.seed)
    for share in tracked(TRUSTED, "adapting", len(TRUSTED)):
        trusted = [
            Utterance(Label(str(i), str(i), "new", word, i, TRAIN, 1, ""), sample[i], 0, len(sample[i]))
            for i, word in _trusted(model, decodings, columns, share)
        ]
        members = list(in_parallel(retrained, [(member, trusted, rng.spawn(1)[0]) for member in members]))
        decodings = decoded()
    earlier, later = _word_shares(before, columns), _word_shares(decodings, columns)
    if later.max() > max(0.5, earlier[later.argmax()] + MOST_GROWTH):
        raise NotAdapted("It drew most of the recordings toward one word.")
    # Training on their own guesses makes the networks surer but proves nothing, so the usual margin is put back.
    scale = min(np.median(_margins(before, columns)) / max(np.median(_margins(decodings, columns)), 1e-6), 1)
    calibration = model.general.calibration._replace(sharpening=float(scale))
    return replace(model.general, final=tuple(members), calibration=calibration)


def _word_shares(decodings: Sequence[Decoding], columns: Sequence[int]) -> np.ndarray:
    return np.bincount([each.scores[columns].argmax() for each in decodings], minlength=len(columns)) / len(decodings)


def _margins(decodings: Sequence[Decoding], columns: Sequence[int]) -> np.ndarray:
    return np.array([np.ptp(np.sort(decoding.scores[columns])[-2:]) for decoding in decodings])


def _trusted(
    model: Recogniser, decodings: Sequence[Decoding], columns: Sequence[int], share: float
) -> list[tuple[int, str]]:
    """For each word, the `share` of the recordings accepted as it that lead their rivals most."""
    decisions = [model.decide(decoding, columns) for decoding in decodings]
    by_word: dict[str, list[int]] = {}
    for index in np.argsort(-_margins(decodings, columns), kind="stable").tolist():
        if not decisions[index].rejected:
            by_word.setdefault(decisions[index].nbest[0][0], []).append(index)
    return [(index, word) for word, own in by_word.items() for index in own[: int(np.ceil(share * len(own)))]]
