"""What a user can want, and the words that say it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from acoustics.lexicon import Lexicon
from phonetrack.errors import InputError

YES, NO = "yes", "no"
DONT_CARE = "dontcare"  # a value like any other
NO_WORDS = Lexicon.of({})


class TooFewWords(InputError):
    """The corpus cannot fill two domains."""


@dataclass(frozen=True)
class Ontology:
    """Either the valid `goals`, or for real calls no goals: there any values go together, and a slot may have none."""

    slots: tuple[str, ...]
    goals: tuple[tuple[str, ...], ...] = ()  # each valid combination of one value a slot
    listed: tuple[tuple[str, ...], ...] = ()  # each slot's values as far as known, if not just those of the goals

    @cached_property
    def values(self) -> dict[str, list[str]]:
        columns = self.listed or list(zip(*self.goals, strict=True)) or [()] * len(self.slots)
        return {slot: list(dict.fromkeys(column)) for slot, column in zip(self.slots, columns, strict=True)}

    @cached_property
    def pairs(self) -> dict[tuple[str, str], int]:
        """The place of each slot and value in a belief."""
        pairs = [(slot, value) for slot, values in self.values.items() for value in values]
        return {pair: place for place, pair in enumerate(pairs)}

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The part of a belief that is each slot's."""
        return {s: slice(self.pairs[s, v[0]], self.pairs[s, v[-1]] + 1) for s, v in self.values.items()}

    @cached_property
    def goal_places(self) -> np.ndarray:
        """The places (goals, slots) of each goal's values."""
        return np.array([self.places(goal) for goal in self.goals])

    def marginals(self, goals: np.ndarray) -> np.ndarray:
        """From a probability for each goal to one for each of `pairs`."""
        return np.bincount(self.goal_places.ravel(), goals.repeat(len(self.slots)), len(self.pairs))

    def places(self, goal: Sequence[str]) -> list[int]:
        return [self.pairs[pair] for pair in zip(self.slots, goal, strict=True)]


class Safeguards(NamedTuple):
    wake: str = ""  # if there is such a word, a command must begin with it
    cancel: str = ""  # a word that drops the dialogue
    guarded: tuple[tuple[str, ...], ...] = ()  # goals that always need confirming

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.wake, self.cancel)))


@dataclass(frozen=True)
class Domain:
    """An ontology with a spoken command for each value, in the order of `ontology.pairs`. Real calls have none."""

    ontology: Ontology
    commands: tuple[str, ...] = ()
    lexicon: Lexicon = NO_WORDS

    @cached_property
    def words(self) -> tuple[str, ...]:
        """All that the recogniser listens for."""
        return tuple(dict.fromkeys([*self.commands, YES, NO]))

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}

    @cached_property
    def goal_words(self) -> np.ndarray:
        """The places in `words` (goals, slots) of each goal's commands."""
        return np.array([self.index[word] for word in self.commands])[self.ontology.goal_places]

    @cached_property
    def pairs_of(self) -> dict[str, list[tuple[str, str]]]:
        """The slots and values that each command stands for."""
        found = defaultdict(list)
        for word, pair in zip(self.commands, self.ontology.pairs, strict=False):
            found[word].append(pair)
        return dict(found)


def draw_domains(
    ontologies: Sequence[Ontology], words: Sequence[str], lexicon: Lexicon, rng: np.random.Generator
) -> tuple[Domain, Domain]:
    """Two domains with no command or homophone in common, on the first ontology that `words` can fill."""
    if not {YES, NO} <= set(words):
        raise TooFewWords(f"Dialogues need training and test takes of '{YES}' and '{NO}' from each user.")
    drawn = lexicon.without_homophones([YES, NO, *rng.permutation(sorted(words)).tolist()])[2:]
    for ontology in ontologies:
        size = len(ontology.pairs)
        if 2 * size <= len(drawn):
            first, second = tuple(drawn[:size]), tuple(drawn[size : 2 * size])
            return Domain(ontology, first, lexicon), Domain(ontology, second, lexicon)
    raise TooFewWords(
        f"Dialogues need {2 * size} words besides '{YES}' and '{NO}', none a homophone of another, with training "
        f"and test takes from each user; there are {len(drawn)}. Record more, or give a smaller simulate.ontology."
    )
