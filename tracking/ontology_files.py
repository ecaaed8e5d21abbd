"""Ontologies as users write them. docs/formats.md describes the file."""

from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from phonetrack.errors import InputError, unknown_name
from phonetrack.names import find_name, name_key, plain_word, spellings
from phonetrack.text import read_toml
from tracking.ontology import NO, YES, Ontology, Safeguards

KEYS = ("slots", "goals", "commands", "wake", "cancel", "confirm")
MOST_GOALS, MOST_VALUES = 10_000, 500


class OntologyFile(NamedTuple):
    ontology: Ontology
    commands: tuple[str, ...]  # for each of `ontology.pairs`: its entry under [commands], or else its own name
    safeguards: Safeguards = Safeguards()

    @property
    def words(self) -> tuple[str, ...]:
        return (*self.commands, *self.safeguards.words)


def read_ontology(path: Path) -> OntologyFile:
    """Read `slots`, a list of names, and `goals`, tables nested a level a slot down to a list of values."""
    content = read_toml(path)
    for key in content.keys() - set(KEYS):
        raise InputError(f"{path}: {unknown_name('key', key, KEYS)}")
    slots = content.get("slots")
    if not isinstance(slots, list) or not slots or len({name_key(str(slot)) for slot in slots} - {""}) < len(slots):
        raise InputError(f'{path} needs a list of different slot names: slots = ["device", "action"]')
    written = list(_paths(content.get("goals", {})))
    spelling = spellings(value for goal in written for value in goal)
    goals = tuple(dict.fromkeys(tuple(spelling[name_key(value)] for value in goal) for goal in written))
    for goal in goals:
        if len(goal) != len(slots) or not all(goal):
            raise InputError(f"{path}: the goal '{' '.join(goal)}' needs one value for each of {slots}.")
    if not 2 <= len(goals) <= MOST_GOALS:
        raise InputError(f"{path} has {len(goals)} goals. It needs between 2 and {MOST_GOALS}.")
    ontology = Ontology(tuple(map(str, slots)), goals)
    if len(ontology.pairs) > MOST_VALUES:
        raise InputError(f"{path} has {len(ontology.pairs)} values, and the limit is {MOST_VALUES}.")
    commands = _commands(content.get("commands", {}), ontology, path)
    return OntologyFile(ontology, commands, _safeguards(content, ontology, commands, path))


def _safeguards(content: Mapping[str, Any], ontology: Ontology, commands: tuple[str, ...], path: Path) -> Safeguards:
    # In TOML a key that is written below [goals] belongs to it, and would silently become a device.
    goals = content["goals"] if isinstance(content["goals"], Mapping) else {}
    for key in (each for each in ("wake", "cancel", "confirm") if each in goals):
        if isinstance(goals[key], str) or (key == "confirm" and any(str(it) in goals for it in goals[key])):
            raise InputError(f"{path}: move the line `{key} = ...` above [goals].")
    taken, words = set(map(name_key, (*commands, YES, NO))), []
    for key in ("wake", "cancel"):
        if not isinstance(word := content.get(key, ""), str) or name_key(word) in taken:
            raise InputError(f'{path}: {key} needs one word that has no other use, as in {key} = "computer".')
        words.append(plain_word(word))
        taken |= {name_key(word)} - {""}
    values, guarded = [value for _, value in ontology.pairs], set()
    for entry in marks if isinstance(marks := content.get("confirm", []), list) else [marks]:
        named = [plain_word(str(each)) for each in (entry if isinstance(entry, list) else [entry])]
        for name in (each for each in named if not find_name(each, values)):
            raise InputError(f"{path}: {unknown_name('value under confirm', name, values)}")
        if not (marked := [goal for goal in ontology.goals if all(find_name(each, goal) for each in named)]):
            raise InputError(f"{path}: confirm names '{' '.join(named)}', and no goal has all of those values.")
        guarded.update(marked)
    return Safeguards(words[0], words[1], tuple(goal for goal in ontology.goals if goal in guarded))


def _paths(tree: Any) -> Iterator[tuple[str, ...]]:
    if isinstance(tree, Mapping):
        yield from ((plain_word(key), *rest) for key, branch in tree.items() for rest in _paths(branch))
    elif isinstance(tree, list):
        yield from (path for branch in tree for path in _paths(branch))
    else:
        yield (plain_word(str(tree)),)


def _commands(table: Any, ontology: Ontology, path: Path) -> tuple[str, ...]:
    values = [value for _, value in ontology.pairs]
    if not isinstance(table, Mapping) or not all(isinstance(word, str | int) and word != "" for word in table.values()):
        raise InputError(f'{path}: [commands] needs one word for each value that it names, as in tv = "telly".')
    words = {find_name(value, values) or value: plain_word(str(word)) for value, word in table.items()}
    if len(words) < len(table):
        raise InputError(f"{path}: [commands] names one value twice, in different spellings. Keep one.")
    for value in words.keys() - set(values):
        raise InputError(f"{path}: {unknown_name('value under [commands]', value, values)}")
    said: dict[tuple[str, ...], tuple[str, ...]] = {}
    for goal in ontology.goals:
        if (other := said.setdefault(tuple(name_key(words.get(each, each)) for each in goal), goal)) != goal:
            raise InputError(f"{path}: '{' '.join(other)}' and '{' '.join(goal)}' have the same commands.")
    return tuple(words.get(value, value) for value in values)


def bundled_ontologies() -> list[Ontology]:
    """The ontologies that ship with phonetrack, the largest first."""
    folder = Path(str(files("phonetrack_data") / "ontologies"))
    return sorted((read_ontology(path).ontology for path in folder.glob("*.toml")), key=lambda each: -len(each.pairs))
