"""How each family of trackers is trained."""

from typing import Literal

from pydantic import Field

from phonetrack.settings import Settings

# How the value filters learn from calls, unless the user says otherwise. Chosen on DSTC2's development calls.
FOR_CALLS = {"epochs": 6, "batch": 16, "optimiser": "adam", "learning_rate": 0.01, "dropout": 0.3, "other_values": 12}
FOR_CALLS |= {"validation": 0.05}


class LstmSettings(Settings):
    epochs: int = Field(default=60, ge=1, le=10_000)
    seeds: int = Field(default=3, ge=1, le=100)
    validation: float = Field(default=0.2, gt=0, lt=1)
    batch: int = Field(default=32, ge=1)
    optimiser: Literal["sgd", "adam"] = "sgd"
    dropout: float = Field(default=1, ge=0, le=1.5)  # times the paper's 0.2 and 0.5
    learning_rate: float = Field(default=0.5, gt=0)
    momentum: float = Field(default=0.9, ge=0, lt=1)  # of SGD
    weight_decay: float = Field(default=0.01, ge=0)  # of Adam
    other_values: int = Field(default=3, ge=1)  # of each slot that a training step samples, beside the right ones


class MaxEntSettings(Settings):
    features: tuple[Literal["paper", "recency"], ...] = ("paper", "recency")
    prior_penalty: float = Field(default=10, ge=0)  # L1 weights
    penalty: float = Field(default=3, ge=0)
    least_gain: float = Field(default=0.1, ge=0)  # for each iteration, or training stops
    two_step: bool = False  # DM_COND: first the features that owe nothing to confirmations, then the others


class PartitionSettings(Settings):
    partitions: int = Field(default=15, ge=2)  # for each slot
    n_best: int = Field(default=10, ge=1)
    slip: float = Field(default=0.05, gt=0, lt=0.5)  # the chance that a user says what they do not mean


class TrackerSettings(LstmSettings):
    maxent: MaxEntSettings = MaxEntSettings()
    partition: PartitionSettings = PartitionSettings()
