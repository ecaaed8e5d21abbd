"""Features of a whole corpus: each file is read once, for all of its time scales."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from lhotse import CutSet, MonoCut
from pydantic import Field, field_validator

from acoustics.audio import read_channels, resampled
from acoustics.frontend.filterbank import filterbank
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
    bins: int = Field(40, ge=20, le=80)
    # 0 follows the corpus: 16 kHz, or 8 kHz if no recording has more.
    sample_rate: int = Field(0, ge=0, le=48000)

    def resolved(self, cuts: CutSet) -> "FeatureSettings":
        narrowband = all(cut.sampling_rate <= WIDEBAND // 2 for cut in cuts)
        return self.updated({"sample_rate": self.sample_rate or (WIDEBAND // 2 if narrowband else WIDEBAND)})

    @property
    def width(self) -> int:
        return self.bins

    def compute(self, samples: np.ndarray, sample_rate: int) -> np.ndarray:
        """Features (frames, width), rounded as they are stored so that live and stored scores agree."""
        samples = resampled(samples, sample_rate, self.sample_rate)
        return filterbank(samples, self.sample_rate, bins=self.bins).astype(np.float16)


def cut_samples(cut: MonoCut) -> np.ndarray:
    """A cut's audio, read without the overhead and the quiet repairs of `cut.load_audio`."""
    return read_channels(Path(cut.recording.sources[0].source), cut.start, cut.end)[0][:, cut.channel]


def extract_features(cuts: CutSet, path: Path, settings: FeatureSettings, perturb: PerturbSettings) -> None:
    """Write the features of every cut at every rate to the HDF5 file `path`."""

    def copies(cut: MonoCut) -> Iterator[tuple[Label, np.ndarray]]:
        samples = resampled(cut_samples(cut), cut.sampling_rate, settings.sample_rate)
        said = cut.supervisions[0]
        for rate in perturb.rates:
            label = Label(
                scaled_id(cut.id, rate),
                cut.id,
                said.speaker,
                said.text,
                said.take,
                said.split,
                rate,
                said.digest,
            )
            scaled = time_scale(samples, settings.sample_rate, rate, perturb.method)
            yield label, settings.compute(scaled, settings.sample_rate)

    def batch(some: Sequence[MonoCut]) -> list[list[tuple[Label, np.ndarray]]]:
        return [list(copies(cut)) for cut in some]

    rows = in_batches(batch, list(cuts), "features")
    write_features(path, (row for recording in rows for row in recording), settings.width)
