"""When each word and phone of a recording was spoken."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from lhotse import MonoCut

from acoustics.frontend.extract import AS_SPOKEN, cut_features
from acoustics.frontend.frames import FRAME_SECONDS
from acoustics.frontend.speech import speech_region
from acoustics.hmm.alignments import phone_bounds
from acoustics.lexicon import STATES_PER_PHONE
from acoustics.lexicon_files import SILENCE
from acoustics.recognition.hearing import whole_frames
from acoustics.recognition.model import Model
from phonetrack.errors import InputError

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


def cut_times(model: Model, cuts: Sequence[MonoCut]) -> Iterator[Times]:
    settings = model.settings.features
    for speaker, run in groupby(cuts, lambda cut: cut.supervisions[0].speaker):
        own = list(run)
        features = [cut_features(cut, settings, AS_SPOKEN)[0].astype(np.float32) for cut in own]
        for cut, each, frames in zip(own, features, whole_frames(model.ensemble(speaker).final, features), strict=True):
            yield _times(model, cut, _word_path(model, each, frames.scores, cut.supervisions[0].text))


def _word_path(model: Model, features: np.ndarray, scores: np.ndarray, word: str) -> np.ndarray:
    """The state of each frame of a recording of `word`.

    A network that sees far ahead is free to place a phone some frames early or late. So the path is found again
    with each frame also drawn toward the phone whose mean spectrum, in this very recording, it is nearest to.
    """
    graph, (column,), bins = model.listener.graph, model.columns([word]), model.settings.features.bins
    if not len(path := graph.align(scores, column)):
        raise InputError(f"The recording is too short for '{word}'.")
    region, first = speech_region(features, bins)
    sound, inside = region[:, : bins or None], slice(first, first + len(region))
    sound = sound - sound.mean(axis=0)  # so a phone that is not on the path has the mean of the whole
    squares, phones = (sound**2).sum(axis=1, keepdims=True), np.arange(len(model.lexicon.phones))
    for _ in range(REFINEMENTS):
        spoken = path[inside, None] // STATES_PER_PHONE == phones
        means = sound.T @ spoken / np.maximum(spoken.sum(axis=0, dtype=np.float32), 1)
        distances = squares - 2 * sound @ means + (means**2).sum(axis=0)
        drawn = scores.copy()
        drawn[inside] -= (SOUND_WEIGHT / (distances[spoken].mean() + 1e-6) * distances).repeat(STATES_PER_PHONE, axis=1)
        before, path = path, graph.align(drawn, column)
        if np.array_equal(before, path):
            break
    return path


def _times(model: Model, cut: MonoCut, path: np.ndarray) -> Times:
    bounds = phone_bounds(path)
    edges = [*(bounds[:-1] * FRAME_SECONDS).round(3).tolist(), cut.duration]
    names = np.take(model.lexicon.phones, path[bounds[:-1]] // STATES_PER_PHONE).tolist()
    phones = [Span(start, end, name) for (start, end), name in zip(pairwise(edges), names, strict=True)]
    spoken = [span for span in phones if span.label != SILENCE]
    return Times(cut.id, Span(spoken[0].start, spoken[-1].end, cut.supervisions[0].text), phones)
