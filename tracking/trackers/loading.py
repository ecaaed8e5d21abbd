"""Loading whatever tracker was saved. Only its own module is imported, since most kinds need no torch."""

import json
from pathlib import Path
from pkgutil import resolve_name

from phonetrack.errors import InputError, unknown_name
from phonetrack.storage import reading
from phonetrack.text import read_text
from tracking.trackers.interface import DESCRIPTION, Tracker

CLASSES = {
    "phonetrack-combined-tracker": "combined:Combined",
    "phonetrack-in-domain-tracker": "in_domain:InDomain",
    "phonetrack-joint-tracker": "joint:Joint",
    "phonetrack-lstm-tracker": "lstm:LstmTracker",
    "phonetrack-maxent-tracker": "maxent:MaxEntTracker",
    "phonetrack-partition-tracker": "partition:PartitionTracker",
    "phonetrack-rule-tracker": "rules:Rule",
}


def load_tracker(folder: Path) -> Tracker:
    text = read_text(folder / DESCRIPTION)
    with reading(folder / DESCRIPTION):
        if (label := json.loads(text)["format"]) not in CLASSES:
            raise InputError(f"{folder}: {unknown_name('tracker format', str(label), CLASSES)}")
        return resolve_name(f"{__package__}.{CLASSES[label]}").load(folder)
