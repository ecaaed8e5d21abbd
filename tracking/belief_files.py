"""A tracker's output on simulated dialogues, kept apart from them so that any program can write it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from phonetrack.errors import InputError
from phonetrack.storage import Format
from tracking.dialogue_files import DialogueSet

FORMAT = Format("beliefs", 1)

Beliefs = list[np.ndarray]  # for each dialogue of a set: (turns, values)


def write_beliefs(path: Path, sets: Sequence[DialogueSet], beliefs: Sequence[Beliefs]) -> None:
    content = {
        each.name: {"commands": each.domain.commands, "beliefs": [rows.tolist() for rows in own]}
        for each, own in zip(sets, beliefs, strict=True)
    }
    FORMAT.write_json(path, {"sets": content}, indent=None)


def read_beliefs(path: Path, sets: Sequence[DialogueSet]) -> list[Beliefs]:
    """Refuses beliefs that are not of these very dialogues."""
    content, found = FORMAT.read_json(path), []
    for each in sets:
        try:
            stored = content["sets"][each.name]
            commands, beliefs = tuple(stored["commands"]), [np.array(rows, float) for rows in stored["beliefs"]]
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path} has no readable beliefs for the dialogues '{each.name}'.") from None
        shapes = [(len(dialogue.turns), len(commands)) for dialogue in each.dialogues]
        if commands != each.domain.commands or [rows.shape for rows in beliefs] != shapes:
            raise InputError(f"{path} was made from other dialogues than these '{each.name}'.")
        if not all(((rows >= 0) & (rows <= 1.0001)).all() for rows in beliefs):
            raise InputError(f"{path} has beliefs for '{each.name}' that are not between 0 and 1.")
        found.append(beliefs)
    return found
