"""Features of a whole corpus: each file is read once, for all of its time scales."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from lhotse import CutSet, MonoCut
from pydantic import Field, field_validator

from acoustics.audio import read_channels, resampled
from acoustics.frontend.filterbank import filterbanks
from acoustics.frontend.store import Label, write_features
from acoustics.frontend.tempo import Method, scaled_id, time_scale
from phonetrack.settings import Settings
from phonetrack.workers import in_batches

WIDEBAND = 16000


class PerturbSettings(Settings):
    rates: tuple[float, ...] = (0.8, 0.9, 1.0, 1.1, 1.2)
    method: Method = "wsola"

    @field_validator("rates")
    @classmethod
    def _sensible(cls, rates: tuple[float, ...]) -> tuple[float, ...]:
        if 1 not in rates or not all(0.5 <= rate <= 2 for rate in rates):
            raise ValueError("rates must lie between 0.5 and 2, and include 1")
        return tuple(sorted(set(rates)))


class FeatureSettings(Settings):
    bins: int = Field(default=40, ge=20, le=80)
    # 0 follows the corpus: 16 kHz, or 8 kHz if no recording has more.
    sample_rate: int = Field(default=0, ge=0, le=48000)

    def resolved(self, cuts: CutSet) -> "FeatureSettings":
        narrowband = all(cut.sampling_rate <= WIDEBAND // 2 for cut in cuts)
        return self.updated({"sample_rate": self.sample_rate or (WIDEBAND // 2 if narrowband else WIDEBAND)})

    @property
    def width(self) -> int:
        return self.bins

    def compute(self, recordings: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Features (frames, width) of audio at `sample_rate`, rounded as stored so that live scores agree."""
        return [each.astype(np.float16) for each in filterbanks(recordings, self.sample_rate, bins=self.bins)]

    def of_audio(self, samples: np.ndarray, sample_rate: int) -> np.ndarray:
        """The features of one recording at any rate. One shorter than a frame is filled out with zeros."""
        samples = resampled(samples, sample_rate, self.sample_rate)
        return self.compute([np.pad(samples, (0, max(self.sample_rate // 30 - len(samples), 0)))])[0].astype(np.float32)


def cut_samples(cut: MonoCut) -> np.ndarray:
    """A cut's audio, read without the overhead and the quiet repairs of `cut.load_audio`."""
    return read_channels(Path(cut.recording.sources[0].source), cut.start, cut.end)[0][:, cut.channel]


def extract_features(cuts: CutSet, path: Path, settings: FeatureSettings, perturb: PerturbSettings) -> None:
    """Write the features of every cut at every rate to the HDF5 file `path`."""

    def copies(cut: MonoCut) -> Iterator[tuple[Label, np.ndarray]]:
        samples = resampled(cut_samples(cut), cut.sampling_rate, settings.sample_rate)
        said = cut.supervisions[0]
        scaled = [time_scale(samples, settings.sample_rate, rate, perturb.method) for rate in perturb.rates]
        for rate, features in zip(perturb.rates, settings.compute(scaled), strict=True):
            name = scaled_id(cut.id, rate)
            yield Label(name, cut.id, said.speaker, said.text, said.take, said.split, rate, said.digest), features

    def batch(some: Sequence[MonoCut]) -> list[list[tuple[Label, np.ndarray]]]:
        return [list(copies(cut)) for cut in some]

    rows = in_batches(batch, list(cuts), "features")
    write_features(path, (row for recording in rows for row in recording), settings.width)
