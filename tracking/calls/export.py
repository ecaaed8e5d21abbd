"""Simulated dialogues in the form of the second Dialog State Tracking Challenge."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tracking.dialogue import HELLO, REQUEST, Act, Dialogue, Turn
from tracking.dialogue_files import DialogueSet


def write_dstc(folder: Path, sets: Sequence[DialogueSet]) -> None:
    """Calls go below `data/`, and a list file for each set and the ontology into `scripts/config/`."""
    config = folder / "scripts/config"
    config.mkdir(parents=True)
    methods = ["none", "byconstraints", "byname", "finished", "byalternatives"]
    _write(
        config / "ontology.json", {"informable": sets[0].domain.ontology.values, "requestable": [], "method": methods}
    )
    for each in sets:
        names = [f"{each.name}/{each.name}-{number:05}" for number in range(len(each.dialogues))]
        (config / f"{each.name}.flist").write_text("".join(f"{name}\n" for name in names), encoding="utf-8")
        for name, dialogue in zip(names, each.dialogues, strict=True):
            (call := folder / "data" / name).mkdir(parents=True)
            head = {"session-id": call.name, "caller-id": dialogue.speaker}
            _write(call / "log.json", head | {"turns": _log(dialogue)})
            _write(call / "label.json", head | {"turns": _labels(dialogue)})


def _write(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content), encoding="utf-8")


def _log(dialogue: Dialogue) -> list[dict[str, Any]]:
    turns = []
    for number, turn in enumerate(dialogue.turns):
        heard = turn.heard.items()
        total = max(sum(turn.heard.values()), 1)  # confidences are rounded
        live = {
            "asr-hyps": [{"asr-hyp": word, "score": math.log(share)} for word, share in heard],
            "slu-hyps": [{"slu-hyp": _written(acts), "score": p / total} for acts, p in turn.meanings],
        }
        output = {"transcript": "", "dialog-acts": _written(turn.system)}
        turns.append({"turn-index": number, "output": output, "input": {"live": live}})
    return turns


def _labels(dialogue: Dialogue) -> list[dict[str, Any]]:
    domain = dialogue.context.domain
    return [
        {
            "turn-index": number,
            "goal-labels": dict(zip(domain.ontology.slots, dialogue.goal, strict=True)),
            "method-label": "byconstraints",
            "requested-slots": [],
            "transcription": source.word,
            "semantics": {"json": _written(Turn.of_word(domain, Act(HELLO), {source.word: 1}).meanings[0].acts)},
        }
        for number, source in enumerate(dialogue.sources)
    ]


def _written(acts: Sequence[Act]) -> list[dict[str, Any]]:
    return [
        {"act": name, "slots": [["slot", slot] if name == REQUEST else [slot, value]] * bool(slot)}
        for name, slot, value in acts
    ]
