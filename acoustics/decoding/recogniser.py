"""A recogniser: a lexicon, and the networks and calibration for each speaker."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from acoustics.audio.segment import LONGEST_SECONDS
from acoustics.decoding.ensemble import Ensemble
from acoustics.decoding.search import Decoding, WordSearch
from acoustics.hmm.graph import FLUENT, FOR_TIMES, WordGraph
from acoustics.lexicon import Lexicon
from acoustics.settings import RecogniserSettings
from acoustics.vocabulary import extended_lexicon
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
        if not self.lexicon.entries:
            raise InputError("This model recognises any words that have a pronunciation. Say which, with --words.")
        return WordSearch(self.lexicon, self.settings.network)

    @cached_property
    def aligner(self) -> WordGraph:
        return WordGraph.of(self.lexicon, costs=FOR_TIMES if self.settings.network.disfluent else FLUENT)

    @cached_property
    def _for_words(self) -> dict[tuple[str, ...], Any]:
        return {}

    def for_words(
        self, words: Iterable[str], source: str | Path | None = None, extra: str | Path | None = None
    ) -> Self:
        """A model that has no words of its own, such as `english`, with these. Any other model stays as it is.

        Pronunciations are those of `lexicon_for`, and words that have none are left out.
        """
        if self.lexicon.entries:
            return self
        return replace(self, lexicon=extended_lexicon(self.lexicon, words, source, extra))

    def ensemble(self, speaker: str | None) -> Ensemble:
        """A speaker's own networks and calibration, or the general ones for anyone else."""
        return self.speakers.get(find_name(speaker or "", self.speakers) or "", self.general)

    def only_for(self, speakers: Collection[str]) -> Self:
        """The same model without the names and networks of anyone else."""
        return replace(self, speakers={name: own for name, own in self.speakers.items() if find_name(name, speakers)})

    def hear(self, samples: np.ndarray, sample_rate: int, speaker: str | None = None) -> Decoding:
        """Scores and pooled posteriors of one recording: mono samples in [-1, 1] at any rate."""
        return self.hear_features(self.features_of(samples, sample_rate), speaker)

    def features_of(self, samples: np.ndarray, sample_rate: int) -> np.ndarray:
        if samples.ndim != 1 or not np.isfinite(samples).all() or len(samples) > LONGEST_SECONDS * sample_rate:
            raise InputError(f"A recording must be one channel of finite samples, of at most {LONGEST_SECONDS} s.")
        return self.settings.features.of_audio(samples, sample_rate)

    def hear_features(self, features: np.ndarray, speaker: str | None = None, *, pooled: bool = True) -> Decoding:
        ensemble = self.ensemble(speaker)
        search = self.search.with_pronunciations(ensemble.pronunciations)
        return search.decode(ensemble.final, features, ensemble.calibration.final(), pooled=pooled)

    def recognize(
        self, samples: np.ndarray, sample_rate: int, *, speaker: str | None = None, words: Sequence[str] | None = None
    ) -> Recognition:
        """Recognise one recording among `words`, or among all that the model knows."""
        model = self
        if words and not self.lexicon.entries:
            if tuple(words) not in self._for_words:
                self._for_words.clear()
                self._for_words[tuple(words)] = self.for_words(words)
            model = self._for_words[tuple(words)]
        columns = model.columns(words)
        return model.decide(model.hear(samples, sample_rate, speaker), columns)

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
            if name not in self.lexicon.index and not self.general.final[0].words:
                raise InputError(f"'{name}' has no pronunciation. Give it one in a file, with --extra-words.")
            if name not in self.lexicon.index:
                raise unknown_name("word", name, self.lexicon.words)
        return [self.lexicon.index[name] for name in names]
