"""Every tracker and tracker feature by name. Only the module that is asked for is imported, as most need no torch."""

import json
from pathlib import Path

from phonetrack.registry import Registry, is_users_name
from phonetrack.storage import reading
from phonetrack.text import read_text
from tracking.trackers.interface import DESCRIPTION, Tracker

TRACKERS = Registry(
    "tracker",
    "tracking.trackers.interface:Tracker",
    {
        "Top": "tracking.trackers.rules:Top",
        "top-dstc1": "tracking.trackers.rules:FirstTop",
        "Focus": "tracking.trackers.rules:Focus",
        "wang-lemon": "tracking.trackers.rules:WangLemon",
        "lstm": "tracking.trackers.lstm.tracker:LstmTracker",
        "MaxEnt": "tracking.trackers.maxent.tracker:MaxEntTracker",
        "Partition": "tracking.trackers.partition:PartitionTracker",
        "Combined": "tracking.trackers.combined:Combined",
        "Joint": "tracking.trackers.joint.tracker:Joint",
        "Best": "tracking.trackers.best:Best",
    },
)
# The value filters' inputs, in the order in which stored weights expect them.
FEATURES = Registry(
    "tracker feature",
    "tracking.trackers.features:Feature",
    {
        **{
            name: f"tracking.trackers.lstm.command_features:{name}"
            for name in ("General", "ValAcc", "PhSeq", "PostSeq", "ValPhEnc", "ValId")
        },
        **{name: f"tracking.trackers.lstm.call_features:{name}" for name in ("Acts", "Words")},
        **{name: f"tracking.trackers.lstm.near_words:{name}" for name in ("NearWords", "ValueWords")},
    },
)
GENERAL = "General"  # the feature that all value filters have


def feature_names(description: str) -> list[str]:
    """The features of value filters named like 'ValAcc-PostSeq' or 'valacc,postseq'. Nothing is imported."""
    wanted = dict.fromkeys([GENERAL, *map(FEATURES.spelling, description.replace(",", "-").split("-"))])
    return [*(name for name in FEATURES.names if name in wanted), *filter(is_users_name, wanted)]


def filters_name(description: str) -> str:
    """The one spelling of a set of features."""
    names = feature_names(description)
    return "-".join(names[1:] or names)


def load_tracker(folder: str | Path) -> Tracker:
    """Whatever tracker was saved. One of a user's own class needs that class's module to be imported already."""
    path = Path(folder, DESCRIPTION)
    with reading(path):
        description = json.loads(read_text(path))
        family = description["format"].removeprefix("phonetrack-").removesuffix("-tracker")
        return TRACKERS.stored(description.get("class") or description.get("rule") or family).load(path.parent)
