"""What a simulated user chooses to say."""

from typing import NamedTuple

import numpy as np

from tracking.dialogue import CONFIRM, Act
from tracking.ontology import NO, YES, Domain


class Expertise(NamedTuple):
    wrong_command: float  # the chance of saying some other word of the domain
    other_slot: float  # the chance of giving the goal's value for a slot that was not asked about


# The paper has three levels and does not give their numbers.
LEVELS = (Expertise(0.02, 0.05), Expertise(0.06, 0.12), Expertise(0.12, 0.2))
# For testing whole systems: users who never slip, who often ignore the question, and who often say a wrong word.
OTHER_LEVELS = (Expertise(0, 0), Expertise(0.03, 0.3), Expertise(0.18, 0.08))


def reply(prompt: Act, goal: tuple[str, ...], domain: Domain, expertise: Expertise, rng: np.random.Generator) -> str:
    """The one word with which a user who wants `goal` answers."""
    slots = domain.ontology.slots
    commands = [domain.commands[place] for place in domain.ontology.places(goal)]
    asked = slots.index(prompt.slot) if prompt.slot else 0
    meant = (YES if prompt.value == goal[asked] else NO) if prompt.name == CONFIRM else commands[asked]
    slip = rng.random()
    if slip < expertise.wrong_command:
        choices = [word for word in domain.words if word != meant]
    elif slip < expertise.wrong_command + expertise.other_slot and len(slots) > 1:
        choices = commands[:asked] + commands[asked + 1 :]
    else:
        return meant
    return choices[rng.integers(len(choices))]
