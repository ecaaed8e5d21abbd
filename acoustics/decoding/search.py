"""Decoding one recording with some networks: a score for every word, and pooled phone posteriors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from acoustics.decoding.calibration import Calibration
from acoustics.decoding.network import Frames, StoredNetwork
from acoustics.frontend.speech import is_steady, speech_region, with_silent_ends, without_tones
from acoustics.frontend.store import Utterance
from acoustics.hmm.graph import DISFLUENT, FLUENT, WordGraph, phone_loop_score
from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.lexicon_files import Pronunciation
from acoustics.pooling import pool_speech
from acoustics.settings import NetworkSettings
from phonetrack.workers import in_batches

UNHEARD_SHARE = 0.8  # the most that the bonus for an unheard word may be, of its distance from the free phone loop
LEAST_POSTERIOR = 1e-20


class Decoding(NamedTuple):
    """Scores are calibrated log scores."""

    scores: np.ndarray  # for every word of the lexicon
    background: float  # of the best sequence of any phones
    silence: float  # of no speech at all
    least_score: float  # a best word under this is rejected
    posteriors: np.ndarray  # (steps, phones), pooled, without the silence around the word

    def scaled(self, scale: float) -> Decoding:
        rest = (scale * self.background, scale * self.silence, scale * self.least_score)
        return Decoding(scale * self.scores, *rest, self.posteriors)


@dataclass(frozen=True)
class Member:
    network: StoredNetwork
    seen: frozenset[str] = frozenset()  # digests of all recordings that shaped it, or its alignments
    words: frozenset[str] = frozenset()  # that were spoken in them

    @property
    def portable(self) -> Member:
        """With only what decoding needs, to send to a worker."""
        return Member(self.network, words=self.words)

    def trained_on(self, network: StoredNetwork, utterances: Sequence[Utterance]) -> Member:
        new = {each.label.digest for each in utterances} - self.seen
        seen = self.seen | new if new else self.seen  # a large set, which most speakers' members can share
        return Member(network, seen, self.words | {each.label.word for each in utterances})


class WordSearch:
    """Scores the words of one lexicon. Each recording's result depends on that recording alone."""

    def __init__(self, lexicon: Lexicon, settings: NetworkSettings) -> None:
        self.lexicon, self._settings = lexicon, settings
        self.graph = WordGraph.of(lexicon, costs=DISFLUENT if settings.disfluent else FLUENT)
        self._widened: dict[frozenset[tuple[str, Pronunciation]], WordSearch] = {}
        self._unheard: dict[frozenset[str], np.ndarray] = {}

    def with_pronunciations(self, added: Mapping[str, Pronunciation]) -> WordSearch:
        """The search for a speaker who has another way of saying some words."""
        if not added:
            return self
        if (key := frozenset(added.items())) not in self._widened:
            entries = {
                word: (*own, added[word]) if word in added else own for word, own in self.lexicon.entries.items()
            }
            self._widened[key] = WordSearch(replace(self.lexicon, entries=entries), self._settings)
        return self._widened[key]

    def decode(
        self, members: Sequence[Member], features: np.ndarray, calibration: Calibration, *, pooled: bool = True
    ) -> Decoding:
        """Without `pooled` the posteriors are left empty, which is quicker."""
        bins = members[0].network.inputs.bins
        region, _ = speech_region(without_tones(features, bins), bins)
        outputs = member_outputs(members, region)
        # Networks may place a phone differently, so each searches by itself and their word scores are averaged.
        scores = sum(self.graph.scores(each.scores) for each in outputs) / np.float32(len(outputs))
        background = sum(phone_loop_score(each.scores) for each in outputs) / len(outputs)
        background = max(background, float(scores.max()))  # a word's pause may be shorter than any phone of the loop
        silence = sum(float(each.scores[:, 0].sum()) for each in outputs) / len(outputs)
        bonus = np.minimum(UNHEARD_SHARE * (background - scores), self._settings.unheard_bonus)
        scores += self._unheard_by(members[0]) * bonus
        posteriors = np.zeros((0, len(self.lexicon.phones)), np.float32)
        if pooled:
            paths = [self.graph.align(each.scores, int(scores.argmax())) for each in outputs]
            posteriors = pool_speech(mean_exp([each.log_posteriors for each in outputs]), paths)
        least = calibration.least_score(background, silence)
        if bins and is_steady(region[:, :bins]):
            least = max(least, float(scores.max()) + 1)
        return Decoding(scores, background, silence, least, posteriors).scaled(calibration.scale)

    def decode_stored(
        self, members: Sequence[Member], utterances: Sequence[Utterance], calibration: Calibration
    ) -> list[Decoding]:
        def batch(some: Sequence[Utterance]) -> list[Decoding]:
            return [self.decode(members, each.features(), calibration) for each in some]

        return list(in_batches(batch, utterances, ""))

    def _unheard_by(self, member: Member) -> np.ndarray:
        if member.words not in self._unheard:
            favoured = member.words or self.lexicon.entries  # a network for any words favours none
            self._unheard[member.words] = np.array([word not in favoured for word in self.lexicon.words])
        return self._unheard[member.words]


def member_outputs(members: Sequence[Member], region: np.ndarray) -> list[Frames]:
    given = members[0].network.inputs
    # Added silence would change the recording's mean, where that is taken.
    padded, spoken = with_silent_ends(region, 0 if given.subtract_mean else given.bins)
    inputs = given.of(padded)
    return [Frames(*(each[spoken] for each in member.network.outputs(inputs))) for member in members]


def mean_exp(logs: Sequence[np.ndarray]) -> np.ndarray:
    total = np.exp(logs[0])
    for each in logs[1:]:
        total += np.exp(each)
    return total / np.float32(len(logs))


def log_mean(logs: Sequence[np.ndarray], first: int, frames: int) -> np.ndarray:
    """The mean of some outputs for a speech region that begins at `first` of `frames`. The rest is surely silence."""
    whole = np.full((frames, logs[0].shape[1]), np.log(LEAST_POSTERIOR), np.float32)
    whole[:, :STATES_PER_PHONE] = -np.log(STATES_PER_PHONE)
    np.log(mean_exp(logs) + np.float32(LEAST_POSTERIOR), out=whole[first : first + len(logs[0])])
    return whole


def whole_frames(members: Sequence[Member], features: np.ndarray) -> Frames:
    """The members' mean output for every frame of a recording."""
    region, first = speech_region(features, members[0].network.inputs.bins)
    outputs = member_outputs(members, region)
    log_posteriors = log_mean([each.log_posteriors for each in outputs], first, len(features))
    return Frames(log_posteriors, log_mean([each.scores for each in outputs], first, len(features)))
