"""Simulated dialogues in the form of the second Dialog State Tracking Challenge."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tracking.dialogue import Dialogue, Kind, Prompt
from tracking.dialogue_files import DialogueSet
from tracking.ontology import NO, YES, Domain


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
            "slu-hyps": [{"slu-hyp": _meaning(w, dialogue.context.domain), "score": p / total} for w, p in heard],
        }
        output = {"transcript": "", "dialog-acts": [_system_act(turn.prompt)]}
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
            "semantics": {"json": _meaning(source.word, domain)},
        }
        for number, source in enumerate(dialogue.sources)
    ]


def _system_act(prompt: Prompt) -> dict[str, Any]:
    if prompt.kind is Kind.HELLO:
        return {"act": "welcomemsg", "slots": []}
    if prompt.kind is Kind.REQUEST:
        return {"act": "request", "slots": [["slot", prompt.slot]]}
    return {"act": "expl-conf", "slots": [[prompt.slot, prompt.value]]}


def _meaning(word: str, domain: Domain) -> list[dict[str, Any]]:
    if word in (YES, NO):
        return [{"act": "affirm" if word == YES else "negate", "slots": []}]
    return [{"act": "inform", "slots": [list(domain.ontology.pairs)[domain.commands.index(word)]]}]
