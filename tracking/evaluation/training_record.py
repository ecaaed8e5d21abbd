"""Which dialogues a saved tracker learnt from, so that a figure on those is never taken for a held-out one."""

from collections.abc import Sequence
from pathlib import Path

from phonetrack.digests import fingerprint
from phonetrack.storage import Format
from tracking.dialogue import Dialogue

FORMAT = Format("training-record", 1)
FILE = "trained-on.json"  # in a tracker's folder


def record_training(folder: Path, dialogues: Sequence[Dialogue]) -> None:
    FORMAT.write_json(folder / FILE, {"dialogues": " ".join(sorted(set(map(_digest, dialogues))))})


def count_trained_on(folder: Path, dialogues: Sequence[Dialogue]) -> int:
    known = set(FORMAT.read_if_intact(folder / FILE).get("dialogues", "").split())
    return sum(_digest(each) in known for each in dialogues) if known else 0


def _digest(dialogue: Dialogue) -> str:
    return fingerprint([(turn.system, turn.meanings) for turn in dialogue.turns])[:12]
