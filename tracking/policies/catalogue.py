"""Every policy by name."""

from phonetrack.registry import Registry
from tracking.policies.informed import InformedPolicy
from tracking.policies.interface import Policy
from tracking.trackers.interface import Tracker
from tracking.trackers.joint.replies import Replies

POLICIES = Registry(
    "policy",
    "tracking.policies.interface:Policy",
    {
        "informed": "tracking.policies.informed:InformedPolicy",
        "thresholds": "tracking.policies.thresholds:ThresholdPolicy",
    },
)


def new_policy(name: str, tracker: Tracker, patience: float) -> Policy:
    """The informed policy shares the tracker's model of the user, if that has one. Others take no arguments."""
    if (kind := POLICIES.named(name)) is InformedPolicy:
        return InformedPolicy(patience, getattr(tracker, "replies", Replies()))
    return kind()
