"""Learning from use: which words of a dialogue are sure enough to become takes."""

import numpy as np

from recipes.live.controller import Reply
from tracking.dialogue import CONFIRM, Turn
from tracking.ontology import YES, Domain
from tracking.trackers.joint.tracker import DELIBERATE

SURE = 0.9  # the posterior that a label needs
MOST_OTHER = 2.0  # a sound with a greater `Turn.other` may have been meant for nobody
LEAST_CONFIDENCE = 1e-5


class Learner:
    def __init__(self, domain: Domain) -> None:
        self._domain, self._turns = domain, list[tuple[Turn, np.ndarray]]()

    def takes_after(self, reply: Reply, samples: np.ndarray) -> list[tuple[str, np.ndarray]]:
        """Give it every reply. After a confirmed command, it returns that dialogue's words and their samples."""
        if not reply.turn:
            return []
        turns = self._turns = [*self._turns[: reply.turns - 1], (reply.turn, samples)]
        if not reply.command:
            return []
        goal = self._domain.ontology.goals.index(tuple(reply.command.values()))
        labels = [self._label(turn, goal) for turn, _ in turns]
        if not any(
            word == YES and turn.system[0].name == CONFIRM for word, (turn, _) in zip(labels, turns, strict=True)
        ):
            return []
        return [(word, samples) for word, (_, samples) in zip(labels, turns, strict=True) if word]

    def _label(self, turn: Turn, goal: int) -> str:
        """The word that a turn must have been, now that the goal is known, or nothing.

        A word that was nearly recognised gets its label, and teaches most. One that was clearly another word gets none,
        since the user may have slipped or changed their mind.
        """
        chances = DELIBERATE.chances(turn.system[0], self._domain)[goal]
        odds = chances * [turn.heard.get(word, 0) + LEAST_CONFIDENCE for word in self._domain.words]
        expected = chances[best := int(odds.argmax())] > 2 * chances.min()
        sure = expected and odds[best] > SURE * odds.sum() and (turn.other or 0) < MOST_OTHER
        return self._domain.words[best] if sure else ""
