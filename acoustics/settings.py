"""Everything that decides what a recogniser becomes, and the named presets."""

from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from acoustics.frontend.settings import WIDEBAND, FeatureSettings, PerturbSettings
from phonetrack.errors import unknown_name
from phonetrack.registry import Registry
from phonetrack.settings import Settings, checked_name

if TYPE_CHECKING:
    from lhotse import CutSet

NETWORKS = Registry("network", "acoustics.training.networks:Network", {"tdnn": "acoustics.training.tdnn:Tdnn"})


class AlignSettings(Settings):
    iterations: int = Field(default=20, ge=1, le=200)
    components: int = Field(default=8, ge=1, le=64)
    # The GMM trains in memory on at most this many frames; everything is aligned.
    most_frames: int = Field(default=600_000, ge=1000)
    # In place of all that, a Kaldi system's alignments and the table of their ids. docs/kaldi.md has the commands.
    alignments: str = ""
    table: str = ""


class NetworkSettings(Settings):
    kind: str = Field(default="tdnn", exclude_if=lambda kind: kind == "tdnn")  # or a user's own `module:Class`
    cepstra: int = Field(default=24, ge=0, le=80)  # how many MFCCs it hears
    subtract_mean: bool = False  # theirs over the recording, which any sound beside the word would change
    channels: int = Field(default=24, ge=0, le=256)  # of two convolutions over the spectrum; 0 leaves them out
    width: int = Field(default=256, ge=8, le=4096)
    # The network takes one step for each `stride` frames, seeing `context` more frames on either side.
    stride: int = Field(default=4, ge=1, le=8)
    context: int = Field(default=3, ge=0, le=50)
    # One block each: how many steps back and ahead it looks. All zeros give a feed-forward network.
    reaches: tuple[Annotated[int, Field(ge=0, le=100)], ...] = (1, 2, 4, 8)
    # How much of the log prior is taken from a log posterior before the search.
    prior_weight: float = Field(default=0.3, ge=0, le=1)
    # A network favours the words that it trained on. In the search, any other word gets up to this many nats back.
    unheard_bonus: float = Field(default=60, ge=0, le=1000)
    disfluent: bool = True  # whether the search allows pauses, false starts and other departures from a pronunciation

    _known_kind = field_validator("kind")(checked_name(NETWORKS))


class MixSettings(Settings):
    # Spliced words for each real one, and how many more when the lexicon has words that were not recorded.
    splicing: float = Field(default=0.1, ge=0, le=10)
    unheard_splicing: float = Field(default=0.5, ge=0, le=10)
    noises: float = Field(default=0.01, ge=0, le=1)
    # The hardest speakers' takes are drawn up to this many times as often as the easiest ones'.
    balance: float = Field(default=6, ge=1, le=100)


class TrainSettings(MixSettings):
    epochs: int = Field(default=12, ge=1, le=10_000)
    batch: int = Field(default=64, ge=1, le=4096)
    learning_rate: float = Field(default=4e-3, gt=0, le=1)
    weight_decay: float = Field(default=0.05, ge=0, le=10)
    augmentation: float = Field(default=1, ge=0, le=2)
    # The shares of examples that are made disfluent, put in a room, and spoken over other talk.
    disfluency: float = Field(default=0.4, ge=0, le=1)
    rooms: float = Field(default=0.4, ge=0, le=1)
    talk: float = Field(default=0.35, ge=0, le=1)
    word_weight: float = Field(default=1, ge=0, le=100)  # of the word loss, beside the frames' cross-entropy
    realign: bool = True


class BaseTrainSettings(TrainSettings):
    # Begin with the hidden layers of the bundled English model, if the network has its shape.
    from_english: bool = True


class RecogniserSettings(Settings):
    seed: int = Field(default=0, ge=0, lt=2**32)
    perturb: PerturbSettings = PerturbSettings()
    features: FeatureSettings = FeatureSettings()
    align: AlignSettings = AlignSettings()
    network: NetworkSettings = NetworkSettings()
    train: BaseTrainSettings = BaseTrainSettings()
    adapt: TrainSettings = TrainSettings(
        epochs=8, batch=32, learning_rate=2e-3, balance=1, disfluency=0.2, rooms=0.25, talk=0.2
    )

    @model_validator(mode="after")
    def _has_inputs(self) -> Self:
        if not (self.network.cepstra or self.features.encoder or self.features.imported):
            raise ValueError("network.cepstra can be 0 only with a features.encoder")
        return self

    @property
    def starts_from_english(self) -> bool:
        features, usual = self.features, {"prior_weight": 0, "unheard_bonus": 0, "disfluent": True}
        same_input = features.bins == FeatureSettings().bins and features.sample_rate in (0, WIDEBAND)
        same_network = self.network.updated(usual) == NetworkSettings().updated(usual)
        # A frozen encoder, or Kaldi's features, give the first layer other inputs.
        same_input &= features.tuned or not (features.encoder or features.imported)
        return self.train.from_english and same_input and same_network

    def features_of(self, cuts: CutSet) -> FeatureSettings:
        """The features, with what they leave to the corpus filled in."""
        return self.features.updated({"sample_rate": WIDEBAND} if self.starts_from_english else {}).resolved(cuts)


# What the settings that release 0.1.0 did not have must be, for its models and runs to stay what they were.
_CLEAN = {"disfluency": 0, "rooms": 0, "talk": 0}
FIRST_RELEASE: dict[str, dict[str, Any]] = {
    "features": {"tuned": False},
    "network": {"subtract_mean": True, "channels": 0, "disfluent": False, "unheard_bonus": 35},
    "train": {**_CLEAN, "from_english": False},
    "adapt": _CLEAN,
}

_PLAIN = {
    "augmentation": 0,
    "word_weight": 0,
    "splicing": 0,
    "unheard_splicing": 0,
    "noises": 0,
    "balance": 1,
    "realign": False,
    **_CLEAN,
}
_FEED_FORWARD = {"stride": 1, "context": 5, "reaches": (0, 0), "prior_weight": 1}
PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "fast": {
        "align": {"iterations": 12, "components": 4},
        "train": {"epochs": 3, "disfluency": 0.1, "rooms": 0.05, "talk": 0.05},
        "adapt": {"epochs": 4},
    },
    # A feed-forward network on 11 spliced frames, trained with frame cross-entropy alone.
    "paper": {
        "network": FIRST_RELEASE["network"] | _FEED_FORWARD,
        "train": {"epochs": 8, "batch": 48, "from_english": False, **_PLAIN},
        "adapt": {"epochs": 3, "learning_rate": 1e-3, **_PLAIN},
    },
    "pretrained": {
        "features": {"encoder": "openai/whisper-base", "layer": 0, "tuned": True},
        "train": {"epochs": 6},
        "adapt": {"epochs": 3},
    },
}


def preset(name: str) -> dict[str, Any]:
    """The changes that a preset makes to `RecogniserSettings`."""
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    return PRESETS[name]
