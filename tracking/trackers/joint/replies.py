"""Which word a user with a given goal says to a prompt, as learnt from dialogues."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracking.dialogue import CONFIRM, HELLO, REQUEST, Act, Dialogue
from tracking.ontology import NO, YES, Domain

USUAL_TURNS = 20  # the weight of the usual shares against those counted
HABIT = 0.25  # the share of answers to a greeting that give the first slot, whichever it asked for


class Replies(NamedTuple):
    """The chances of three kinds of reply."""

    meant: float = 0.8  # the answer to the prompt
    other_slot: float = 0.12  # the goal's command for some other slot
    stray: float = 0.08  # any other word
    restating: float = 0  # of the answers to a confirmation, the share that give the slot's value in place of yes or no

    @classmethod
    def counted(cls, dialogues: Sequence[Dialogue]) -> Replies:
        counts = USUAL_TURNS * np.array(cls()[:3])
        for each in dialogues:
            domain = each.context.domain
            goal = domain.ontology.goals.index(each.goal)
            for turn, source in zip(each.turns, each.sources, strict=True):
                said = domain.index[source.word]
                counts[
                    0 if said == _meant(turn.system[0], domain)[goal] else 1 if said in domain.goal_words[goal] else 2
                ] += 1
        return cls(*(counts / counts.sum()).tolist())

    def chances(self, prompt: Act, domain: Domain) -> np.ndarray:
        """An array (goals, words)."""
        goals, meant = np.arange(len(domain.goal_words)), _meant(prompt, domain)
        chances = np.full((len(goals), len(domain.words)), self.stray / len(domain.words))
        others = domain.goal_words != meant[:, None]
        chances[goals[:, None], domain.goal_words] += (
            self.other_slot * others / others.sum(axis=1, keepdims=True).clip(1)
        )
        habit = HABIT * (prompt.name == HELLO)
        restating = self.restating * (prompt.name == CONFIRM)
        chances[goals, meant] += (1 - habit - restating) * self.meant
        chances[goals, domain.goal_words[:, 0]] += habit * self.meant
        chances[goals, _meant(Act(REQUEST, prompt.slot), domain)] += restating * self.meant
        return chances / chances.sum(axis=1, keepdims=True)


def _meant(prompt: Act, domain: Domain) -> np.ndarray:
    """For each goal, the place of the word that answers `prompt`. With no slot it asks for the first."""
    ontology = domain.ontology
    slot = ontology.slots.index(prompt.slot) if prompt.slot else 0
    if prompt.name != CONFIRM:
        return domain.goal_words[:, slot]
    return np.where(ontology.goal_places[:, slot] == ontology.pairs[prompt[1:]], domain.index[YES], domain.index[NO])
