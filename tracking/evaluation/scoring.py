"""Tracking accuracy: every turn against the true goal, averaged over speakers and then vocabularies."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from phonetrack.intervals import half_width, standard_error
from tracking.beliefs import Belief, over_goals, over_values
from tracking.dialogue import Dialogue
from tracking.ontology import YES

NORMAL_95 = 1.96


class Outcome(NamedTuple):
    dialogue: Dialogue
    right: np.ndarray  # (turns, 1 + slots): was the best joint goal right, and each slot's best value?


def outcomes(
    dialogues: Sequence[Dialogue], beliefs: Sequence[Sequence[Belief]], *, once_spoken: bool = False
) -> list[Outcome]:
    """With `once_spoken`, turns count only from the one by which the user has given every slot, or else the last."""
    found = []
    for dialogue, own in zip(dialogues, beliefs, strict=True):
        ontology = dialogue.context.domain.ontology
        belief = over_values(own, ontology)
        joint = over_goals(own, ontology).argmax(axis=1) == ontology.goals.index(dialogue.goal)
        best = np.transpose([span.start + belief[:, span].argmax(axis=1) for span in ontology.spans.values()])
        first = _all_spoken(dialogue) if once_spoken else 0
        found.append(Outcome(dialogue, np.c_[joint, best == ontology.places(dialogue.goal)][first:]))
    return found


def _all_spoken(dialogue: Dialogue) -> int:
    domain = dialogue.context.domain
    unspoken = {domain.commands[place] for place in domain.ontology.places(dialogue.goal)}
    for number, (turn, source) in enumerate(zip(dialogue.turns, dialogue.sources, strict=True)):
        confirmed = domain.ontology.pairs.get(turn.system[0][1:]) if source.word == YES else None
        if not (unspoken := unspoken - {source.word if confirmed is None else domain.commands[confirmed]}):
            return number
    return len(dialogue.turns) - 1


def _by_speaker(vocabularies: Sequence[Sequence[Outcome]]) -> dict[str, list[list[Outcome]]]:
    cells: dict[str, list[list[Outcome]]] = defaultdict(list)
    for vocabulary in vocabularies:
        for speaker in sorted({outcome.dialogue.speaker for outcome in vocabulary}):
            cells[speaker].append([outcome for outcome in vocabulary if outcome.dialogue.speaker == speaker])
    return cells


def _estimate(speakers: Iterable[list[list[Outcome]]]) -> tuple[np.ndarray, np.ndarray]:
    """With several speakers the interval covers other speakers like them, and with one that speaker's new takes."""
    means, errors = map(np.array, zip(*map(_mean_over_takes, speakers), strict=True))
    half = NORMAL_95 * np.sqrt((errors**2).sum(axis=0)) / len(means)
    if len(means) > 1:  # speakers who happen to agree exactly say nothing of how speakers differ
        half = np.where(np.ptp(means, axis=0) > 1e-12, half_width(standard_error(means), len(means)), half)
    return (mean := means.mean(axis=0)), np.c_[mean - half, mean + half]


def speaker_means(vocabularies: Sequence[Sequence[Outcome]]) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each column over a speaker's turns, then over speakers, and its 95% interval (columns, 2)."""
    return _estimate(_by_speaker(vocabularies).values())


def accuracy(vocabularies: Sequence[Sequence[Outcome]], *, least: float = 0) -> dict[str, Any]:
    """The figures of one tracker, as fractions: `joint`, `slots`, their `mean`, and those of each speaker."""

    def named(means: np.ndarray, intervals: np.ndarray) -> dict[str, Any]:
        figures = {"joint": float(means[0]), "slots": means[1:].tolist(), "mean": float(means[1:].mean())}
        return figures | {"joint_interval": intervals[0].clip(least, 1).tolist()}

    last_turns = [[Outcome(dialogue, right[-1:]) for dialogue, right in each] for each in vocabularies]
    return named(*speaker_means(vocabularies)) | {
        "last_turn": named(*speaker_means(last_turns)),
        "speakers": {speaker: named(*_estimate([own])) for speaker, own in _by_speaker(vocabularies).items()},
    }


def gain(ours: Sequence[Sequence[Outcome]], theirs: Sequence[Sequence[Outcome]]) -> dict[str, Any]:
    """How much more accurate one tracker is than another on the same dialogues, with a paired interval.

    `before_replay` has the same for the turns of each dialogue that come before any take is played again.
    """
    differences = [
        [Outcome(a.dialogue, a.right.astype(int) - b.right) for a, b in zip(*pair, strict=True)]
        for pair in zip(ours, theirs, strict=True)
    ]

    def before_replay(dialogue: Dialogue, right: np.ndarray) -> Outcome:
        return Outcome(dialogue, right[: max(dialogue.fresh_turns - (len(dialogue.turns) - len(right)), 1)])

    fresh = [[before_replay(*outcome) for outcome in each] for each in differences]
    whole, early = (
        {key: figures[key] for key in ("joint", "joint_interval", "mean")}
        for figures in (accuracy(differences, least=-1), accuracy(fresh, least=-1))
    )
    return whole | {"before_replay": early}


def _mean_over_takes(vocabularies: list[list[Outcome]]) -> tuple[np.ndarray, np.ndarray]:
    """One speaker's means, and their standard errors, which count takes and never turns or dialogues.

    A dialogue rests on several takes, so each take moves the figure by the residuals of the dialogues that used it.
    More dialogues from the same takes do not narrow the interval.
    """
    influence: dict[tuple[str, int], Any] = defaultdict(float)
    means = []
    for cell in vocabularies:
        sums, turns = np.array([it.right.sum(axis=0) for it in cell]), np.array([[len(it.right)] for it in cell])
        means.append(sums.sum(axis=0) / turns.sum())
        for outcome, residuals in zip(cell, (sums - means[-1] * turns) / turns.sum() / len(vocabularies), strict=True):
            for take in sorted(outcome.dialogue.takes):
                influence[take] += residuals
    moves = np.array(list(influence.values()) or [0 * means[0]])
    return np.mean(means, axis=0), np.sqrt(len(moves)) * moves.std(axis=0)
