"""The challenges' measures of a tracker. They differ only in which turns and which labels count."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from tracking.beliefs import Belief
from tracking.calls.challenge import Challenge, Figure
from tracking.calls.files import Calls
from tracking.dialogue import Truth

FALSE_ACCEPTS = (5, 10, 20)  # percent
NOTHING: frozenset[str] = frozenset()


class Marks(NamedTuple):
    """Of one distribution. Those of independent slots multiply to give the joint's."""

    top: float  # the highest score
    correct: float  # 1 if that entry is right
    average: float  # the score of the best right entry
    reciprocal_rank: float  # of that entry
    mass: float  # on all right entries
    squares: float  # the sum of all squared scores


def marks[T](scores: Mapping[T, float], is_right: Callable[[T], bool], none_right: bool, none_first: bool) -> Marks:
    """What `scores` leave of 1 is the score of "none". A total above 1 is scaled down."""
    if not scores:
        return Marks(1, none_right, none_right, none_right, none_right, 1)
    total = sum(scores.values())
    entries = [(score / total if total > 1 else score, is_right(key)) for key, score in scores.items()]
    entries.insert(0 if none_first else len(entries), (max(1 - total, 0), none_right))
    entries.sort(key=itemgetter(0), reverse=True)
    average = reciprocal_rank = mass = squares = 0.0
    for rank, (score, right) in enumerate(entries, 1):
        squares += score * score
        if right:
            mass += score
            if not reciprocal_rank:
                average, reciprocal_rank = score, 1 / rank
    return Marks(*entries[0], average, reciprocal_rank, mass, squares)


def score_calls(calls: Calls, beliefs: Iterable[Iterable[Belief]]) -> list[Figure]:
    """Every figure of every slot, of the joint goal and of all slots pooled. `beliefs` has all turns in order."""
    challenge, slots = calls.challenge, calls.challenge.slots
    truths = [truth for each in calls.dialogues for truth in each.labels]
    turns = list(zip(itertools.chain.from_iterable(beliefs), truths, strict=True))
    flat = (it for turn in turns for own in _slot_marks(*turn, challenge) for it in own)
    by_slot = np.fromiter(flat, float).reshape(len(turns), len(slots), len(Marks._fields))
    independent = by_slot.prod(axis=1)
    joint = independent.copy()
    for row, (belief, truth) in enumerate(turns):
        if belief.joint is not None:
            joint[row] = _joint_marks(belief.joint, truth, challenge)

    figures = []
    for schedule in (1, *calls.calls[0].counted):
        counted = np.ones((len(turns), len(slots)), bool)
        if schedule > 1:
            counted[:] = [[slot in own for slot in slots] for call in calls.calls for own in call.counted[schedule]]
        components = {slot: by_slot[counted[:, column], column] for column, slot in enumerate(slots)}
        some = counted.any(axis=1)
        components |= {"joint": joint[some], "joint_independent": independent[some], "all": by_slot[counted]}
        for name, rows in components.items():
            figures += [Figure(name, schedule, metric, len(rows), value) for metric, value in _metrics(rows, challenge)]
    return figures


def _slot_marks(belief: Belief, truth: Truth, challenge: Challenge) -> Iterator[Marks]:
    for slot in challenge.slots:
        right = truth.get(slot, NOTHING)
        yield marks(belief.slots[slot], right.__contains__, not right, challenge.none_wins_ties)


def _joint_marks(joint: Mapping[tuple[str, ...], float], truth: Truth, challenge: Challenge) -> Marks:
    right = [truth.get(slot) or {""} for slot in challenge.slots]

    def is_right(goal: tuple[str, ...]) -> bool:
        """An entry that names no slot is wrong, and is not "none"."""
        return any(goal) and all(value in own for value, own in zip(goal, right, strict=True))

    return marks(joint, is_right, not any(truth.values()), challenge.none_wins_ties)


def _metrics(rows: np.ndarray, challenge: Challenge) -> Iterator[tuple[str, float | None]]:
    top, correct, average, reciprocal_rank, mass, squares = rows.T
    means = {"accuracy": correct, "l2": squares - 2 * mass + 1, "binary_l2": 2**0.5 * (1 - mass)}
    for name, values in (means | {"average": average, "mrr": reciprocal_rank}).items():
        yield name, float(values.mean()) if len(rows) else None
    order = np.argsort(-top, kind="stable")
    yield from roc(correct[order], challenge.cuts(top[order]) if len(rows) else []).items()


def roc(correct: np.ndarray, cuts: Sequence[int] | np.ndarray) -> dict[str, float | None]:
    """From whether each top entry is right, the surest first, and the rising numbers of them that may be accepted."""
    cuts = np.asarray(cuts, int)
    right_accepts = np.r_[0, np.cumsum(correct)][cuts]
    wrong_accepts, count, right = cuts - right_accepts, len(correct), correct.sum()

    def last(allowed: np.ndarray, values: np.ndarray, total: float) -> float | None:
        return float(values[allowed][-1] / total) if total and allowed.any() else None

    right_rejects = right - right_accepts
    figures = {"roc.v1_eer": last(right_rejects >= wrong_accepts, wrong_accepts + right_rejects, count)}
    for version, of_right, of_wrong in ((1, count, count), (2, right, count - right)):
        for percent in FALSE_ACCEPTS:
            allowed = (100 * wrong_accepts <= percent * of_wrong) & (of_wrong > 0)
            figures[f"roc.v{version}_ca{percent:02}"] = last(allowed, right_accepts, of_right)
    return figures


def nested(figures: Iterable[Figure]) -> dict[str, Any]:
    """As `[component]["schedule 2"][metric]`, with the number of turns under "turns"."""
    tree: dict[str, Any] = {}
    for component, schedule, metric, turns, value in figures:
        tree.setdefault(component, {}).setdefault(f"schedule {schedule}", {"turns": turns})[metric] = value
    return tree
