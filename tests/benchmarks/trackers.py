"""Tracker training beside one SGD step a dialogue: `python -m tests.benchmarks.trackers DIALOGUE_FILE [FEATURES]`.

Both train the same filters on one core, with the same validation dialogues. The plain way takes a step for each
dialogue with all of its values in one batch, at the best of a few learning rates. We then need its lowest loss.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch

from tracking.dialogue_files import read_sets
from tracking.trackers.lstm.tracker import train_filters
from tracking.trackers.settings import LstmSettings

PLAIN_EPOCHS, PLAIN_RATES = 10, (0.1, 0.3, 1)


def trained(features, dialogues, settings):
    """The lowest validation loss so far after each epoch, and the seconds that an epoch takes."""
    began = time.perf_counter()
    losses = train_filters(features, dialogues, settings, 0).validation_loss
    return np.minimum.accumulate(losses), (time.perf_counter() - began) / settings.epochs


def compare(path, features="General"):
    torch.set_num_threads(1)
    dialogues = read_sets(Path(path))[0].dialogues
    trained(features, dialogues[:50], LstmSettings(epochs=1))  # warms the libraries up
    plain = LstmSettings(epochs=PLAIN_EPOCHS, batch=1, other_values=10**6, momentum=0)
    runs = [trained(features, dialogues, plain.updated({"learning_rate": rate})) for rate in PLAIN_RATES]
    losses, pace = min(runs, key=lambda run: run[0][-1])
    target, theirs = losses[-1], pace * (1 + losses.argmin())
    print(f"one step a dialogue: loss {target:.4f} after {theirs:.1f} s, {pace:.2f} s an epoch")
    losses, pace = trained(features, dialogues, LstmSettings())
    if losses[-1] > target:
        sys.exit(f"phonetrack did not get there: {losses[-1]:.4f}")
    ours = pace * (1 + np.argmax(losses <= target))
    print(f"phonetrack: that loss after {ours:.1f} s, {theirs / ours:.1f} times as fast, {pace:.2f} s an epoch")


if __name__ == "__main__":
    compare(*sys.argv[1:])
