"""List files of calls, and trackers' output for them, in the challenges' own forms."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from phonetrack.errors import InputError, some_of
from phonetrack.outputs import write_whole
from phonetrack.text import read_text
from tracking.beliefs import Belief
from tracking.calls import dstc1
from tracking.calls.challenge import Call, Challenge, Record, decoded
from tracking.calls.dstc2 import Dstc2
from tracking.dialogue import Dialogue

MOST_FAULTS = 20  # that are spelt out


class Calls(NamedTuple):
    challenge: Challenge
    calls: list[Call]

    @property
    def dialogues(self) -> list[Dialogue]:
        """What trackers take: each stretch between restarts."""
        return [stretch for call in self.calls for stretch in call.stretches]


class _Session(Record):
    session_id: str
    turns: list[Any]


class _Output(Record):
    sessions: list[_Session]


class _Provenance(Record):
    trained_on: int = 0


def is_call_list(path: Path) -> bool:
    return not path.is_dir() and path.suffix.lower() != ".json"


def read_calls(listing: Path, data_root: Path | None = None, *, labelled: bool = True) -> Calls:
    """The calls whose folders a list file names. Every malformed one is reported, and none is left out.

    Without `data_root`, the folders are sought beside the list, or in a `data` folder beside or above it.
    """
    names = [line.strip().replace("\\", "/") for line in read_text(listing).splitlines() if line.strip()]
    near = list(listing.resolve().parents)[:3]
    roots = [data_root] if data_root else [near[0], *(folder / "data" for folder in near)]
    found = ((root, name) for name in names for root in roots)
    logs = (dstc1.Dstc1.log_name, Dstc2.log_name)
    if not (first := next(((r, log) for r, name in found for log in logs if (r / name / log).is_file()), None)):
        raise InputError(f"None of the {len(names)} calls in {listing} was found. Name their folder with --data-root.")
    challenge = Dstc2.beside(listing) if first[1] == Dstc2.log_name else dstc1.Dstc1(listing.stem, dstc1.CONTEXT)
    calls: dict[str, Call] = {}
    faults = []
    for name in names:
        try:
            call = challenge.read_call(first[0] / name, labelled=labelled)
            if calls.setdefault(call.id, call) is not call:
                faults.append(f"{listing} names the call {call.id} twice.")
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join([f"{len(faults)} of {len(names)} calls cannot be used:", *faults[:MOST_FAULTS]]))
    return Calls(challenge, list(calls.values()))


def write_output(
    path: Path, calls: Calls, beliefs: Sequence[Sequence[Belief]], seconds: float, trained_on: int = 0
) -> None:
    """`beliefs` are those of `calls.dialogues`, of which the tracker may have been `trained_on` some."""
    turns = map(calls.challenge.written, itertools.chain.from_iterable(beliefs))
    sessions = [{"session-id": call.id, "turns": list(itertools.islice(turns, call.turns))} for call in calls.calls]
    content = {"dataset": calls.challenge.name, "wall-time": seconds, "sessions": sessions}
    write_whole(path, msgspec.json.encode(content | ({"trained-on": trained_on} if trained_on else {})))


def read_trained_on(path: Path) -> int:
    return decoded(path, _Provenance).trained_on


def read_output(path: Path, calls: Calls) -> list[list[Belief]]:
    """Any tracker's beliefs for each call. They must cover every turn of these calls, and no others."""
    sessions = decoded(path, _Output).sessions
    by_id = {each.session_id: each.turns for each in sessions}
    if missing := [call.id for call in calls.calls if call.id not in by_id]:
        raise InputError(f"{path} lacks these calls of {calls.challenge.name}: {some_of(missing, 3)}.")
    if len(sessions) > len(calls.calls):
        raise InputError(f"{path} has {len(sessions)} calls, and {calls.challenge.name} has {len(calls.calls)}.")
    beliefs: list[list[Belief]] = []
    for call in calls.calls:
        if len(by_id[call.id]) != call.turns:
            raise InputError(f"{path} has {len(by_id[call.id])} turns for the call {call.id}, which has {call.turns}.")
        beliefs.append([])
        for number, written in enumerate(by_id[call.id]):
            try:
                beliefs[-1].append(calls.challenge.belief(written))
            except (ValueError, msgspec.ValidationError) as error:
                raise InputError(f"{path}, call {call.id}, turn {number}: {error}.") from None
    return beliefs
