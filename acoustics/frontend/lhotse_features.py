"""Our front end and our feature files as lhotse's own classes. lhotse knows them once this module is imported."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
from lhotse import Features, MonoCut
from lhotse.features.base import FeatureExtractor, register_extractor
from lhotse.features.io import FeaturesReader, register_reader
from lhotse.utils import compute_num_frames

from acoustics.audio.frames import FRAME_SECONDS
from acoustics.frontend.settings import WIDEBAND, FeatureSettings
from acoustics.frontend.store import StoredValues, Utterance


@dataclass
class FrontEndConfig:
    """As the settings under `features`."""

    bins: int = 40
    sample_rate: int = WIDEBAND
    encoder: str = ""
    layer: int = 5


@register_extractor
class FrontEnd(FeatureExtractor):
    """Kaldi's frames all lie inside the audio, so lhotse expects about two more. For those, the last is repeated."""

    name = "phonetrack"
    config_type = FrontEndConfig

    def __init__(self, config: FrontEndConfig | None = None) -> None:
        super().__init__(config)
        self._settings = FeatureSettings().updated(vars(self.config))

    @property
    def frame_shift(self) -> float:
        return FRAME_SECONDS

    def feature_dim(self, sampling_rate: int) -> int:
        return self._settings.width

    def extract(self, samples: np.ndarray, sampling_rate: int) -> np.ndarray:
        mono = np.atleast_2d(np.asarray(samples))[0]
        frames = compute_num_frames(len(mono) / sampling_rate, FRAME_SECONDS, sampling_rate)
        return _filled_to(self._settings.of_audio(mono, sampling_rate), frames)

    @staticmethod
    def mix(features_a: np.ndarray, features_b: np.ndarray, energy_scaling_factor_b: float) -> np.ndarray:
        return np.logaddexp(features_a, features_b + np.float32(np.log(max(energy_scaling_factor_b, 1e-30))))

    @staticmethod
    def compute_energy(features: np.ndarray) -> float:
        return float(np.exp(features.astype(float)).mean())


@register_reader
class ShardReader(FeaturesReader):
    """A key gives the byte offset and width of a shard's array, an utterance's rows in it, and lhotse's frame count."""

    name = "phonetrack_hdf5"

    def __init__(self, storage_path: str, *_: object, **__: object) -> None:
        super().__init__()
        self._path = Path(storage_path)

    def read(self, key: str, left_offset_frames: int = 0, right_offset_frames: int | None = None) -> np.ndarray:
        offset, width, start, stop, frames = map(int, key.split(","))
        rows = StoredValues(self._path, offset, width).rows(start, stop).astype(np.float32)
        return _filled_to(rows, frames)[left_offset_frames:right_offset_frames]


def stored_features(cut: MonoCut, utterance: Utterance) -> Features:
    """What lets `cut.load_features()` read a stored utterance."""
    values = cast(StoredValues, utterance.source)
    frames = compute_num_frames(cut.duration, FRAME_SECONDS, cut.sampling_rate)
    return Features(
        type=FrontEnd.name,
        num_frames=frames,
        num_features=values.width,
        frame_shift=FRAME_SECONDS,
        sampling_rate=cut.sampling_rate,
        start=cut.start,
        duration=cut.duration,
        storage_type=ShardReader.name,
        storage_path=str(values.path),
        storage_key=f"{values.offset},{values.width},{utterance.start},{utterance.stop},{frames}",
        recording_id=cut.id,
        channels=cut.channel,
    )


def _filled_to(features: np.ndarray, frames: int) -> np.ndarray:
    return features[np.minimum(np.arange(frames), len(features) - 1)]
