"""DSTC1 (Williams et al. 2013): calls about buses. There is no goal label, and several values may be right at once.

Its slots come in groups, which are our slots. A date or a time has several parts, and its value is their JSON.
"""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np

from phonetrack.errors import InputError
from tracking.beliefs import Belief
from tracking.calls.challenge import (
    Call,
    Challenge,
    Figure,
    JointEntry,
    Lists,
    Output,
    Record,
    WrittenAct,
    decoded,
    distinct,
    require_matching,
)
from tracking.dialogue import CANT_HELP, DENY, INFORM, NEGATE, REQUEST, Act, Context, Dialogue, Meaning, Truth, Turn
from tracking.ontology import Domain, Ontology

COMPOSITE = ("date", "time")
GROUPS = (
    "route",
    *(f"{end}.{kind}" for end in ("from", "to") for kind in ("desc", "neighborhood", "monument")),
    *COMPOSITE,
)
CONTEXT = Context(Domain(Ontology(GROUPS)))
THRESHOLDS, MOST_JOINT = 10_000, 20


class _BatchHypothesis(Record):
    slu_hyp: list[WrittenAct]


class _Batch(Record):
    slu_hyps: list[_BatchHypothesis] = []  # noqa: RUF012


class _Input(Record):
    live: Lists
    batch: _Batch | None = None


class _LogTurn(Record):
    output: Output
    input: _Input
    restart: bool | None = False
    turn_index: int | None = None


class _Log(Record):
    session_id: str
    turns: list[_LogTurn]


class _Label(Record):
    slots: Annotated[dict[str, str | int], msgspec.Meta(min_length=1)]
    label: bool | None


class _LabelTurn(Record):
    slu_labels: list[_Label]
    turn_index: int | None = None


class _Labels(Record):
    turns: list[_LabelTurn]
    session_id: str | None = None


class _Tracked(Record):
    hyps: list[JointEntry]


class Dstc1(Challenge):
    log_name, label_name, none_wins_ties = "dstc.log.json", "dstc.labels.json", True
    metrics: ClassVar = {"accuracy": "accuracy", "average": "avgp", "binary_l2": "l2", "mrr": "mrr"}

    def read_call(self, folder: Path, *, labelled: bool) -> Call:
        log = decoded(folder / self.log_name, _Log)
        starts = [number for number, turn in enumerate(log.turns) if turn.restart or not number]
        marks: list[list[tuple[str, str, bool]]] = []
        if labelled:
            labels = decoded(path := folder / self.label_name, _Labels)
            require_matching(log, labels, path)
            marks = [_marks(turn, path, number) for number, turn in enumerate(labels.turns)]
        stretches, at_ends = [], []
        for first, last in itertools.pairwise([*starts, len(log.turns)]):
            truths = tuple(_truths(marks[first:last]))
            stretches.append(Dialogue(self.context, tuple(map(_turn, log.turns[first:last])), labels=truths))
            at_ends += [frozenset[str]()] * (last - first - 1)
            at_ends.append(frozenset(group for own in marks[first:last] for group, *_ in own))
        return Call(log.session_id, stretches, {2: list(map(self._mentioned, log.turns)), 3: at_ends})

    def _mentioned(self, turn: _LogTurn) -> frozenset[str]:
        lists = [*turn.input.live.slu_hyps, *(turn.input.batch.slu_hyps if turn.input.batch else ())]
        acts = [*turn.output.dialog_acts, *(act for each in lists for act in each.slu_hyp)]  # type: ignore[attr-defined]
        groups = {_group(slot) for act in acts for slot, _ in act.slots} - {""}
        if self.name.startswith(("train3", "test3")):  # whose systems ask for a neighbourhood and hear a description
            return frozenset(group.replace(".neighborhood", ".desc") for group in groups)
        return frozenset(groups)

    def written(self, belief: Belief) -> dict[str, Any]:
        def entry(goal: Iterable[tuple[str, str]], share: float) -> dict[str, Any]:
            parts = [json.loads(value) if group in COMPOSITE else {group: value} for group, value in goal if value]
            return {"slots": {slot: value for part in parts for slot, value in part.items()}, "score": share}

        turn = {group: [entry([(group, value)], p) for value, p in own.items()] for group, own in belief.slots.items()}
        joint = _likeliest_goals(belief) if belief.joint is None else belief.joint
        turn["joint"] = [entry(zip(GROUPS, goal, strict=True), share) for goal, share in joint.items()]
        return {name: {"hyps": entries} for name, entries in turn.items()}

    def belief(self, written: Any) -> Belief:
        lists: dict[str, list[tuple[dict[str, str], float]]] = {name: [] for name in (*GROUPS, "joint")}
        for name, own in msgspec.convert(written, dict[str, _Tracked]).items():
            for each in own.hyps:
                values = _values(each.slots.items())
                if not all(map(_group, each.slots)) or (name != "joint" and list(values) != [name]):
                    raise ValueError(f"{each.slots} is no value of '{name}'")
                lists[name].append((values, each.score))
        slots = {group: distinct([(values[group], share) for values, share in lists[group]]) for group in GROUPS}
        return Belief(slots, distinct([(tuple(values.get(g, "") for g in GROUPS), p) for values, p in lists["joint"]]))

    def cuts(self, scores: np.ndarray) -> np.ndarray:
        """At even thresholds from the lowest score to the highest, where nothing is accepted."""
        thresholds = scores[-1] + np.arange(THRESHOLDS - 1) * ((scores[0] - scores[-1]) / (THRESHOLDS - 1))
        return np.union1d([0], np.searchsorted(-scores, -thresholds, "right")) if len(scores) > 1 else np.zeros(0, int)

    def csv(self, figures: Sequence[Figure]) -> str:
        return "".join(
            f"{it.component},schedule{it.schedule},{self.metrics.get(it.metric, it.metric)},{it.turns},{it.value}\n"
            for it in figures
            if (it.metric in self.metrics or it.metric.startswith("roc.")) and it.component != "joint_independent"
        )


def _group(slot: str) -> str:
    return slot if slot in GROUPS else head if (head := slot.partition(".")[0]) in COMPOSITE else ""


def _values(pairs: Iterable[tuple[str, str | int | None]]) -> dict[str, str]:
    """The value of each group that some pairs fill."""
    parts: dict[str, dict[str, str]] = {}
    for slot, value in pairs:
        if (group := _group(slot)) and value is not None and slot not in COMPOSITE:
            parts.setdefault(group, {})[slot] = str(value)
    return {
        group: json.dumps(own, sort_keys=True) if group in COMPOSITE else own[group] for group, own in parts.items()
    }


def _acts(written: list[WrittenAct]) -> tuple[Act, ...]:
    acts = []
    for each in written:
        name = CANT_HELP if each.act.startswith(CANT_HELP) else each.act
        if name == REQUEST:  # a request for "from" is one for any of its three groups
            acts += [
                Act(name, g) for slot, _ in each.slots for g in GROUPS if _group(slot) == g or g.startswith(f"{slot}.")
            ]
        else:
            acts += [Act(name, *pair) for pair in _values(each.slots).items() if name != "example"] or [Act(name)]
    return tuple(acts)


def _user_acts(written: list[WrittenAct]) -> tuple[Act, ...]:
    """Any act that carries a value states it, unless it denies it: "yes" may come with `time.rel=next`."""
    acts = []
    for act in _acts(written):
        stated = act.value and act.name not in (INFORM, DENY, NEGATE)
        acts += [Act(act.name), act._replace(name=INFORM)] if stated else [act]
    return tuple(acts)


def _turn(turn: _LogTurn) -> Turn:
    live = turn.input.live
    heard = {each.asr_hyp: min(max(each.score or 0, 0), 1) for each in reversed(live.asr_hyps)}
    meanings = tuple(Meaning(_user_acts(each.slu_hyp), each.score) for each in live.slu_hyps)
    return Turn(_acts(turn.output.dialog_acts), dict(sorted(heard.items(), key=lambda it: -it[1])), meanings)


def _marks(turn: _LabelTurn, path: Path, number: int) -> list[tuple[str, str, bool]]:
    marks = []
    for each in turn.slu_labels:
        if len(values := _values(each.slots.items())) != 1 or not all(map(_group, each.slots)):
            raise InputError(f"{path}, turn {number}: the label {each.slots} is not of one slot group.")
        marks.append((*values.popitem(), bool(each.label)))
    return marks


def _truths(marks: list[list[tuple[str, str, bool]]]) -> Iterator[Truth]:
    """After each turn of a stretch. A value once marked right stays right."""
    truth: dict[str, frozenset[str]] = {}
    for own in marks:
        for group, value, right in own:
            if right:
                truth = truth | {group: truth.get(group, frozenset()) | {value}}
        yield truth


def _likeliest_goals(belief: Belief) -> dict[tuple[str, ...], float]:
    """The challenge needs a joint list. What a list leaves of 1 goes to "none", so that keeps only its own share."""
    goals: dict[tuple[str, ...], float] = {(): 1}
    nones = [max(1 - sum(belief.slots[group].values()), 0) for group in GROUPS]
    for group, none in zip(GROUPS, nones, strict=True):
        options = sorted([("", none), *belief.slots[group].items()], key=lambda it: -it[1])[:MOST_JOINT]
        longer = [((*goal, value), share * p) for goal, share in goals.items() for value, p in options if p > 0]
        goals = dict(sorted(longer, key=lambda it: -it[1])[:MOST_JOINT])
    goals.pop(("",) * len(GROUPS), None)
    total = sum(goals.values()) + math.prod(nones)
    return {goal: share / total for goal, share in goals.items()}
