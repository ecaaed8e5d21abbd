"""What every policy offers."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np

from tracking.beliefs import Belief
from tracking.dialogue import Act, Context

MOST_TURNS = 20
EXECUTE, GIVE_UP = Act("execute"), Act("give up")  # either ends a dialogue; the first carries out the likeliest goal

# Takes the belief after each turn, and gives the next prompt. After `MOST_TURNS` it must end the dialogue.
Decider = Callable[[Belief], Act]


@runtime_checkable
class Policy(Protocol):
    def greeting(self, context: Context) -> Act:
        """The first prompt, which asks for the slot that it names or else for the first."""

    def start(self, context: Context, rng: np.random.Generator) -> Decider:
        """Lead one dialogue from there."""
