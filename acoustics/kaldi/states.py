"""Folding a Kaldi model's pdfs and position-dependent phones into our monophone states."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.lexicon_files import NOISES
from phonetrack.errors import InputError
from phonetrack.text import read_text

_TRANSITION_STATE = re.compile(r"phone = (\S+) hmm-state = (\d+) (?:forward-)?pdf = (\d+)(?: self-loop-pdf = (\d+))?")
_PLAIN_ROW = re.compile(r"^\s*(\d+)\s+(\S+)\s+(\d+)\s*$", re.MULTILINE)


def monophone(name: str, lexicon: Lexicon, path: Path) -> int:
    """The index of the phone that Kaldi calls `name`, such as AH0_B for AH. Noises are silence."""
    bare = re.sub(r"_[BIES]$", "", name)
    for choice in (name, bare, bare.rstrip("012"), bare.rstrip("012").upper()):
        if choice in lexicon.phones:
            return lexicon.phones.index(choice)
    if bare.lower() in NOISES:
        return 0
    remedy = "Give its phones.txt too." if name.isdigit() else "Use the lexicon of the Kaldi system."
    raise InputError(f"{path} has the phone '{name}', which the lexicon lacks. {remedy}")


def read_folding(path: Path, lexicon: Lexicon) -> np.ndarray:
    """A matrix (pdfs, states) whose rows sum to 1. A pdf that phones share is divided among them.

    The table is the output of Kaldi's `show-transitions`, or has lines `pdf phone state`.
    """
    text = read_text(path)
    rows = [(pdf, phone, state) for phone, state, *pdfs in _TRANSITION_STATE.findall(text) for pdf in pdfs if pdf]
    if not (rows := rows or _PLAIN_ROW.findall(text)):
        raise InputError(f"{path} is no table of states. Make one with `show-transitions phones.txt final.mdl`.")
    lengths: dict[str, int] = defaultdict(int)
    for _, phone, state in rows:
        lengths[phone] = max(lengths[phone], int(state) + 1)
    first = {phone: STATES_PER_PHONE * monophone(phone, lexicon, path) for phone in lengths}
    folding = np.zeros((max(int(pdf) for pdf, *_ in rows) + 1, lexicon.states), np.float32)
    for pdf, phone, state in rows:
        # Kaldi's silence has five states and a chain model's phones one, so each covers its share of our three.
        start, end = (first[phone] + STATES_PER_PHONE * k // lengths[phone] for k in (int(state), int(state) + 1))
        folding[int(pdf), start : max(end, start + 1)] = 1
    return folding / folding.sum(axis=1, keepdims=True).clip(1)


def state_table(lexicon: Lexicon) -> str:
    """Our own states in the plain form that `read_folding` reads."""
    return "".join(
        f"{state} {lexicon.phones[state // STATES_PER_PHONE]} {state % STATES_PER_PHONE}\n"
        for state in range(lexicon.states)
    )
