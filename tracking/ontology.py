"""What a user can want, and the words that say it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from acoustics.lexicon import Lexicon
from phonetrack.errors import InputError, unknown_name
from phonetrack.text import plain_word, read_toml

YES, NO = "yes", "no"
MOST_GOALS = 100_000


class TooFewWords(InputError):
    """The corpus cannot fill two domains."""


@dataclass(frozen=True)
class Ontology:
    slots: tuple[str, ...]
    goals: tuple[tuple[str, ...], ...]  # each valid combination of one value a slot

    @classmethod
    def read(cls, path: Path) -> "Ontology":
        """Read `slots`, a list of names, and `goals`, tables nested a level a slot down to a list of values."""
        content = read_toml(path)
        for key in content.keys() - {"slots", "goals"}:
            raise InputError(f"{path}: {unknown_name('key', key, ['slots', 'goals'])}")
        slots = content.get("slots")
        if not isinstance(slots, list) or not slots or len(set(map(str, slots))) < len(slots):
            raise InputError(f'{path} needs a list of different slot names: slots = ["device", "action"]')
        goals = tuple(dict.fromkeys(_paths(content.get("goals", {}))))
        for goal in goals:
            if len(goal) != len(slots):
                raise InputError(f"{path}: the goal '{' '.join(goal)}' needs one value for each of {slots}.")
        if not 2 <= len(goals) <= MOST_GOALS:
            raise InputError(f"{path} has {len(goals)} goals. It needs between 2 and {MOST_GOALS}.")
        return cls(tuple(map(str, slots)), goals)

    @cached_property
    def values(self) -> dict[str, list[str]]:
        return {slot: list(dict.fromkeys(goal[i] for goal in self.goals)) for i, slot in enumerate(self.slots)}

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

    def places(self, goal: Sequence[str]) -> list[int]:
        return [self.pairs[pair] for pair in zip(self.slots, goal, strict=True)]

    def joint(self, beliefs: np.ndarray) -> np.ndarray:
        """From beliefs (..., values) to (..., goals): equation 2 of Casanueva et al.

        Mass that a slot gives to none of its values is shared among them, so that an unheard slot rules
        out no goal.
        """
        filled = beliefs.astype(float)
        for span in self.spans.values():
            left = 1 - filled[..., span].sum(axis=-1, keepdims=True)
            filled[..., span] += np.maximum(left, 1e-9) / (span.stop - span.start)
        product = filled[..., self.goal_places].prod(axis=-1)
        return product / product.sum(axis=-1, keepdims=True)


def _paths(tree: Any) -> Iterator[tuple[str, ...]]:
    if isinstance(tree, Mapping):
        yield from ((plain_word(key), *rest) for key, branch in tree.items() for rest in _paths(branch))
    elif isinstance(tree, list):
        yield from (path for branch in tree for path in _paths(branch))
    else:
        yield (plain_word(str(tree)),)


def bundled_ontologies() -> list[Ontology]:
    """The ontologies that ship with phonetrack, the largest first."""
    folder = Path(str(files("phonetrack_data") / "ontologies"))
    return sorted(map(Ontology.read, folder.glob("*.toml")), key=lambda ontology: -len(ontology.pairs))


@dataclass(frozen=True)
class Domain:
    """An ontology with a spoken command for each value, in the order of `ontology.pairs`."""

    ontology: Ontology
    commands: tuple[str, ...]
    lexicon: Lexicon

    @cached_property
    def words(self) -> tuple[str, ...]:
        """All that the recogniser listens for."""
        return (*self.commands, YES, NO)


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
