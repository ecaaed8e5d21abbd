"""The live loop: a recording in, and the next question or a command out."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from acoustics.decoding.search import Decoding
from acoustics.frontend.speech import is_steady, speech_region
from phonetrack.errors import InputError, some_of, unknown_name
from phonetrack.names import find_name
from recipes.live.system import System
from tracking.addressee import REJECTED, Addressee
from tracking.beliefs import Belief, over_goals
from tracking.dialogue import CONFIRM, Act, Example, Turn
from tracking.manager import LONGEST_WAIT, DialogueManager
from tracking.ontology import NO, YES
from tracking.policies import PATIENCE
from tracking.policies.catalogue import new_policy
from tracking.profile import context_of, speaker_profile


class Reply(NamedTuple):
    heard: str | None  # the likeliest word, or None if the recording was rejected
    belief: Belief | None = None
    command: dict[str, str] | None = None  # to carry out now: a value for each slot
    confidence: float = 0  # that the likeliest goal is wanted
    turns: int = 0
    gave_up: bool = False
    cancelled: bool = False  # by the cancel word
    turn: Turn | None = None  # all that the tracker was told

    def message(self, speaker: str) -> dict[str, object]:
        """A command as `talk` prints it, and as it is published."""
        return {
            "command": self.command,
            "confidence": round(self.confidence, 4),
            "turns": self.turns,
            "speaker": speaker,
        }


class Controller:
    """Ask `question`, pass the answer to `hear`, and carry out the reply's `command` whenever it has one.

    `patience` is how many turns are worth spending to avoid one wrong action. Time is that of the audio.
    """

    def __init__(
        self, folder: str | Path, speaker: str | None = None, *, patience: float = PATIENCE, policy: str = "informed"
    ):
        self._system = system = System.load(Path(folder))
        names = system.cache.speakers
        if speaker is None and len(names) > 1:
            raise InputError(f"{folder} knows {some_of(names)}. Say who is speaking with --speaker.")
        if not (name := names[0] if speaker is None else find_name(speaker, names)):
            raise unknown_name("speaker", str(speaker), names)
        self.speaker, self.domain, self.safeguards = name, system.domain, system.safeguards
        self._context = context_of(system.domain, speaker_profile(system.cache, system.domain, name))
        self._tracker, self._addressee = system.tracker.for_control(), Addressee(self._context)
        self._policy, self._rng = new_policy(policy, self._tracker, patience), np.random.default_rng(0)
        self._words = (*self.domain.words, *self.safeguards.words)
        self._columns = system.model.columns(self._words)
        self.reset()

    def reset(self) -> None:
        """Forget the dialogue so far."""
        self._update = self._tracker.start(self._context)
        self._manager = DialogueManager(self._context, self._policy, self._rng, frozenset(self.safeguards.guarded))
        self._awake_for = 0.0  # seconds

    @property
    def asleep(self) -> bool:
        """Whether it is waiting for the wake word."""
        return bool(self.safeguards.wake) and self._awake_for <= 0 and not self._manager.turns

    @property
    def turns(self) -> int:
        """In the dialogue so far."""
        return self._manager.turns

    @property
    def prompt(self) -> Act:
        return self._manager.prompt

    @property
    def choices(self) -> dict[str, str]:
        """The words that answer `question`, and what each stands for."""
        name, slot, _ = self.prompt
        if self.asleep or name == CONFIRM:
            return {word: word for word in ([self.safeguards.wake] if self.asleep else [YES, NO])}
        ontology = self.domain.ontology
        slot = slot or ontology.slots[0]
        return dict(zip(self.domain.commands[ontology.spans[slot]], ontology.values[slot], strict=True))

    @property
    def question(self) -> str:
        """`prompt` in words."""
        name, slot, value = self.prompt
        if self.asleep:
            return f"Say {self.safeguards.wake} to begin."
        if name == CONFIRM:
            return f"Is the {slot} {value}? Say {YES} or {NO}."
        words = (word if word == meant else f"{word} (for {meant})" for word, meant in self.choices.items())
        return f"Which {slot or self.domain.ontology.slots[0]}? Say {some_of(words, 20)}."

    def wait(self, seconds: float) -> bool:
        """Let time pass, and return whether that ended a dialogue."""
        if not 0 <= seconds < np.inf:
            raise InputError(f"A gap must be a number of seconds, and cannot be {seconds}.")
        self._awake_for -= seconds
        if ended := self._manager.wait(seconds).gave_up:
            self.reset()
        return ended

    def hear(self, samples: np.ndarray, sample_rate: int, gap: float = 0) -> Reply:
        """Take one sound: mono samples in [-1, 1], which began `gap` seconds after the last one ended."""
        model = self._system.model
        features = model.features_of(samples, sample_rate)
        self.wait(gap)
        self.wait(len(samples) / sample_rate)
        decoding = model.hear_features(features, self.speaker)
        word = self._words[decoding.scores[self._columns].argmax()]
        sound, other = self._weighed(decoding, features)
        if word in self.safeguards.words and other < np.inf:
            return self._safeguard(word, decoding)
        if self.asleep:
            return Reply(None)
        if turn := self._manager.turn(sound, other):
            belief, ontology = self._update(turn), self.domain.ontology
            decision = self._manager.accept(belief)
            command = dict(zip(ontology.slots, decision.goal, strict=True)) if decision.goal else None
            confidence = float(over_goals([belief], ontology).max()) * (1 - belief.unaddressed)
            reply = Reply(word, belief, command, confidence, self._manager.turns, decision.gave_up, turn=turn)
        else:
            decision = self._manager.reject()
            reply = Reply(word if other <= REJECTED else None, gave_up=decision.gave_up)
        if decision.ends:
            self.reset()
        return reply

    def _weighed(self, decoding: Decoding, features: np.ndarray) -> tuple[Example, float]:
        """The sound among the domain's words, and the log-likelihood ratio that it was not meant for us."""
        scores, bins = decoding.scores[self._columns], self._system.model.settings.features.bins
        own = scores[: len(self.domain.words)]
        sound = Example.of(-1, self.domain.words, own, decoding.background, decoding.least_score, decoding.posteriors)
        if not np.isfinite(scores).all():
            raise InputError("The model gives scores that are not numbers, so its weights are damaged.")
        if scores.max() <= decoding.silence or is_steady(speech_region(features[:, :bins], bins)[0]):
            return sound, np.inf
        voice = self._system.voices.get(self.speaker)
        return sound, self._addressee.other(sound, voice.distance(features[:, :bins]) if voice else 0)

    def _safeguard(self, word: str, decoding: Decoding) -> Reply:
        if decoding.scores[self._columns].max() <= decoding.least_score:
            return Reply(None)
        self.reset()
        self._awake_for = LONGEST_WAIT * (word == self.safeguards.wake)
        return Reply(word, cancelled=word == self.safeguards.cancel)
