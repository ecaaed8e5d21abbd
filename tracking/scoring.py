"""Tracking accuracy: every turn against the true goal, averaged over speakers and then vocabularies."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tracking.dialogue import Dialogue

RESAMPLES = 2000


class Outcome(NamedTuple):
    dialogue: Dialogue
    right: np.ndarray  # (turns, 1 + slots): was the best joint goal right, and each slot's best value?


def outcomes(dialogues: Sequence[Dialogue], beliefs: Sequence[np.ndarray]) -> list[Outcome]:
    found = []
    for dialogue, belief in zip(dialogues, beliefs, strict=True):
        ontology = dialogue.context.domain.ontology
        joint = ontology.joint(belief).argmax(axis=1) == ontology.goals.index(dialogue.goal)
        best = np.transpose([span.start + belief[:, span].argmax(axis=1) for span in ontology.spans.values()])
        found.append(Outcome(dialogue, np.c_[joint, best == ontology.places(dialogue.goal)]))
    return found


def accuracy(vocabularies: Sequence[Sequence[Outcome]], *, least: float = 0) -> dict[str, Any]:
    """The figures of one tracker, as fractions: `joint`, `slots`, their `mean`, and those of each speaker."""
    cells: dict[str, list[list[Outcome]]] = defaultdict(list)
    for vocabulary in vocabularies:
        for speaker in sorted({outcome.dialogue.speaker for outcome in vocabulary}):
            cells[speaker].append([outcome for outcome in vocabulary if outcome.dialogue.speaker == speaker])

    def by_speaker(turns: slice) -> np.ndarray:
        means = [[np.vstack([o.right[turns] for o in cell]).mean(axis=0) for cell in each] for each in cells.values()]
        return np.mean(means, axis=1)

    def named(figures: np.ndarray) -> dict[str, Any]:
        return {"joint": float(figures[0]), "slots": figures[1:].tolist(), "mean": float(figures[1:].mean())}

    every_turn = by_speaker(slice(None))
    rng = np.random.default_rng(0)
    replicates = np.array([_resampled_takes(each, rng) for each in cells.values()])
    drawn = rng.integers(len(cells), size=(len(cells), RESAMPLES))
    overall = replicates[drawn, rng.integers(RESAMPLES, size=drawn.shape)].mean(axis=0)
    return {
        **named(every_turn.mean(axis=0)),
        "joint_interval": _interval(overall, least),
        "last_turn": named(by_speaker(slice(-1, None)).mean(axis=0)),
        "speakers": {
            speaker: named(figures) | {"joint_interval": _interval(own, least)}
            for speaker, figures, own in zip(cells, every_turn, replicates, strict=True)
        },
    }


def gain(ours: Sequence[Sequence[Outcome]], theirs: Sequence[Sequence[Outcome]]) -> dict[str, Any]:
    """How much more accurate one tracker is than another on the same dialogues, with a paired interval."""
    differences = [
        [Outcome(a.dialogue, a.right.astype(int) - b.right) for a, b in zip(*pair, strict=True)]
        for pair in zip(ours, theirs, strict=True)
    ]
    figures = accuracy(differences, least=-1)
    return {key: figures[key] for key in ("joint", "joint_interval", "mean")}


def _resampled_takes(vocabularies: list[list[Outcome]], rng: np.random.Generator) -> np.ndarray:
    """Bootstrap replicates of one speaker's joint accuracy, resampling takes and never turns or dialogues.

    A dialogue rests on several takes, so the bootstrap is linearised: each take moves the figure by the
    residuals of the dialogues that used it. More dialogues from the same takes do not narrow the interval.
    """
    influence: dict[tuple[str, int], float] = defaultdict(float)
    centre = 0.0
    for cell in vocabularies:
        right, turns = np.array([(outcome.right[:, 0].sum(), len(outcome.right)) for outcome in cell]).T
        mean = right.sum() / turns.sum()
        centre += mean / len(vocabularies)
        for outcome, residual in zip(cell, (right - mean * turns) / turns.sum(), strict=True):
            for take in sorted(outcome.dialogue.takes):
                influence[take] += residual / len(vocabularies)
    counts = rng.multinomial(len(influence), np.full(len(influence), 1 / len(influence)), size=RESAMPLES)
    return centre + (counts - 1) @ np.array(list(influence.values()))


def _interval(replicates: np.ndarray, least: float) -> list[float]:
    return np.percentile(replicates, [2.5, 97.5]).clip(least, 1).tolist()
