"""Calls in the form of DSTC1, whose own calls may not be passed on."""

import json

import numpy as np


def act(name, **slots):
    return {"act": name, "slots": [[slot.replace("_", "."), value] for slot, value in slots.items()]}


def turn(system=(), hyps=(), labels=(), restart=False, batch=()):
    """`hyps` are pairs of an act and its score, and `labels` pairs of an act and whether it is right."""

    def lists(pairs):
        return {"asr-hyps": [], "slu-hyps": [{"slu-hyp": [each], "score": score} for each, score in pairs]}

    log = {"restart": restart, "output": {"dialog-acts": list(system)}, "input": {"live": lists(hyps)}}
    log["input"] |= {"batch": lists(batch)} if batch else {}
    return log, {"slu-labels": [{"slots": dict(each["slots"]), "label": right} for each, right in labels]}


def write_calls(path, calls):
    """Write the list file `path`, with its calls' folders beside it."""
    names = [f"{path.stem}-{number}" for number in range(len(calls))]
    for name, turns in zip(names, calls, strict=True):
        (path.parent / name).mkdir()
        for file, parts in zip(("dstc.log.json", "dstc.labels.json"), zip(*turns, strict=True), strict=True):
            numbered = [part | {"turn-index": number} for number, part in enumerate(parts)]
            (path.parent / name / file).write_text(json.dumps({"session-id": name, "turns": numbered}))
    path.write_text("\n".join(names))
    return path


def random_calls(count, seed):
    """Callers want route 0 most, and the recogniser likes 9, which nobody wants. A time has two right spellings."""
    rng, calls = np.random.default_rng(seed), []
    for _ in range(count):
        route, hour = (act("inform", route=str(min(rng.geometric(0.4) - 1, 8))), int(rng.integers(1, 13)))
        times = [act("inform", time_hour=hour), act("inform", time_hour=hour, time_minute=0)]
        ghost, share = act("inform", route="9"), rng.uniform(0.2, 0.7)
        heard, answer = (route, "affirm") if share > 0.45 else (ghost, "negate")
        confirmation = heard | {"act": "expl-conf" if rng.random() < 0.5 else "impl-conf"}
        calls.append(
            [
                turn(
                    [act("request", route=None)],
                    [(ghost, 0.9 - share), (route, share)],
                    [(ghost, False), (route, True)],
                ),
                turn([confirmation], [(act(answer), rng.uniform(0.3, 0.9))]),
                turn([act("request", time=None)], [(each, 0.3) for each in times], [(each, True) for each in times]),
            ]
        )
    return calls
