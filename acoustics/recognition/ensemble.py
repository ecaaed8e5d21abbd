"""The networks that listen to one speaker, or to anyone."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from acoustics.cache import pool
from acoustics.frontend.speech import speech_region
from acoustics.frontend.store import Utterance
from acoustics.hmm.graph import WordGraph, phone_loop_score
from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.network.decoding import frame_outputs
from acoustics.network.layers import StateNetwork
from acoustics.recognition.calibration import Calibration
from acoustics.recognition.folds import FOLDS, Take, assign_folds, take_weights
from phonetrack.workers import in_batches

EDGE_FRAMES = 2  # kept on either side of the word


class Hearing(NamedTuple):
    """What the networks made of one recording. Scores are calibrated log scores."""

    scores: np.ndarray  # for every word of the lexicon
    background: float  # of the best sequence of any phones
    least_score: float  # a best word under this is rejected
    posteriors: np.ndarray  # (steps, phones), pooled, without the silence around the word


@dataclass(frozen=True)
class Member:
    network: StateNetwork
    seen: frozenset[str] = frozenset()  # digests of all recordings that shaped it, or its alignments


def hear(
    members: Sequence[Member], features: Sequence[np.ndarray], graph: WordGraph, calibration: Calibration
) -> list[Hearing]:
    """Each recording's result depends on that recording alone."""
    regions = [speech_region(each, members[0].network.bins)[0] for each in features]
    hearings = []
    for outputs in zip(*(frame_outputs(member.network, regions) for member in members), strict=True):
        # Networks may place a phone differently, so each searches by itself and their word scores are joined.
        scores = np.mean([graph.scores(output.scores) for output in outputs], axis=0)
        background = float(np.mean([phone_loop_score(output.scores) for output in outputs]))
        silence = float(np.mean([output.scores[:, 0].sum() for output in outputs]))
        least = max(background - calibration.most_misfit, silence)
        states = np.mean([np.exp(output.log_posteriors) for output in outputs], axis=0)
        # The best word may be a wrong and shorter one, so whatever sounds like speech is kept too.
        spoken = states[:, :STATES_PER_PHONE].sum(axis=1) < 0.5
        for output in outputs:
            path = graph.align(output.scores, int(scores.argmax()))
            spoken[: len(path)] |= path >= STATES_PER_PHONE
        first, last = spoken.argmax(), len(spoken) - spoken[::-1].argmax()
        posteriors = pool(states[max(first - EDGE_FRAMES, 0) : last + EDGE_FRAMES])
        scale = calibration.scale
        hearings.append(Hearing(scale * scores, scale * background, scale * least, posteriors))
    return hearings


def hear_stored(
    members: Sequence[Member], utterances: Sequence[Utterance], graph: WordGraph, calibration: Calibration
) -> list[Hearing]:
    def batch(some: Sequence[Utterance]) -> list[Hearing]:
        return hear(members, [each.features() for each in some], graph, calibration)

    return list(in_batches(batch, utterances, "decoding"))


@dataclass(frozen=True)
class Ensemble:
    """`final` members saw every training take and do the recognising.

    Each of `folds` saw all but one fold. They give honest scores for the training takes themselves, and
    so calibration, accuracy estimates and training dialogues.
    """

    final: tuple[Member, ...]
    folds: tuple[Member, ...]
    calibration: Calibration = field(default_factory=Calibration)

    def folds_of(self, utterances: Sequence[Utterance]) -> tuple[dict[Take, int], set[Take]]:
        """For each take a fold whose member never saw it; and the takes that have none."""
        folds, flattered = assign_folds(utterances), set()
        unseen = {take: set(range(FOLDS)) for take in folds}
        for each in utterances:
            unseen[each.take] -= {k for k, member in enumerate(self.folds) if each.label.digest in member.seen}
        for take, free in unseen.items():
            if not free:
                flattered.add(take)
            elif folds[take] not in free:
                folds[take] = min(free)
        return folds, flattered

    def cross_fitted(
        self, utterances: Sequence[Utterance], graph: WordGraph, *, calibrated: bool = False
    ) -> list[Hearing]:
        """Each utterance as the member of its fold hears it, with unscaled scores unless `calibrated`."""
        folds, _ = self.folds_of(utterances)
        calibration = self.calibration if calibrated else self.calibration._replace(scale=1)
        heard = [
            iter(hear_stored([member], [u for u in utterances if folds[u.take] == k], graph, calibration))
            for k, member in enumerate(self.folds)
        ]
        return [next(heard[folds[each.take]]) for each in utterances]

    def calibrated(self, utterances: Sequence[Utterance], hearings: Sequence[Hearing], lexicon: Lexicon) -> "Ensemble":
        """Calibrate on the unscaled `cross_fitted` hearings of `utterances`."""
        if not utterances:
            return self
        calibration = self.calibration.refitted(
            np.array([hearing.scores for hearing in hearings]),
            np.array([hearing.background for hearing in hearings]),
            np.array([lexicon.index[each.label.word] for each in utterances]),
            take_weights(utterances),
        )
        return replace(self, calibration=calibration)
