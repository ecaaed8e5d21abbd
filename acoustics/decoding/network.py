"""A trained network as data: an ONNX graph, which all networks of a model share, and its own weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from acoustics.frontend.filterbank import mfcc
from acoustics.frontend.settings import FeatureSettings
from acoustics.settings import NetworkSettings
from phonetrack.graphs import Session


class Frames(NamedTuple):
    log_posteriors: np.ndarray  # (frames, states)
    scores: np.ndarray  # the same as scaled likelihoods, which the search adds up


class Inputs(NamedTuple):
    """What a network is given of a speech region's features."""

    bins: int  # how many of their columns are filterbanks
    cepstra: int
    subtract_mean: bool
    filterbanks: bool  # whether those follow the cepstra, for a fine-tuned encoder

    @classmethod
    def for_settings(cls, network: NetworkSettings, features: FeatureSettings) -> Inputs:
        return cls(features.bins, network.cepstra, network.subtract_mean, features.tuned)

    def of(self, region: np.ndarray) -> np.ndarray:
        """Cepstra, which weigh fine spectral detail as much as overall shape."""
        if not self.bins:
            return region
        cepstra = mfcc(region[:, : self.bins], coefficients=min(self.cepstra, self.bins))
        if self.subtract_mean:
            cepstra -= cepstra.sum(axis=0) / np.float32(len(cepstra))
        rest = region if self.filterbanks else region[:, self.bins :]
        return np.hstack([cepstra, rest]) if rest.size else cepstra


@dataclass(frozen=True, eq=False)
class StoredNetwork:
    graph: bytes
    weights: Mapping[str, np.ndarray]
    inputs: Inputs

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return StoredNetwork, (self.graph, self.weights, self.inputs)

    @cached_property
    def _session(self) -> Session:
        return Session(self.graph, self.weights)

    def outputs(self, inputs: np.ndarray) -> Frames:
        """For one recording, from `self.inputs.of` its speech region."""
        return Frames(*self._session.run(inputs, *Frames._fields))
