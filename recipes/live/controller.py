"""The live loop: a recording in, and the next question or a command out."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from acoustics.corpora.listing import TRAIN
from phonetrack.errors import InputError, some_of, unknown_name
from phonetrack.names import find_name
from recipes.live.system import System
from tracking.beliefs import Belief, over_goals
from tracking.dialogue import CONFIRM, Turn, n_best
from tracking.ontology import NO, YES
from tracking.policies import PATIENCE
from tracking.policies.informed import InformedPolicy
from tracking.policies.interface import EXECUTE, GIVE_UP
from tracking.simulation.voice import Voice

MOST_REJECTIONS = 3  # in a row, after which an unfinished dialogue is dropped


class Reply(NamedTuple):
    heard: str | None  # the likeliest word, or None if the recording was rejected
    belief: Belief | None = None
    command: dict[str, str] | None = None  # to carry out now: a value for each slot
    confidence: float = 0  # in the likeliest goal
    turns: int = 0
    gave_up: bool = False


class Controller:
    """Ask `question`, pass the answer to `hear`, and carry out the reply's `command` whenever it has one.

    `patience` is how many turns are worth spending to avoid one wrong action.
    """

    def __init__(self, folder: str | Path, speaker: str | None = None, *, patience: float = PATIENCE):
        self._system = system = System.load(Path(folder))
        names = system.cache.speakers
        if speaker is None and len(names) > 1:
            raise InputError(f"{folder} knows {some_of(names)}. Say who is speaking with --speaker.")
        if not (name := names[0] if speaker is None else find_name(speaker, names)):
            raise unknown_name("speaker", str(speaker), names)
        self.speaker, self.domain = name, system.domain
        self._context = Voice(system.cache, system.domain, self.speaker, TRAIN).context
        self._policy, self._columns = (
            InformedPolicy(patience, system.tracker.replies),
            system.model.columns(self.domain.words),
        )
        self.reset()
        self._update(Turn.of_word(self.domain, self.prompt, {YES: 1}))  # compiled code loads now, not in the first turn
        self.hear(np.zeros(16000, np.float32), 16000)
        self.reset()

    def reset(self) -> None:
        """Forget the dialogue so far."""
        self._update, self._decide = self._system.tracker.start(self._context), self._policy.start(self._context)
        self.prompt, self._turns, self._rejections = self._policy.greeting(self._context), 0, 0

    @property
    def question(self) -> str:
        """`prompt` in words."""
        name, slot, value = self.prompt
        if name == CONFIRM:
            return f"Is the {slot} {value}? Say {YES} or {NO}."
        ontology = self.domain.ontology
        pairs = zip(ontology.values[slot], self.domain.commands[ontology.spans[slot]], strict=True)
        return f"Which {slot}? Say {some_of((w if w == v else f'{w} (for {v})' for v, w in pairs), 20)}."

    def hear(self, samples: np.ndarray, sample_rate: int) -> Reply:
        """Take one answer: mono samples in [-1, 1]. Silence, noise and other speech change no belief."""
        model, ontology = self._system.model, self.domain.ontology
        decoding = model.hear(samples, sample_rate, self.speaker)
        if model.decide(decoding, self._columns).rejected:
            self._rejections += 1
            if gave_up := self._turns > 0 and self._rejections >= MOST_REJECTIONS:
                self.reset()
            return Reply(None, gave_up=gave_up)
        heard = n_best(self.domain.words, decoding.scores[self._columns])
        belief = self._update(Turn.of_word(self.domain, self.prompt, heard, decoding.posteriors))
        self.prompt, self._turns, self._rejections = self._decide(belief), self._turns + 1, 0
        (goals,) = over_goals([belief], ontology)
        command = (
            dict(zip(ontology.slots, ontology.goals[goals.argmax()], strict=True)) if self.prompt == EXECUTE else None
        )
        reply = Reply(next(iter(heard)), belief, command, float(goals.max()), self._turns, self.prompt == GIVE_UP)
        if self.prompt in (EXECUTE, GIVE_UP):
            self.reset()
        return reply
