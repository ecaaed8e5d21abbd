"""The feature functions of Lee and Eskenazi's Appendix A, and ours for callers who change their minds."""

import math
from collections.abc import Collection

import numpy as np

from tracking.dialogue import AFFIRM, CANT_HELP, CONFIRM, DENY, IMPLY, INFORM, NEGATE, REQUEST, Act, Context, Turn
from tracking.trackers.partition import PartitionTracker
from tracking.trackers.rules import Focus

BINS = 10
# The paper's, in the order of its equations 1 to 10, with their widths.
PAPER = {
    "inform": BINS,
    "affirm": BINS,
    "negate": BINS,
    "impl_affirm": 1,
    "max_score": BINS,
    "acc_score": 1,
    "pbm_score": 1,
    "prior": BINS,
    "canthelp": 1,
    "bias": 1,
    "bias_none": 1,
}
RECENCY = {
    "latest": BINS,  # the value's confidence in this turn
    "fading": 2,  # its confidences summed, older ones counting less
    "focus": BINS,  # the belief of the rule tracker
    "answer": 1,  # its confidence the last time that the system requested its slot
    "echoed": 2,  # the system has just said it; it was the last of its slot that the system said
    "refused": 1,  # the system could not help with it, and nobody has named it since
}
FEATURE_SETS = {"paper": PAPER, "recency": RECENCY}
# Those that owe nothing to the system's confirmations, which DM_COND trains first.
UNGROUNDED = ("inform", "max_score", "prior", "canthelp", "bias", "bias_none")
FADING = np.array([0.3, 0.7])

NAMES = [name for name, width in (PAPER | RECENCY).items() for _ in range(width)]  # of each column
AT = {name: NAMES.index(name) for name in NAMES}
_COUNTED = {INFORM: ("inform", 1), AFFIRM: ("affirm", 1), NEGATE: ("negate", -1), DENY: ("negate", -1)}


def columns(names: Collection[str]) -> np.ndarray:
    return np.isin(NAMES, list(names))


def confidence_bin(confidence: float) -> int:
    return min(int(confidence * BINS), BINS - 1)


class History:
    """The features of every value observed so far in one dialogue. "" stands for none of them."""

    def __init__(self, context: Context, partition: PartitionTracker) -> None:
        self._prior, self._partition, self._focus = partition.prior, partition.start(context), Focus().start(context)
        self._ontology = context.domain.ontology
        none = columns(["bias", "bias_none"]).astype(np.float32)
        self._rows = {slot: {"": none} for slot in context.domain.ontology.slots}
        self._highest: dict[tuple[str, str], float] = {}

    def after(self, turn: Turn) -> dict[str, tuple[list[str], np.ndarray]]:
        """For each slot its candidates, and their features (candidates, columns)."""
        said = {act: share for act, share in turn.mass.items() if act.value and act.slot in self._rows}
        shown = [act for act in turn.system if act.value and act.slot in self._rows]
        for act in (*(a for a in said if a.name == INFORM), *(a for a in shown if a.name in (CONFIRM, IMPLY))):
            self._observe(act.slot, act.value)
        for act in shown:
            if (row := self._rows[act.slot].get(act.value)) is not None:
                if act.name == IMPLY:
                    row[AT["impl_affirm"]] = Act(NEGATE, *act[1:]) not in _surest(turn)
                elif act.name == CANT_HELP:
                    row[[AT["canthelp"], AT["refused"]]] = 1
        for (name, slot, value), confidence in said.items():
            if name in _COUNTED and (row := self._rows[slot].get(value)) is not None:
                row[AT[_COUNTED[name][0]] + confidence_bin(confidence)] += 1
                row[AT["acc_score"]] += _COUNTED[name][1] * confidence
        partition, focus, echoed = self._partition(turn).slots, self._focus(turn).slots, {act[1:] for act in shown}
        for slot, own in self._rows.items():
            requested, echoing = Act(REQUEST, slot) in turn.system, any(slot == other for other, _ in echoed)
            for value, row in list(own.items())[1:]:
                confidence = said.get(Act(INFORM, slot, value), 0)
                highest = self._highest[slot, value] = max(self._highest.get((slot, value), 0), confidence)
                _set_bin(row, "max_score", highest)
                row[AT["pbm_score"]] = partition[slot].get(value, 0)
                _set_bin(row, "latest", confidence)
                _set_bin(row, "focus", focus[slot].get(value, 0))
                row[AT["fading"] : AT["fading"] + 2] = FADING * row[AT["fading"] : AT["fading"] + 2] + confidence
                row[AT["answer"]] = confidence if requested else row[AT["answer"]]
                row[AT["echoed"] : AT["echoed"] + 1 + echoing] = (slot, value) in echoed
                row[AT["refused"]] *= 1 - min(confidence, 1)
        return {slot: (list(own), np.array(list(own.values()))) for slot, own in self._rows.items()}

    def _observe(self, slot: str, value: str) -> None:
        if value not in self._rows[slot]:
            row = self._rows[slot][value] = np.zeros(len(NAMES), np.float32)
            # A value that the ontology lists is not doubted for being new, as in a domain that training never met.
            share = self._prior.share(slot, value) or ((slot, value) in self._ontology.pairs) / max(
                len(self._ontology.values[slot]), 1
            )
            # Shares span orders of magnitude, so each bin halves the one above. The first is for values never met.
            row[[AT["bias"], AT["prior"] + (max(BINS - 1 + math.ceil(math.log2(share)), 1) if share else 0)]] = 1


def _surest(turn: Turn) -> tuple[Act, ...]:
    return max(turn.statements, key=lambda meaning: meaning.confidence).acts if turn.statements else ()


def _set_bin(row: np.ndarray, name: str, confidence: float) -> None:
    row[AT[name] : AT[name] + BINS] = 0
    row[AT[name] + confidence_bin(confidence)] = confidence > 0
