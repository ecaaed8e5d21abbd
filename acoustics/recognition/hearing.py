"""What some networks make of a recording: a score for every word, and pooled phone posteriors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from acoustics.frontend.speech import speech_region, steadiness
from acoustics.frontend.store import Utterance
from acoustics.hmm.graph import WordGraph, phone_loop_score
from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.network.decoding import Frames, frame_outputs
from acoustics.network.layers import StateNetwork
from acoustics.pooling import pool_speech
from acoustics.recognition.calibration import Calibration
from phonetrack.tensors import one_core
from phonetrack.workers import in_batches

# A network favours the words that it trained on. Another word gets back this many unscaled nats of its distance
# from the free phone loop, up to a share of it, which evens out the two kinds' errors on held-out words.
UNHEARD_NATS, UNHEARD_SHARE = 35, 0.8
STEADIEST_VOICE = 0.998


class Hearing(NamedTuple):
    """Scores are calibrated log scores."""

    scores: np.ndarray  # for every word of the lexicon
    background: float  # of the best sequence of any phones
    silence: float  # of no speech at all
    least_score: float  # a best word under this is rejected
    posteriors: np.ndarray  # (steps, phones), pooled, without the silence around the word

    def scaled(self, scale: float) -> Hearing:
        rest = (scale * self.background, scale * self.silence, scale * self.least_score)
        return Hearing(scale * self.scores, *rest, self.posteriors)


@dataclass(frozen=True)
class Member:
    network: StateNetwork
    seen: frozenset[str] = frozenset()  # digests of all recordings that shaped it, or its alignments
    words: frozenset[str] = frozenset()  # that were spoken in them

    @property
    def portable(self) -> Member:
        """With only what hearing needs, to send to a worker."""
        return Member(self.network, words=self.words)

    def having_learnt(self, network: StateNetwork, utterances: Sequence[Utterance]) -> Member:
        new = {each.label.digest for each in utterances} - self.seen
        seen = self.seen | new if new else self.seen  # a large set, which most speakers' members can share
        return Member(network, seen, self.words | {each.label.word for each in utterances})


class Listener:
    """Scores the words of one lexicon. Each recording's result depends on that recording alone."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self.graph = lexicon, WordGraph.of(lexicon)

    def hear(
        self, members: Sequence[Member], features: Sequence[np.ndarray], calibration: Calibration
    ) -> list[Hearing]:
        bins = members[0].network.bins
        regions = [speech_region(each, bins)[0] for each in features]
        unheard = np.array([word not in members[0].words for word in self.lexicon.words])
        hearings = []
        for region, *outputs in zip(regions, *(frame_outputs(it.network, regions) for it in members), strict=True):
            # Networks may place a phone differently, so each searches by itself and their word scores are joined.
            scores = np.mean([self.graph.scores(output.scores) for output in outputs], axis=0)
            background = float(np.mean([phone_loop_score(output.scores) for output in outputs]))
            silence = float(np.mean([output.scores[:, 0].sum() for output in outputs]))
            scores += unheard * np.minimum(UNHEARD_SHARE * (background - scores), UNHEARD_NATS)
            states = np.mean([np.exp(output.log_posteriors) for output in outputs], axis=0)
            posteriors = pool_speech(states, [self.graph.align(each.scores, int(scores.argmax())) for each in outputs])
            least = calibration.least_score(background, silence)
            if bins and steadiness(region[:, :bins]) > STEADIEST_VOICE:  # a network may take a beep for a vowel
                least = max(least, float(scores.max()) + 1)
            hearings.append(Hearing(scores, background, silence, least, posteriors).scaled(calibration.scale))
        return hearings

    def hear_stored(
        self, members: Sequence[Member], utterances: Sequence[Utterance], calibration: Calibration
    ) -> list[Hearing]:
        def batch(some: Sequence[Utterance]) -> list[Hearing]:
            return self.hear(members, [each.features() for each in some], calibration)

        return list(in_batches(batch, utterances, ""))


def whole_frames(members: Sequence[Member], recordings: Sequence[np.ndarray]) -> list[Frames]:
    """The members' mean output for every frame of some features. Outside the speech region it is sure of silence."""
    network = members[0].network
    regions, firsts = zip(*(speech_region(each, network.bins) for each in recordings), strict=True)
    ends = np.cumsum(list(map(len, recordings)))
    states = np.full((ends[-1], network.states), 1e-20, np.float32)
    states[:, :STATES_PER_PHONE] = 1 / STATES_PER_PHONE
    heard = zip(*(frame_outputs(member.network, regions) for member in members), strict=True)
    for own, first, outputs in zip(np.split(states, ends[:-1]), firsts, heard, strict=True):
        mean = sum(np.exp(each.log_posteriors) for each in outputs) / len(outputs)
        own[first : first + len(outputs[0].scores)] = np.maximum(mean, 1e-20)
    with one_core():
        scores = network.search_scores(torch.from_numpy(logs := np.log(states))).numpy()
    return list(map(Frames, np.split(logs, ends[:-1]), np.split(scores, ends[:-1]), strict=True))
