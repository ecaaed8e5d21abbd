"""Closed-loop evaluation: how often a system carries out the right command, and in how many turns."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from phonetrack.progress import tracked
from phonetrack.workers import in_parallel
from tracking.evaluation.scoring import Outcome, speaker_means
from tracking.policies.catalogue import new_policy
from tracking.policies.interface import Policy
from tracking.policies.thresholds import ThresholdPolicy
from tracking.settings import ControlSettings
from tracking.simulation.dialogues import Episode, simulate
from tracking.simulation.speaker import RecordedSpeaker
from tracking.simulation.user import LEVELS, OTHER_LEVELS
from tracking.trackers.interface import Tracker

MEASURES = ("success", "wrong", "turns", "reward")
PATIENCES = (2, 3, 6, 12, 25, 50, 100, 400)  # the points of our curve


class Trial(NamedTuple):
    """One vocabulary's domain B, and the trackers that were trained in its domain A."""

    training: Sequence[RecordedSpeaker]  # on which policies are tuned
    test: Sequence[RecordedSpeaker]
    trackers: Mapping[str, Tracker]
    seed: Sequence[int]
    rejection: bool

    def reward(self, tracker: Tracker, policy: Policy, count: int) -> float:
        episodes = simulate(self.training, tracker, [policy], count, [*self.seed, 5], LEVELS, rejection=self.rejection)
        return sum(each.reward for each in episodes)

    def tested(self, tracker: Tracker, policy: Policy, count: int) -> list[Episode]:
        """On test takes, with users who behave unlike those that anything was trained or tuned on."""
        return simulate(self.test, tracker, [policy], count, [*self.seed, 6], OTHER_LEVELS, rejection=self.rejection)


def figures(vocabularies: Sequence[Sequence[Episode]]) -> dict[str, Any]:
    """Means over all dialogues, failed ones too, with intervals that resample speakers and takes."""

    def outcome(each: Episode) -> Outcome:
        wrong = each.done is not None and not each.success
        return Outcome(each.dialogue, np.array([[each.success, wrong, each.utterances, each.reward]], float))

    means, intervals = speaker_means([list(map(outcome, own)) for own in vocabularies])
    intervals[:2] = intervals[:2].clip(0, 1)
    named, spans = (dict(zip(MEASURES, each.tolist(), strict=True)) for each in (means, intervals))
    return named | {"intervals": spans}


def paper_system(trials: Sequence[Trial], names: Sequence[str], settings: ControlSettings) -> dict[str, Any]:
    """The one of the paper's trackers, and the thresholds, that earn the most reward on training takes."""
    grid = [(name, policy) for name in names for policy in ThresholdPolicy.grid()]

    def rewards(options: Sequence[tuple[str, ThresholdPolicy]], count: int) -> list[float]:
        def reward(option: tuple[str, ThresholdPolicy]) -> float:
            return sum(trial.reward(trial.trackers[option[0]], option[1], count) for trial in trials)

        return list(tracked(in_parallel(reward, options), "tuning", len(options)))

    # Most of the grid is hopeless, which a few dialogues show. The best eighth gets them all.
    rough = rewards(grid, -(-settings.tuning_dialogues // 6))
    finalists = [grid[i] for i in np.argsort(rough)[::-1][: max(len(grid) // 8, 4)]]
    name, chosen = finalists[np.argmax(rewards(finalists, settings.tuning_dialogues))]

    def measured(policy: ThresholdPolicy, count: int) -> dict[str, Any]:
        return figures([it.tested(it.trackers[name], policy, count) for it in trials]) | {"thresholds": policy[:2]}

    jobs = [(chosen, settings.dialogues), *((policy, -(-settings.dialogues // 3)) for policy in ThresholdPolicy.grid())]
    system, *curve = tracked(in_parallel(lambda job: measured(*job), jobs), "testing", len(jobs))
    return system | {"tracker": name, "curve": curve}


def tested_system(
    trials: Sequence[Trial], settings: ControlSettings, tracker: str, policy: str = "informed", *, curve: bool = False
) -> dict[str, Any]:
    """One tracker with one policy, which is not tuned. With `curve`, also at other degrees of patience."""

    def measured(patience: float, count: int) -> dict[str, Any]:
        episodes = [
            it.tested(it.trackers[tracker], new_policy(policy, it.trackers[tracker], patience), count) for it in trials
        ]
        return figures(episodes) | {"patience": patience}

    points = [
        measured(each, -(-settings.dialogues // 3)) for each in tracked(PATIENCES * curve, "curve", len(PATIENCES))
    ]
    return measured(settings.patience, settings.dialogues) | {"tracker": tracker, "curve": points}
