"""Whether a sound was meant for the system: a log-likelihood ratio of "anything else" to "one of its words".

Each clue is measured against the speaker's own held-out takes, so that one set of weights serves clear and unclear
speakers, and no recordings of other sounds are needed. tests/benchmarks/listening.py fits the weights.
"""

from typing import NamedTuple

import numpy as np

from phonetrack.numerics import entropy_terms
from tracking.dialogue import Context, Example
from tracking.trackers.joint.word_evidence import Recordings, SpeakerExamples


class Clues(NamedTuple):
    """Each is 0 for a usual take of the speaker's."""

    gap: float  # how much better than any of the words a free sequence of phones fits
    rejected: float  # 1 if the recogniser's own threshold turns it down
    doubt: float  # the entropy of the words' confidences
    longer: float  # than the speaker's takes of the likeliest word
    shorter: float
    unlike: float  # the distance of its phones from those takes
    voice: float  # its distance from the speaker's voice, if that is known


WEIGHTS = Clues(gap=1.64, rejected=1.03, doubt=0.51, longer=1.49, shorter=1.2, unlike=0.48, voice=1.2)
BIAS, FITTED_WORDS = -1.82, 15
SUREST = 4.0  # no one sound makes "meant for me" likelier than this, in nats
REJECTED = 4.0  # a sound with a greater ratio changes no belief
USUAL_GAP, USUAL_DISTANCE = 1.0, 0.3  # for a speaker with no examples


class Addressee:
    def __init__(self, context: Context) -> None:
        self._domain, self._speaker = context.domain, SpeakerExamples(context)
        self._examples = [each for own in context.examples.values() for each in own]
        self._lengths = np.log([_speech_steps(each) for each in self._examples])
        self._gap = float(np.median([max(each.gap, 0) for each in self._examples] or [USUAL_GAP]))
        # Among fewer words than the weights were fitted on, another sound has less chance of passing for one.
        # That holds only as far as this speaker's words are told apart at all.
        words = len(context.domain.words)
        told_apart = 1 - np.mean([_doubt(each) for each in self._examples] or [0]) / np.log(words)
        self._bias = BIAS + told_apart * min(np.log(words / FITTED_WORDS), 0)
        # How far a take usually is from the other takes of its word.
        distances = [self._distance(each, word) for each, word in zip(self._examples, self._speaker.words, strict=True)]
        self._usual_distance = float(np.median([each for each in distances if each] or [USUAL_DISTANCE]))

    def other(self, sound: Example, voice: float = 0) -> float:
        """The log-likelihood ratio. `voice` is the clue of that name."""
        return max(float(self._bias + np.dot(WEIGHTS, self.clues(sound, voice))), -SUREST)

    def clues(self, sound: Example, voice: float = 0) -> Clues:
        word = self._domain.index[next(iter(sound.heard))]
        own = self._takes_of(word, sound)
        length, distance = np.log(_speech_steps(sound)), self._distance(sound, word)
        # A word's takes are few, so the speaker's usual length counts as one more.
        length -= np.mean([*self._lengths[own], self._lengths.mean()]) if self._examples else length
        return Clues(
            gap=np.log((max(sound.gap, 0) + 1) / (self._gap + 1)),
            rejected=float(sound.rejected),
            doubt=_doubt(sound),
            longer=max(length, 0),
            shorter=max(-length, 0),
            unlike=np.log((distance + 0.05) / (self._usual_distance + 0.05)) if distance else 0,
            voice=voice,
        )

    def _takes_of(self, word: int, sound: Example) -> np.ndarray:
        """Which examples are of `word`, and are not `sound` itself."""
        return (self._speaker.words == word) & np.array([each.row != sound.row for each in self._examples], bool)

    def _distance(self, sound: Example, word: int) -> float:
        """From the nearest take of `word`, or 0 if it has none."""
        if not (own := self._takes_of(word, sound)).any():
            return 0
        return float(self._speaker.sounds.distances(Recordings.of([sound], self._domain))[own].min())


def _doubt(sound: Example) -> float:
    return float(entropy_terms(np.array(list(sound.heard.values()))).sum())


def _speech_steps(sound: Example) -> float:
    return float((1 - sound.posteriors[:, 0]).sum()) + 1
