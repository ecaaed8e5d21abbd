"""Features of a whole corpus: each file is read once, for all of its time scales."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from lhotse import CutSet, MonoCut

from acoustics.audio import resampled
from acoustics.audio.frames import FRAME_SECONDS
from acoustics.corpora.cuts import cut_samples
from acoustics.frontend.copies import scaled_id
from acoustics.frontend.settings import FeatureSettings, PerturbSettings
from acoustics.frontend.store import Label, write_features
from acoustics.frontend.tempo import time_scale
from acoustics.kaldi_files import read_matrix
from phonetrack.parts import Parts
from phonetrack.workers import in_batches

SHARDS, SHARD_SECONDS = 200, (180, 1800)


def cut_features(cut: MonoCut, settings: FeatureSettings, perturb: PerturbSettings) -> list[np.ndarray]:
    """A cut's features at each rate."""
    if not cut.has_recording:
        matrix = read_matrix(Path(cut.features.storage_path), int(cut.features.storage_key))
        return [settings.of_matrix(matrix, rate) for rate in perturb.rates]
    samples = resampled(cut_samples(cut), cut.sampling_rate, settings.sample_rate)
    return settings.compute([time_scale(samples, settings.sample_rate, rate, perturb.method) for rate in perturb.rates])


def extract_features(cuts: CutSet, kept: Parts, settings: FeatureSettings, perturb: PerturbSettings) -> list[Path]:
    """Write the features of every cut at every rate, and return the files."""

    def copies(cut: MonoCut) -> Iterator[tuple[Label, np.ndarray]]:
        said = cut.supervisions[0]
        for rate, features in zip(perturb.rates, cut_features(cut, settings, perturb), strict=True):
            name = scaled_id(cut.id, rate)
            yield Label(name, cut.id, said.speaker, said.text, said.take, said.split, rate, said.digest), features

    def write(some: Sequence[MonoCut], folder: Path) -> None:
        rows = in_batches(lambda batch: [list(copies(cut)) for cut in batch], some, "")
        write_features(folder / "features.h5", [row for recording in rows for row in recording])

    return [folder / "features.h5" for folder in kept.compute(write, _shards(list(cuts)), "features")]


def feature_bytes(seconds: float, settings: FeatureSettings, perturb: PerturbSettings) -> float:
    return sum(seconds / rate / FRAME_SECONDS for rate in perturb.rates) * settings.width * np.float16().nbytes


def _shards(cuts: Sequence[MonoCut]) -> list[list[MonoCut]]:
    """Runs of cuts: enough to keep all cores busy, few enough to hold open, and each small enough for memory."""
    ends = np.cumsum([cut.duration for cut in cuts])
    numbers = ends // np.clip(ends[-1] / SHARDS, *SHARD_SECONDS)
    return [[cut for _, cut in run] for _, run in groupby(zip(numbers, cuts, strict=True), key=lambda pair: pair[0])]
