"""What the network trains on: aligned takes, and new words spliced together from their phones."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from acoustics.frontend.speech import speech_region
from acoustics.frontend.store import Utterance
from acoustics.hmm.alignments import Alignments, path_of, phone_bounds
from acoustics.lexicon import STATES_PER_PHONE

NO_WORD = ""
UNKNOWN_STATE = -100  # of a frame that has no target
CANDIDATES = 8


class Example(NamedTuple):
    features: np.ndarray
    path: np.ndarray
    word: str
    speaker: str  # empty for an example that nobody spoke
    hindered: bool = False  # by disfluency, a room or talk that training added

    @classmethod
    def of(cls, utterance: Utterance, alignments: Alignments, bins: int) -> Example:
        region, first = speech_region(utterance.features(), bins)
        path = path_of(utterance, alignments)[first : first + len(region)]
        return cls(region, path, utterance.label.word, utterance.label.speaker)


class Splicer:
    """Speaks any phone sequence in a speaker's voice, from pieces of the words that were recorded.

    A network that only ever hears a phone inside the same few words learns the words. Spliced ones make it
    learn the phone, so that its posteriors hold for words it never heard.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        # A piece is the phone before it, the phone after it, its example, and its first and last frame.
        self._pieces: dict[tuple[str, int], list[tuple[int, int, Example, int, int]]] = defaultdict(list)
        self._voices: dict[int, list[str]] = defaultdict(list)
        self._spoken = []
        for example in examples:
            bounds = phone_bounds(example.path)
            phones = [0, *(example.path[bounds[:-1]] // STATES_PER_PHONE).tolist(), 0]
            self._spoken.append([phone for phone in phones if phone])
            for i, (first, last) in enumerate(zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)):
                self._pieces[example.speaker, phones[i + 1]].append((phones[i], phones[i + 2], example, first, last))
        for speaker, phone in self._pieces:
            self._voices[phone].append(speaker)

    def nonsense(self, rng: np.random.Generator) -> list[int]:
        """A few short runs of phones, each from another word."""
        phones: list[int] = []
        for word, place, length in rng.random((rng.integers(2, 5), 3)).tolist():
            spoken = self._spoken[int(word * len(self._spoken))]
            phones += spoken[int(place * len(spoken)) :][: 1 + int(3 * length)]
        return phones

    def speak(self, phones: Sequence[int], word: str, speaker: str, rng: np.random.Generator) -> Example | None:
        """None if a phone was never recorded. One that only this speaker lacks is borrowed from another."""
        if not phones or not all(phone in self._voices for phone in phones):
            return None
        wanted = [0, 0, *phones, 0, 0]
        features, paths = [], []
        for i, draws in enumerate(rng.random((len(phones) + 2, CANDIDATES)).tolist()):
            before, phone, after = wanted[i : i + 3]
            if voices := self._voices.get(phone):
                pieces = self._pieces[speaker if speaker in voices else voices[int(draws[0] * len(voices))], phone]
                candidates = [pieces[int(draw * len(pieces))] for draw in draws]
                *_, example, first, last = max(candidates, key=lambda c: (c[0] == before) + (c[1] == after))
                features.append(example.features[first:last])
                paths.append(example.path[first:last])
        return Example(np.vstack(features), np.concatenate(paths), word, "")
