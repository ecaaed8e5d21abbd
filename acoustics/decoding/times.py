"""When each word and phone of a recording was spoken."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from acoustics.audio.frames import FRAME_SECONDS
from acoustics.decoding.recogniser import Recogniser
from acoustics.decoding.search import log_mean, member_outputs
from acoustics.frontend.speech import speech_region
from acoustics.hmm.alignments import phone_bounds
from acoustics.hmm.graph import WordGraph, best_path
from acoustics.lexicon import STATES_PER_PHONE
from acoustics.lexicon_files import SILENCE
from phonetrack.errors import InputError
from phonetrack.jit import lanes, vectorised

REFINEMENTS = 4
SOUND_WEIGHT = 8  # nats for a frame as far from its phone's mean sound as frames usually are


class Span(NamedTuple):
    start: float  # seconds from the start of the recording or segment
    end: float
    label: str


class Times(NamedTuple):
    id: str
    word: Span
    phones: list[Span]  # from start to end, silences included


def forced_alignment(model: Recogniser, features: np.ndarray, speaker: str, word: str, seconds: float) -> list[Span]:
    """The phones of a recording of `word` that lasts `seconds`, silences included."""
    bins = model.settings.features.bins
    region, first = speech_region(features, bins)
    outputs = member_outputs(model.ensemble(speaker).final, region)
    scores = log_mean([each.scores for each in outputs], first, len(features))
    sound = np.ascontiguousarray(region[:, : bins or None])
    if not len(path := _refined_path(model.aligner, scores, model.lexicon.index[word], sound, first)):
        raise InputError(f"The recording is too short for '{word}'.")
    starts, states = phone_bounds(path)[:-1].tolist(), path.tolist()
    edges = [*(round(start * FRAME_SECONDS, 3) for start in starts), seconds]
    names = [model.lexicon.phones[states[start] // STATES_PER_PHONE] for start in starts]
    return [Span(start, end, name) for (start, end), name in zip(pairwise(edges), names, strict=True)]


def word_times(identifier: str, word: str, phones: list[Span]) -> Times:
    spoken = [span for span in phones if span.label != SILENCE]
    return Times(identifier, Span(spoken[0].start, spoken[-1].end, word), phones)


@vectorised
def _refined_path(graph: WordGraph, scores: np.ndarray, word: int, sound: np.ndarray, first: int) -> np.ndarray:
    """The state of each frame. `sound` holds the spectra of the speech region, which begins at frame `first`.

    A network that sees far ahead is free to place a phone some frames early or late. So the path is found again
    with each frame also drawn toward the phone whose mean spectrum, in this very recording, it is nearest to.
    """
    frames, bands = sound.shape
    phones = np.unique(
        graph.state[graph.word_start[word] : graph.word_start[word + 1]].astype(np.int64) // STATES_PER_PHONE
    )
    by_band = np.ascontiguousarray(sound.T)
    tops = np.zeros(len(scores), np.float32)  # unused, since this graph gives no frame to other sounds
    path, drawn = best_path(graph, scores, tops, word), scores.copy()
    for _ in range(REFINEMENTS if len(path) else 0):
        spoken = path[first : first + frames] // STATES_PER_PHONE
        # The last row sums all frames. It stands in for a phone of the word that is not on the path.
        sums = np.zeros((scores.shape[1] // STATES_PER_PHONE + 1, bands), np.float32)
        for t in range(frames):
            own, every, spectrum = sums[spoken[t]], sums[-1], sound[t]
            for band in lanes(bands):
                own[band] += spectrum[band]
                every[band] += spectrum[band]
        distances = np.zeros((len(sums), frames), np.float32)
        for phone in phones:
            count, distance = (spoken == phone).sum(), distances[phone]
            mean = sums[phone] / np.float32(count) if count else sums[-1] / np.float32(frames)
            for band in range(bands):
                level, centre = by_band[band], mean[band]
                for t in lanes(frames):
                    distance[t] += (level[t] - centre) * (level[t] - centre)
        total = np.float32(1e-4)
        for t in range(frames):
            total += distances[spoken[t], t]
        weight = np.float32(SOUND_WEIGHT * frames) / total
        for phone in phones:
            for state in range(STATES_PER_PHONE * phone, STATES_PER_PHONE * (phone + 1)):
                plain, target, distance = scores[first:, state], drawn[first:, state], distances[phone]
                for t in lanes(frames):
                    target[t] = plain[t] - weight * distance[t]
        before, path = path, best_path(graph, drawn, tops, word)
        if (before == path).all():
            break
    return path
