"""Training the value filters from Python. The family itself is in `tracking.trackers.lstm`."""

from tracking.trackers.lstm.tracker import train_filters
from tracking.trackers.settings import LstmSettings

__all__ = ["LstmSettings", "train_filters"]
