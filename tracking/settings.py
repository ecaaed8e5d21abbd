"""The settings of a study of trackers: its dialogues, the rows of its tables, and its closed-loop test."""

from typing import Literal

from pydantic import Field, field_validator

from phonetrack.errors import InputError
from phonetrack.registry import is_users_name
from phonetrack.settings import Settings, checked_name
from tracking.policies import PATIENCE
from tracking.policies.catalogue import POLICIES
from tracking.trackers.catalogue import TRACKERS, filters_name
from tracking.trackers.settings import TrackerSettings

Table = Literal["unseen", "few_seen"]
BASELINE = "Baseline"  # the row of the rules that collect the dialogues


class SimulateSettings(Settings):
    ontology: str = ""  # a file; without one, the largest bundled ontology that the corpus can fill
    users: tuple[str, ...] = ()  # speakers or groups; without any, all target speakers
    vocabularies: int = Field(default=1, ge=1, le=100)
    dialogues: int = Field(default=1000, ge=10, le=1_000_000)  # in each domain
    test_dialogues: int = Field(default=0, ge=0, le=1_000_000)  # in B, if that should have another number
    extra_dialogues: int = Field(default=200, ge=0, le=1_000_000)  # in B, for training
    tuning_dialogues: int = Field(default=180, ge=1, le=100_000)  # for each pair of thresholds
    oracle_accuracy: bool = False
    # What Casanueva et al. leave open. At their defaults these are not written down, so earlier runs stay up to date.
    reward: float = Field(default=20, gt=0, exclude_if=lambda it: it == 20)  # for the right command; a turn costs 1
    most_turns: int = Field(default=20, ge=1, le=200, exclude_if=lambda it: it == 20)
    sharpness: float = Field(default=1, gt=0, le=100, exclude_if=lambda it: it == 1)  # multiplies the log scores


class TrackSettings(TrackerSettings):
    # Trackers trained in A alone, and with the extra dialogues of B as well.
    unseen: tuple[str, ...] = ("General", "ValAcc", "PostSeq")
    few_seen: tuple[str, ...] = ()
    phone_encoder: str = ""  # a folder from `tracker encoder`, for ValPhEnc
    once_spoken: bool = Field(default=False, exclude_if=lambda it: not it)  # score no turn before every slot was said

    @field_validator("unseen", "few_seen")
    @classmethod
    def _spelt_one_way(cls, rows: tuple[str, ...]) -> tuple[str, ...]:
        try:
            return tuple(
                dict.fromkeys(_row_name(each) for each in rows if each.lower() not in ("baseline", "wang-lemon"))
            )
        except InputError as error:
            raise ValueError(f"{error} The other trackers are {', '.join(TRACKERS.names)}.") from None


def _row_name(row: str) -> str:
    """A row names a tracker, or the features of value filters."""
    if row.lower() != "lstm" and (tracker := TRACKERS.find(row)):
        return tracker
    return row if is_users_name(row) else filters_name(row)


class ControlSettings(Settings):
    dialogues: int = Field(default=0, ge=0, le=1_000_000)  # for each system and vocabulary; 0 leaves the stage out
    tuning_dialogues: int = Field(default=360, ge=1, le=100_000)  # for each policy that is tried
    patience: float = Field(default=PATIENCE, gt=0)
    rejection: bool = True  # as in live use
    intrusions: float = Field(default=0.05, ge=0, le=0.9)  # the share of sounds in a dialogue that are no answer
    policies: tuple[str, ...] = ()  # more to test, each with Joint and with every tracker of the user's own

    @field_validator("policies")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(checked_name(POLICIES), names))


class CallSettings(Settings):
    wanted: bool = False
    # DSTC list files. Without the second, each half of the first is one set.
    train_a: str = ""
    train_b: str = ""
    test_list: str = ""
    data_root: str = ""
    threshold: float = Field(default=0.95, gt=0, lt=1)  # of prior adaptation

    @property
    def used(self) -> bool:
        return bool(self.wanted or self.train_a or self.test_list)
