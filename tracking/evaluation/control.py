"""Closed-loop evaluation: how often a system carries out the right command, and in how many turns."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from phonetrack.progress import tracked
from phonetrack.workers import in_parallel
from tracking.evaluation.scoring import Outcome, speaker_means
from tracking.policies.catalogue import new_policy
from tracking.policies.interface import Policy
from tracking.policies.thresholds import ThresholdPolicy
from tracking.settings import ControlSettings
from tracking.simulation.dialogues import Episode, false_commands, simulate
from tracking.simulation.speaker import RecordedSpeaker
from tracking.simulation.user import LEVELS, OTHER_LEVELS
from tracking.trackers.interface import Tracker

MEASURES = ("success", "wrong", "turns", "reward")
PATIENCES = (3, 6, 12, 25, 50, 100, 400)  # the points of our curve
THRESHOLDS = ThresholdPolicy.grid(0.99)
OTHER_WORDS = 3  # that are played to find false commands, for each test dialogue


class Trial(NamedTuple):
    """One vocabulary's domain B, and the trackers that were trained in its domain A."""

    training: Sequence[RecordedSpeaker]  # on which policies are tuned
    test: Sequence[RecordedSpeaker]
    trackers: Mapping[str, Tracker]
    seed: Sequence[int]
    settings: ControlSettings

    def cost(self, tracker: Tracker, policy: Policy, count: int) -> float:
        episodes = simulate(self.training, tracker, [policy], count, [*self.seed, 5], LEVELS, **self._sound)
        return sum(each.cost(self.settings.patience) for each in episodes)

    def tested(self, tracker: Tracker, policy: Policy, count: int) -> list[Episode]:
        """On test takes, with users who behave unlike those that anything was trained or tuned on."""
        return simulate(self.test, tracker, [policy], count, [*self.seed, 6], OTHER_LEVELS, **self._sound)

    @property
    def _sound(self) -> dict[str, Any]:
        """Without rejections, every sound is an answer."""
        return {"rejection": self.settings.rejection, "intrusions": self.settings.intrusions * self.settings.rejection}


def figures(vocabularies: Sequence[Sequence[Episode]]) -> dict[str, Any]:
    """Means over all dialogues, failed ones too, with intervals over speakers."""

    def outcome(each: Episode) -> Outcome:
        wrong = each.done is not None and not each.success
        return Outcome(each.dialogue, np.array([[each.success, wrong, each.utterances, each.reward]], float))

    means, intervals = speaker_means([list(map(outcome, own)) for own in vocabularies])
    intervals[:2] = intervals[:2].clip(0, 1)
    intervals[2] = intervals[2].clip(0)
    named, spans = (dict(zip(MEASURES, each.tolist(), strict=True)) for each in (means, intervals))
    return named | {"intervals": spans}


def _false_commands(trials: Sequence[Trial], name: str, policy: Callable[[Tracker], Policy]) -> dict[str, Any]:
    rates = [
        false_commands(it.test, tracker, policy(tracker), OTHER_WORDS * it.settings.dialogues, [*it.seed, 7])
        for it in trials
        for tracker in [it.trackers[name]]
    ]
    return {"false_commands": None if None in rates else float(np.mean(np.array(rates, float)))}


def paper_system(trials: Sequence[Trial], names: Sequence[str], settings: ControlSettings) -> dict[str, Any]:
    """The one of the paper's trackers, and the thresholds, that cost least on training takes.

    A wrong action and an undone command cost what they cost our policy.
    """
    grid = [(name, policy) for name in names for policy in THRESHOLDS]

    def costs(options: Sequence[tuple[str, ThresholdPolicy]], count: int) -> list[float]:
        def cost(option: tuple[str, ThresholdPolicy]) -> float:
            return sum(trial.cost(trial.trackers[option[0]], option[1], count) for trial in trials)

        return list(tracked(in_parallel(cost, options), "tuning", len(options)))

    # Most of the grid is hopeless, which a few dialogues show. The best eighth gets them all.
    rough = costs(grid, -(-settings.tuning_dialogues // 6))
    finalists = [grid[i] for i in np.argsort(rough)[: max(len(grid) // 8, 4)]]
    name, chosen = finalists[np.argmin(costs(finalists, settings.tuning_dialogues))]

    def measured(policy: ThresholdPolicy, count: int) -> dict[str, Any]:
        return figures([it.tested(it.trackers[name], policy, count) for it in trials]) | {"thresholds": policy[:2]}

    jobs = [(chosen, settings.dialogues), *((policy, -(-settings.dialogues // 3)) for policy in THRESHOLDS)]
    system, *curve = tracked(in_parallel(lambda job: measured(*job), jobs), "testing", len(jobs))
    return system | _false_commands(trials, name, lambda _: chosen) | {"tracker": name, "curve": curve}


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
    false = _false_commands(trials, tracker, lambda own: new_policy(policy, own, settings.patience))
    return measured(settings.patience, settings.dialogues) | false | {"tracker": tracker, "curve": points}


def on_equal_terms(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, float | None]:
    """What the best of `theirs`'s settings gives at our wrong actions and at our turns, or None if none gets there.

    A mixture of two settings counts too, so the figures lie on the lower hull of its curve.
    """
    points = np.array([(each["turns"], each["wrong"]) for each in (theirs, *theirs["curve"])])

    def least(wanted: np.ndarray, bounded: np.ndarray, bound: float) -> float | None:
        within = bounded <= bound
        share = (bound - bounded[within, None]) / (bounded[~within] - bounded[within, None])
        mixed = wanted[within, None] + share * (wanted[~within] - wanted[within, None])
        return float(min(wanted[within].min(), mixed.min(initial=np.inf))) if within.any() else None

    turns, wrong = points.T
    return {
        "turns_at_our_wrong": least(turns, wrong, ours["wrong"]),
        "wrong_at_our_turns": least(wrong, turns, ours["turns"]),
    }
