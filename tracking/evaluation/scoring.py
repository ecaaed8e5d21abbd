"""Tracking accuracy: every turn against the true goal, averaged over speakers and then vocabularies."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tracking.beliefs import Belief, over_goals, over_values
from tracking.dialogue import Dialogue

RESAMPLES = 2000


class Outcome(NamedTuple):
    dialogue: Dialogue
    right: np.ndarray  # (turns, 1 + slots): was the best joint goal right, and each slot's best value?


def outcomes(dialogues: Sequence[Dialogue], beliefs: Sequence[Sequence[Belief]]) -> list[Outcome]:
    found = []
    for dialogue, own in zip(dialogues, beliefs, strict=True):
        ontology = dialogue.context.domain.ontology
        belief = over_values(own, ontology)
        joint = over_goals(own, ontology).argmax(axis=1) == ontology.goals.index(dialogue.goal)
        best = np.transpose([span.start + belief[:, span].argmax(axis=1) for span in ontology.spans.values()])
        found.append(Outcome(dialogue, np.c_[joint, best == ontology.places(dialogue.goal)]))
    return found


def _by_speaker(vocabularies: Sequence[Sequence[Outcome]]) -> dict[str, list[list[Outcome]]]:
    cells: dict[str, list[list[Outcome]]] = defaultdict(list)
    for vocabulary in vocabularies:
        for speaker in sorted({outcome.dialogue.speaker for outcome in vocabulary}):
            cells[speaker].append([outcome for outcome in vocabulary if outcome.dialogue.speaker == speaker])
    return cells


def _estimate(speakers: Iterable[list[list[Outcome]]]) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    means, replicates = map(np.array, zip(*(_resampled_takes(each, rng) for each in speakers), strict=True))
    drawn = rng.integers(len(means), size=(len(means), RESAMPLES))
    overall = replicates[drawn, rng.integers(RESAMPLES, size=drawn.shape)].mean(axis=0)
    return means.mean(axis=0), np.percentile(overall, [2.5, 97.5], axis=0).T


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
    fresh = [[Outcome(dialogue, right[: dialogue.fresh_turns]) for dialogue, right in each] for each in differences]
    whole, early = (
        {key: figures[key] for key in ("joint", "joint_interval", "mean")}
        for figures in (accuracy(differences, least=-1), accuracy(fresh, least=-1))
    )
    return whole | {"before_replay": early}


def _resampled_takes(vocabularies: list[list[Outcome]], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """One speaker's means, and bootstrap replicates of them that resample takes and never turns or dialogues.

    A dialogue rests on several takes, so the bootstrap is linearised: each take moves the figure by the
    residuals of the dialogues that used it. More dialogues from the same takes do not narrow the interval.
    """
    influence: dict[tuple[str, int], Any] = defaultdict(float)
    means = []
    for cell in vocabularies:
        sums, turns = np.array([it.right.sum(axis=0) for it in cell]), np.array([[len(it.right)] for it in cell])
        means.append(sums.sum(axis=0) / turns.sum())
        for outcome, residuals in zip(cell, (sums - means[-1] * turns) / turns.sum() / len(vocabularies), strict=True):
            for take in sorted(outcome.dialogue.takes):
                influence[take] += residuals
    counts = rng.multinomial(len(influence), np.full(len(influence), 1 / len(influence)), size=RESAMPLES)
    return (centre := np.mean(means, axis=0)), centre + (counts - 1) @ np.array(list(influence.values()))
