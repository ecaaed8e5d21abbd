"""When each word and phone of a recording was spoken, as CTM and Praat TextGrid."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
from lhotse import MonoCut
from scipy.spatial.distance import cdist

from acoustics.frontend.extract import AS_SPOKEN, cut_features
from acoustics.frontend.frames import FRAME_SECONDS
from acoustics.frontend.speech import speech_region
from acoustics.hmm.alignments import phone_bounds
from acoustics.lexicon import STATES_PER_PHONE
from acoustics.pronunciations import SILENCE
from acoustics.recognition.hearing import whole_frames
from acoustics.recognition.model import Model
from phonetrack.errors import InputError
from phonetrack.storage import new_folder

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


def word_path(model: Model, features: np.ndarray, word: str, speaker: str | None = None) -> np.ndarray:
    """The state of each 10 ms frame of a recording of `word`, from the features that `model.settings.features` gives.

    A network that sees far ahead is free to place a phone some frames early or late. So the path is found again
    with each frame also drawn toward the phone whose mean spectrum, in this very recording, it is nearest to.
    """
    scores = whole_frames(model.ensemble(speaker).final, features).scores
    graph, (column,), bins = model.listener.graph, model.columns([word]), model.settings.features.bins
    if not len(path := graph.align(scores, column)):
        raise InputError(f"The recording is too short for '{word}'.")
    region, first = speech_region(features, bins)
    sound, inside = region[:, : bins or None], slice(first, first + len(region))
    for _ in range(REFINEMENTS):
        phones = path[inside] // STATES_PER_PHONE
        means = [
            sound[phones == p].mean(axis=0) if p in phones else sound.mean(axis=0)
            for p in range(len(model.lexicon.phones))
        ]
        distances = cdist(sound, means, "sqeuclidean")
        distances /= distances[np.arange(len(sound)), phones].mean() + 1e-6
        drawn = scores.copy()
        drawn[inside] -= SOUND_WEIGHT * distances.repeat(STATES_PER_PHONE, axis=1)
        path = graph.align(drawn, column)
    return path


def cut_times(model: Model, cut: MonoCut) -> Times:
    said = cut.supervisions[0]
    (features,) = cut_features(cut, model.settings.features, AS_SPOKEN)
    path = word_path(model, features.astype(np.float32), said.text, said.speaker)
    bounds = phone_bounds(path)
    edges = [*(bounds[:-1] * FRAME_SECONDS).round(3).tolist(), cut.duration]
    names = np.take(model.lexicon.phones, path[bounds[:-1]] // STATES_PER_PHONE).tolist()
    phones = [Span(start, end, name) for (start, end), name in zip(pairwise(edges), names, strict=True)]
    spoken = [span for span in phones if span.label != SILENCE]
    return Times(cut.id, Span(spoken[0].start, spoken[-1].end, said.text), phones)


def write_times(folder: Path, recordings: Iterable[Times]) -> None:
    """Fill a new folder with `phones.ctm`, `words.ctm` and `textgrids/<id>.TextGrid`."""
    with (
        new_folder(folder) as draft,
        (draft / "phones.ctm").open("w", encoding="utf-8") as phones,
        (draft / "words.ctm").open("w", encoding="utf-8") as words,
    ):
        for times in recordings:
            phones.writelines(_ctm_line(times.id, span) for span in times.phones)
            words.write(_ctm_line(times.id, times.word))
            parts = [re.sub(r'^\.|[\\:*?"<>|%]', _escaped, part) for part in times.id.split("/") if part]
            path = draft.joinpath("textgrids", *parts[:-1], f"{parts[-1]}.TextGrid")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(_textgrid(times), encoding="utf-8")


def _escaped(match: re.Match[str]) -> str:
    return "%2E" if match[0] == "." else quote(match[0])


def _ctm_line(identifier: str, span: Span) -> str:
    name = re.sub(r"[\s%]", _escaped, identifier)
    return f"{name} 1 {span.start:.3f} {span.end - span.start:.3f} {span.label.replace(' ', '_')}\n"


def _textgrid(times: Times) -> str:
    word, end = times.word, times.phones[-1].end
    words = [span for span in (Span(0, word.start, ""), word, Span(word.end, end, "")) if span.end > span.start]
    head = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = {end}\ntiers? <exists>\n'
    return f"{head}size = 2\nitem []:\n{_tier(1, 'words', words)}{_tier(2, 'phones', times.phones)}"


def _tier(number: int, name: str, spans: Sequence[Span]) -> str:
    lines = ['class = "IntervalTier"', f'name = "{name}"', "xmin = 0", f"xmax = {spans[-1].end}"]
    lines.append(f"intervals: size = {len(spans)}")
    for count, (start, end, label) in enumerate(spans, 1):
        text = label.replace('"', '""')
        lines += [f"intervals [{count}]:", f"    xmin = {start}", f"    xmax = {end}", f'    text = "{text}"']
    return f"    item [{number}]:\n" + "".join(f"        {line}\n" for line in lines)
