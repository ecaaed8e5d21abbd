"""A tracker's output on simulated dialogues, kept apart from them so that any program can write it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from phonetrack.errors import InputError
from phonetrack.storage import Format
from tracking.beliefs import Belief, over_goals, over_values
from tracking.dialogue_files import DialogueSet

FORMAT = Format("beliefs", 1)

Beliefs = list[list[Belief]]  # for each dialogue of a set and each turn


def write_beliefs(path: Path, sets: Sequence[DialogueSet], beliefs: Sequence[Beliefs]) -> None:
    content = {}
    for each, own in zip(sets, beliefs, strict=True):
        over, dense = ("goals", over_goals) if own[0][0].joint else ("values", over_values)
        rows = [dense(turns, each.domain.ontology).tolist() for turns in own]
        content[each.name] = {"commands": each.domain.commands, "over": over, "beliefs": rows}
    FORMAT.write_json(path, {"sets": content}, indent=None)


def read_beliefs(path: Path, sets: Sequence[DialogueSet]) -> list[Beliefs]:
    """Refuses beliefs that are not of these very dialogues."""
    content, found = FORMAT.read_json(path), []
    for each in sets:
        try:
            stored = content["sets"][each.name]
            commands, beliefs = tuple(stored["commands"]), [np.array(rows, float) for rows in stored["beliefs"]]
            joint, ontology = stored["over"] == "goals", each.domain.ontology
        except KeyError, TypeError, ValueError:
            raise InputError(f"{path} has no readable beliefs for the dialogues '{each.name}'.") from None
        shapes = [(len(dialogue.turns), len(ontology.goals if joint else commands)) for dialogue in each.dialogues]
        if commands != each.domain.commands or [rows.shape for rows in beliefs] != shapes:
            raise InputError(f"{path} was made from other dialogues than these '{each.name}'.")
        if not all(((rows >= 0) & (rows <= 1.0001)).all() for rows in beliefs):
            raise InputError(f"{path} has beliefs for '{each.name}' that are not between 0 and 1.")
        found.append(
            [[(Belief.of_goals if joint else Belief.of_values)(ontology, row) for row in rows] for rows in beliefs]
        )
    return found
