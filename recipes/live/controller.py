"""The live loop: a recording in, and the next question or a command out."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from phonetrack.errors import InputError, some_of, unknown_name
from phonetrack.names import find_name
from recipes.live.system import System
from tracking.beliefs import Belief, over_goals
from tracking.dialogue import CONFIRM, Act, Turn, n_best
from tracking.manager import DialogueManager
from tracking.ontology import NO, YES
from tracking.policies import PATIENCE
from tracking.policies.catalogue import new_policy
from tracking.profile import context_of, speaker_profile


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

    def __init__(
        self, folder: str | Path, speaker: str | None = None, *, patience: float = PATIENCE, policy: str = "informed"
    ):
        self._system = system = System.load(Path(folder))
        names = system.cache.speakers
        if speaker is None and len(names) > 1:
            raise InputError(f"{folder} knows {some_of(names)}. Say who is speaking with --speaker.")
        if not (name := names[0] if speaker is None else find_name(speaker, names)):
            raise unknown_name("speaker", str(speaker), names)
        self.speaker, self.domain = name, system.domain
        self._context = context_of(system.domain, speaker_profile(system.cache, system.domain, name))
        self._policy, self._rng = new_policy(policy, system.tracker, patience), np.random.default_rng(0)
        self._columns = system.model.columns(self.domain.words)
        self.reset()

    def reset(self) -> None:
        """Forget the dialogue so far."""
        self._update = self._system.tracker.start(self._context)
        self._manager = DialogueManager(self._context, self._policy, self._rng)

    @property
    def prompt(self) -> Act:
        return self._manager.prompt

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
        """Take one answer: mono samples in [-1, 1]. One that the recogniser rejects changes no belief."""
        model, ontology = self._system.model, self.domain.ontology
        decoding = model.hear(samples, sample_rate, self.speaker)
        if model.decide(decoding, self._columns).rejected:
            decision = self._manager.reject()
            reply = Reply(None, gave_up=decision.gave_up)
        else:
            heard = n_best(self.domain.words, decoding.scores[self._columns])
            belief = self._update(Turn.of_word(self.domain, self.prompt, heard, decoding.posteriors))
            decision = self._manager.accept(belief)
            command = dict(zip(ontology.slots, decision.goal, strict=True)) if decision.goal else None
            confidence = float(over_goals([belief], ontology).max())
            reply = Reply(next(iter(heard)), belief, command, confidence, self._manager.turns, decision.gave_up)
        if decision.ends:
            self.reset()
        return reply
