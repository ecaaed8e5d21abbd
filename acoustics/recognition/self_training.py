"""Adapting to a new speaker without labels: the networks retrain on the words that they are surest of."""

import copy
import heapq
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from acoustics.corpora.listing import TRAIN
from acoustics.frontend.store import Label, Utterance
from acoustics.network.decoding import network_alignments
from acoustics.network.training import Trainer
from acoustics.recognition.ensemble import Ensemble
from acoustics.recognition.hearing import Hearing, Member
from acoustics.recognition.model import Model
from phonetrack.progress import tracked
from phonetrack.workers import in_batches, in_parallel

FEWEST_RECORDINGS, MOST_RECORDINGS = 20, 1000  # to adapt on; all are heard
# Of the recordings heard as each word, the share that each round trusts. Mistakes learnt early are never undone.
TRUSTED = (0.2, 0.35, 0.5, 0.65, 0.8)
# With no labels, harm can only be inferred. These two signs of it were chosen on training takes of unheard speakers.
MOST_REJECTED = 0.25  # beyond this share, the recordings are no words or the voice is too far from any that was heard
MOST_GROWTH = 0.1  # of the share of a word that most recordings are heard as, which may be one mistake spreading


class NotAdapted(Exception):
    """Adapting might do harm. The message says why."""


def self_trained(model: Model, features: Iterable[np.ndarray], columns: Sequence[int]) -> Ensemble:
    """Networks for one speaker, who says the words at `columns` in some recordings. The model does not change.

    Raises `NotAdapted` where they could be worse than the general ones.
    """
    # A hash gives one order however the recordings were listed, and spreads the sample over the corpus.
    sample = heapq.nsmallest(MOST_RECORDINGS, features, key=lambda each: zlib.crc32(each.tobytes()))
    if len(sample) < FEWEST_RECORDINGS or len(columns) < 2:
        raise NotAdapted("there are too few recordings or words")
    members = [replace(member, network=copy.deepcopy(member.network)) for member in model.general.final]
    settings = model.settings.adapt.updated({"epochs": 1, "realign": False})

    def heard() -> list[Hearing]:
        batch = partial(model.listener.hear, members, calibration=model.general.calibration)
        return list(in_batches(batch, sample, "recognising"))

    def retrain(job: tuple[Member, list[Utterance], np.random.Generator]) -> None:
        member, trusted, rng = job
        if alignments := network_alignments(member.network, trusted, model.lexicon):
            Trainer(member.network, model.lexicon, model.settings.features, settings, rng).fit(trusted, alignments)

    before = hearings = heard()
    if (rejected := np.mean([model.decide(each, columns).rejected for each in before])) > MOST_REJECTED:
        raise NotAdapted(f"{rejected:.0%} of the recordings fit no word, so the guesses cannot be trusted")
    rng = np.random.default_rng(model.settings.seed)
    for share in tracked(TRUSTED, "adapting", len(TRUSTED)):
        trusted = [
            Utterance(Label(str(i), str(i), "new", word, i, TRAIN, 1, ""), sample[i], 0, len(sample[i]))
            for i, word in _trusted(model, hearings, columns, share)
        ]
        list(in_parallel(retrain, [(member, trusted, rng.spawn(1)[0]) for member in members]))
        hearings = heard()
    earlier, later = _word_shares(before, columns), _word_shares(hearings, columns)
    if later.max() > max(0.5, earlier[later.argmax()] + MOST_GROWTH):
        raise NotAdapted("it drew most of the recordings toward one word")
    # Training on their own guesses makes the networks surer but proves nothing, so the usual margin is put back.
    scale = min(np.median(_margins(before, columns)) / max(np.median(_margins(hearings, columns)), 1e-6), 1)
    calibration = model.general.calibration._replace(sharpening=float(scale))
    return replace(model.general, final=tuple(members), calibration=calibration)


def _word_shares(hearings: Sequence[Hearing], columns: Sequence[int]) -> np.ndarray:
    return np.bincount([each.scores[columns].argmax() for each in hearings], minlength=len(columns)) / len(hearings)


def _margins(hearings: Sequence[Hearing], columns: Sequence[int]) -> np.ndarray:
    return np.array([np.ptp(np.sort(hearing.scores[columns])[-2:]) for hearing in hearings])


def _trusted(model: Model, hearings: Sequence[Hearing], columns: Sequence[int], share: float) -> list[tuple[int, str]]:
    """For each word, the `share` of the recordings accepted as it that lead their rivals most."""
    decisions = [model.decide(hearing, columns) for hearing in hearings]
    by_word: dict[str, list[int]] = {}
    for index in np.argsort(-_margins(hearings, columns), kind="stable").tolist():
        if not decisions[index].rejected:
            by_word.setdefault(decisions[index].nbest[0][0], []).append(index)
    return [(index, word) for word, own in by_word.items() for index in own[: int(np.ceil(share * len(own)))]]
