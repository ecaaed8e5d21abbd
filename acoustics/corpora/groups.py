"""Naming speakers one by one or by their group."""

import logging
from collections.abc import Mapping, Sequence

from acoustics.corpora.listing import CONTROL
from acoustics.corpora.uaspeech import INTELLIGIBILITY
from phonetrack.errors import unknown_name
from phonetrack.names import name_key

IMPAIRED = "impaired"  # everyone who is not a control


def chosen_speakers(names: Sequence[str], groups: Mapping[str, str]) -> list[str]:
    """Of the speakers in `groups`, those whom `names` name or whose group they name. No names choose all.

    UASpeech's groups may be named for a corpus that lacks them, as the built-in recipes do. They then choose all.
    """
    wanted = set(map(name_key, names))
    tags = {
        speaker: {name_key(speaker), name_key(group), *[IMPAIRED] * (name_key(group) != CONTROL)}
        for speaker, group in groups.items()
    }
    known = {IMPAIRED, *INTELLIGIBILITY}.union(*tags.values())
    for name in sorted(name for name in names if name_key(name) not in known):
        raise unknown_name("speaker or group with test takes", name, {*groups, *groups.values()} - {""})
    chosen = sorted(speaker for speaker, own in tags.items() if own & wanted)
    if names and not chosen:
        logging.getLogger("phonetrack").info("No speaker is in the group %s, so all take part.", " or ".join(names))
    return chosen or sorted(groups)
