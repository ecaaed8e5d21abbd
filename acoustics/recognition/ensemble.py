"""The networks that listen to one speaker, or to anyone."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import torch

from acoustics.cache import pool_speech
from acoustics.frontend.speech import speech_region
from acoustics.frontend.store import Utterance
from acoustics.hmm.graph import WordGraph, phone_loop_score
from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.network.decoding import Frames, frame_outputs
from acoustics.network.layers import StateNetwork
from acoustics.recognition.calibration import Calibration
from acoustics.recognition.folds import FOLDS, Take, assign_folds, take_weights
from phonetrack.workers import in_batches


class Hearing(NamedTuple):
    """What the networks made of one recording. Scores are calibrated log scores."""

    scores: np.ndarray  # for every word of the lexicon
    background: float  # of the best sequence of any phones
    least_score: float  # a best word under this is rejected
    posteriors: np.ndarray  # (steps, phones), pooled, without the silence around the word

    def scaled(self, scale: float) -> "Hearing":
        return Hearing(scale * self.scores, scale * self.background, scale * self.least_score, self.posteriors)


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
        posteriors = pool_speech(states, [graph.align(output.scores, int(scores.argmax())) for output in outputs])
        hearings.append(Hearing(scores, background, least, posteriors).scaled(calibration.scale))
    return hearings


def whole_frames(members: Sequence[Member], features: np.ndarray) -> Frames:
    """The members' mean output for every frame of a recording. Outside the speech region it is sure of silence."""
    network = members[0].network
    region, first = speech_region(features, network.bins)
    states = np.full((len(features), network.states), 1e-20, np.float32)
    states[:, :STATES_PER_PHONE] = 1 / STATES_PER_PHONE
    outputs = [np.exp(frame_outputs(member.network, [region])[0].log_posteriors) for member in members]
    states[first : first + len(region)] = np.mean(outputs, axis=0).clip(1e-20)
    logs = torch.from_numpy(states).log()
    return Frames(logs.numpy(), network.search_scores(logs).numpy())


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

    def unseen(self, digest: str) -> tuple[Member, ...]:
        """The best members that never saw a recording, or the final ones if all did."""
        fresh = [members for members in (self.final, *zip(self.folds)) if digest not in members[0].seen]
        return fresh[0] if fresh else self.final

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
