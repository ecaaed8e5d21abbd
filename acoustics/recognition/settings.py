"""Everything that decides what a recogniser becomes, and the named presets."""

from typing import Any, Self

from pydantic import Field, model_validator

from acoustics.frontend.extract import FeatureSettings, PerturbSettings
from acoustics.hmm.flat_start import AlignSettings
from acoustics.network.layers import NetworkSettings
from acoustics.network.training import TrainSettings
from phonetrack.errors import unknown_name
from phonetrack.settings import Settings


class RecogniserSettings(Settings):
    seed: int = Field(default=0, ge=0, lt=2**32)
    perturb: PerturbSettings = PerturbSettings()
    features: FeatureSettings = FeatureSettings()
    align: AlignSettings = AlignSettings()
    network: NetworkSettings = NetworkSettings()
    train: TrainSettings = TrainSettings()
    adapt: TrainSettings = TrainSettings(epochs=6, batch=32, learning_rate=1e-3, balance=1)

    @model_validator(mode="after")
    def _has_inputs(self) -> Self:
        if not (self.network.cepstra or self.features.encoder or self.features.imported):
            raise ValueError("network.cepstra can be 0 only with a features.encoder")
        return self


_PLAIN = {
    "augmentation": 0,
    "word_weight": 0,
    "splicing": 0,
    "unheard_splicing": 0,
    "noises": 0,
    "balance": 1,
    "realign": False,
}
PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "fast": {
        "align": {"iterations": 12, "components": 4},
        "network": {"width": 128},
        "train": {"epochs": 8},
        "adapt": {"epochs": 4},
    },
    # A feed-forward network on 11 spliced frames, trained with frame cross-entropy alone.
    "paper": {
        "network": {"width": 256, "stride": 1, "context": 5, "reaches": (0, 0), "prior_weight": 1},
        "train": {"epochs": 8, **_PLAIN},
        "adapt": {"epochs": 3, **_PLAIN},
    },
    # The encoder has heard the context already, and is too slow to run on five copies of everything.
    "pretrained": {
        "perturb": {"rates": (1,)},
        "features": {"encoder": "facebook/wav2vec2-base-960h"},
        "network": {"stride": 2, "context": 0, "reaches": (1, 2)},
        "train": {"epochs": 6},
        "adapt": {"epochs": 4},
    },
}


def preset(name: str) -> dict[str, Any]:
    """The changes that a preset makes to `RecogniserSettings`."""
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    return PRESETS[name]
