"""The home that the user describes: devices, actions, what to say for each, and how that is pronounced."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import combinations, product
from pathlib import Path
from typing import Any

import tomli_w

from acoustics.lexicon import Lexicon, lexicon_for
from acoustics.lexicon_files import SILENCE
from acoustics.pronunciations import cmu_phones, read_additions
from phonetrack.errors import InputError
from phonetrack.names import find_name, plain_word
from phonetrack.outputs import write_whole
from phonetrack.text import read_toml
from tracking.ontology import NO, YES

LONGEST_NAME, MOST_NAMES = 40, 100
SAYABLE = re.compile(r"[^\W_]+(?:[ '-][^\W_]+)*")  # which is also safe as the name of a folder
ALIKE = 0.6  # the share of their phones that two words have in common, from which they are easily confused
TEMPLATES = {
    "One lamp": {"lamp": ["on", "off"]},
    "Bedroom": {"lamp": ["on", "off"], "radio": ["on", "off", "louder", "softer"], "curtains": ["open", "close"]},
    "Living room": {
        "lamp": ["on", "off"],
        "television": ["on", "off", "louder", "softer", "next"],
        "heating": ["on", "off"],
        "door": ["open", "close"],
    },
}
SPARE_WORDS = ("banana", "tango", "pizza", "whisky", "elephant", "monkey", "tomato", "chocolate", "zebra", "butterfly")


class Home:
    """It reads and writes `home.toml` and `words.txt`. A home may be unfinished here; `enrol` checks the whole."""

    def __init__(self, folder: Path) -> None:
        self.path, self._pronunciations = folder / "home.toml", folder / "words.txt"
        self._content: dict[str, Any] = {"slots": ["device", "action"], "goals": {}, "commands": {}}
        self._content |= read_toml(self.path) if self.path.exists() else {}

    @property
    def extra_words(self) -> Path | None:
        return self._pronunciations if self._pronunciations.exists() else None

    @property
    def devices(self) -> dict[str, list[str]] | None:
        """Their actions. None if the file was written by hand in a form that the page cannot edit."""
        goals = self._content["goals"]
        simple = isinstance(goals, dict) and all(isinstance(own, list) for own in goals.values())
        return goals if simple and all(isinstance(it, str) for own in goals.values() for it in own) else None

    @property
    def commands(self) -> dict[str, str]:
        """What to say for each device and action."""
        chosen = self._content["commands"]
        return {
            name: plain_word(str(chosen.get(find_name(name, chosen), name))) for name in _names(self._content["goals"])
        }

    @property
    def words(self) -> list[str]:
        safeguards = [plain_word(self._content[key]) for key in ("wake", "cancel") if self._content.get(key)]
        return list(dict.fromkeys([*self.commands.values(), *safeguards, YES, NO])) if self.commands else []

    @property
    def guarded(self) -> list[str]:
        return list(self._content.get("confirm", []))

    def lexicon(self, *more: str) -> Lexicon:
        return lexicon_for([*self.words, *more], None, self.extra_words)

    def warnings(self) -> dict[str, str]:
        """By word: that it has no pronunciation, or sounds like another."""
        lexicon = self.lexicon()
        known = [word for word in self.words if SAYABLE.fullmatch(word) and lexicon.spelling(word) in lexicon.index]
        found = {word: "I do not know how this is said." for word in self.words if word not in known}
        for first, second in combinations(known, 2):
            if _likeness(first, second, lexicon) >= ALIKE:
                found |= {
                    a: f"This sounds like “{b}”. Another word would be safer."
                    for a, b in ((first, second), (second, first))
                    if a not in (YES, NO)
                }
        return found

    def spare_word(self) -> str:
        """One that is least like any in use."""
        lexicon = self.lexicon(*SPARE_WORDS)
        used = [word for word in self.words if lexicon.spelling(word) in lexicon.index]
        return min(SPARE_WORDS, key=lambda spare: max((_likeness(spare, word, lexicon) for word in used), default=0))

    def add_template(self, name: str) -> None:
        for device, actions in TEMPLATES[name].items():
            for action in actions:
                self.add(device, action)
        if "door" in TEMPLATES[name]:
            self.guard("door", True)

    def add(self, device: str, action: str = "") -> None:
        devices, names = self._editable(), list(self.commands)
        if len(names) >= MOST_NAMES:
            raise InputError(f"A home can have {MOST_NAMES} different devices and actions.")
        own = devices.setdefault(find_name(device, names) or _checked(device), [])
        if action and not find_name(action, own):
            own.append(find_name(action, names) or _checked(action))
        self._save()

    def remove(self, device: str, action: str = "") -> None:
        devices = self._editable()
        if action and action in devices.get(device, []):
            devices[device].remove(action)
        elif not action:
            devices.pop(device, None)
        names = list(_names(devices))
        self._content["commands"] = {
            name: word for name, word in self._content["commands"].items() if find_name(name, names)
        }
        self._content["confirm"] = [it for it in self.guarded if not isinstance(it, str) or find_name(it, names)]
        self._save()

    def guard(self, device: str, wanted: bool) -> None:
        self._content["confirm"] = [it for it in self.guarded if it != device] + [device] * (
            wanted and device in self.commands
        )
        self._save()

    def say(self, name: str, word: str) -> None:
        if not SAYABLE.fullmatch(word := _checked(word)):
            raise InputError("A word to say can have only letters, digits, spaces, hyphens and apostrophes.")
        if word in (YES, NO, *(own for other, own in self.commands.items() if other != name)):
            raise InputError(f"“{word}” already stands for something else.")
        if name in self.commands:
            chosen = self._content["commands"]
            chosen[find_name(name, chosen) or name] = word
        self._save()

    def pronounce(self, word: str, sounds: str) -> None:
        """`sounds` are ordinary words that sound like it, or CMUdict's phones in capitals."""
        if not SAYABLE.fullmatch(word):
            raise InputError("First choose a word to say that has only letters and digits.")
        if not (phones := sounds.split()) or not set(phones) <= set(cmu_phones()):
            entries = lexicon_for([_checked(sounds)]).entries
            if not entries:
                raise InputError("Write ordinary English words that sound like it, such as “tell lee” for “telly”.")
            phones = [phone for phone in next(iter(entries.values()))[0] if phone != SILENCE]
        known = (read_additions(self._pronunciations) if self.extra_words else {}) | {word: [tuple(phones)]}
        lines = (f"{each}\t{' '.join(variant)}\n" for each, variants in known.items() for variant in variants)
        write_whole(self._pronunciations, "".join(lines).encode())

    def _editable(self) -> dict[str, list[str]]:
        if (devices := self.devices) is None:
            raise InputError("This home.toml has more than devices and actions, so change it in a text editor.")
        return devices

    def _save(self) -> None:
        write_whole(self.path, tomli_w.dumps(self._content).encode())


def _names(tree: Any) -> Iterator[str]:
    if isinstance(tree, dict):
        yield from (name for key, branch in tree.items() for name in (key, *_names(branch)))
    elif isinstance(tree, list):
        yield from (name for branch in tree for name in _names(branch))
    else:
        yield str(tree)


def _checked(name: str) -> str:
    if not 0 < len(name := plain_word(name)) <= LONGEST_NAME or not name.isprintable():
        raise InputError(f"Give a name of 1 to {LONGEST_NAME} characters.")
    return name


def _likeness(first: str, second: str, lexicon: Lexicon) -> float:
    pairs = product(*(lexicon.entries[lexicon.spelling(word)] for word in (first, second)))
    return max(SequenceMatcher(a=a, b=b).ratio() for a, b in pairs)
