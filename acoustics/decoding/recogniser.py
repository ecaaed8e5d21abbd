"""A recogniser: a lexicon, and the networks and calibration for each speaker."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from acoustics.audio.segment import LONGEST_SECONDS
from acoustics.decoding.ensemble import Ensemble
from acoustics.decoding.search import Decoding, WordSearch
from acoustics.lexicon import Lexicon
from acoustics.settings import RecogniserSettings
from phonetrack.errors import InputError, unknown_name
from phonetrack.names import find_name
from phonetrack.numerics import softmax


class Recognition(NamedTuple):
    nbest: list[tuple[str, float]]  # every word asked about and its confidence, best first
    rejected: bool  # silence, noise, or speech that is none of the words


@dataclass(frozen=True)
class Recogniser:
    lexicon: Lexicon
    settings: RecogniserSettings
    general: Ensemble
    speakers: Mapping[str, Ensemble] = field(default_factory=dict)

    @cached_property
    def search(self) -> WordSearch:
        return WordSearch(self.lexicon)

    def ensemble(self, speaker: str | None) -> Ensemble:
        """A speaker's own networks and calibration, or the general ones for anyone else."""
        return self.speakers.get(find_name(speaker or "", self.speakers) or "", self.general)

    def only_for(self, speakers: Collection[str]) -> Self:
        """The same model without the names and networks of anyone else."""
        return replace(self, speakers={name: own for name, own in self.speakers.items() if find_name(name, speakers)})

    def hear(self, samples: np.ndarray, sample_rate: int, speaker: str | None = None) -> Decoding:
        """Scores and pooled posteriors of one recording: mono samples in [-1, 1] at any rate."""
        if samples.ndim != 1 or not np.isfinite(samples).all() or len(samples) > LONGEST_SECONDS * sample_rate:
            raise InputError(f"A recording must be one channel of finite samples, of at most {LONGEST_SECONDS} s.")
        return self.hear_features(self.settings.features.of_audio(samples, sample_rate), speaker)

    def hear_features(self, features: np.ndarray, speaker: str | None = None, *, pooled: bool = True) -> Decoding:
        ensemble = self.ensemble(speaker)
        return self.search.decode(ensemble.final, features, ensemble.calibration.final(), pooled=pooled)

    def recognize(
        self, samples: np.ndarray, sample_rate: int, *, speaker: str | None = None, words: Sequence[str] | None = None
    ) -> Recognition:
        """Recognise one recording among `words`, or among all that the model knows."""
        return self.decide(self.hear(samples, sample_rate, speaker), self.columns(words))

    def decide(self, decoding: Decoding, columns: Sequence[int]) -> Recognition:
        scores = decoding.scores[columns].astype(float)
        if not np.isfinite(scores).all():
            raise InputError("The model gives scores that are not numbers, so its weights are damaged.")
        confidence, names = softmax(scores).tolist(), self.lexicon.words
        nbest = [(names[columns[i]], confidence[i]) for i in np.argsort(-scores, kind="stable").tolist()]
        return Recognition(nbest, bool(scores.max() <= decoding.least_score))

    def columns(self, words: Sequence[str] | None) -> list[int]:
        """Where the scores of `words` lie."""
        names = list(dict.fromkeys(map(self.lexicon.spelling, words))) if words else self.lexicon.words
        for name in names:
            if name not in self.lexicon.index:
                raise unknown_name("word", name, self.lexicon.words)
        return [self.lexicon.index[name] for name in names]
