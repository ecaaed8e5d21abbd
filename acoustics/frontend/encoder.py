"""Features from the frozen part of a pretrained encoder: one that a model holds as ONNX, or transformers loads."""

import threading
from abc import ABC, abstractmethod
from functools import cache, cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from acoustics.audio import resampled
from acoustics.audio.frames import FRAME_SECONDS
from phonetrack.digests import file_digest
from phonetrack.errors import InputError, needing_the_full_install
from phonetrack.storage import Format, reading

if TYPE_CHECKING:
    from phonetrack.graphs import Session

FORMAT = Format("encoder", 1)
DESCRIPTION, GRAPH = "encoder.json", "encoder.onnx"
SHORTEST_SECONDS = 0.1  # the convolutions need 25 ms
LONGEST_SECONDS = 20  # at a time, since attention grows with the square of the length

_loading = threading.Lock()


class EncoderShape(NamedTuple):
    width: int
    sample_rate: int
    samples_a_step: int
    normalise: bool  # does it expect samples with zero mean and unit variance?


class Encoder(ABC):
    shape: EncoderShape
    tuned_config: dict[str, Any] | None  # transformers' configuration of the layers that a network fine-tunes

    @abstractmethod
    def hidden_states(self, samples: np.ndarray) -> np.ndarray:
        """(steps, width)"""

    @abstractmethod
    def graph(self) -> bytes:
        """The ONNX form of `hidden_states`."""

    def encode(self, samples: np.ndarray, sample_rate: int, frames: int) -> np.ndarray:
        """Hidden states (frames, width), each repeated to fill the 10 ms frames that it spans."""
        _, rate, samples_a_step, normalise = self.shape
        samples = resampled(samples, sample_rate, rate)
        if normalise:
            samples = (samples - samples.mean()) / (samples.std() + 1e-7)
        samples = np.pad(samples, (0, max(round(SHORTEST_SECONDS * rate) - len(samples), 0)))
        pieces = np.array_split(samples, 1 + len(samples) // (LONGEST_SECONDS * rate))
        states = np.vstack(list(map(self.hidden_states, pieces)))
        steps = (np.arange(frames) * FRAME_SECONDS * rate / samples_a_step + 1e-6).astype(int)
        return states[steps.clip(max=len(states) - 1)]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        (folder / GRAPH).write_bytes(self.graph())
        description = {"shape": self.shape._asdict(), "digest": file_digest(folder / GRAPH), "tuned": self.tuned_config}
        FORMAT.write_json(folder / DESCRIPTION, description)


class StoredEncoder(Encoder):
    def __init__(self, folder: Path) -> None:
        with reading(folder / DESCRIPTION):
            description = FORMAT.read_json(folder / DESCRIPTION)
            self.shape, self._path = EncoderShape(**description["shape"]), folder / GRAPH
            self.tuned_config = description.get("tuned")
            if file_digest(self._path) != description["digest"]:
                raise InputError(f"{self._path} is damaged: these are not the weights that were saved.")

    @cached_property
    def _session(self) -> Session:
        from phonetrack.graphs import Session

        return Session(self.graph())

    def hidden_states(self, samples: np.ndarray) -> np.ndarray:
        return self._session.run(samples, "states")[0]

    def graph(self) -> bytes:
        return self._path.read_bytes()


def load_encoder(name: str, layer: int, tuned: bool) -> Encoder:
    """The encoder with this hub id or in this folder, cut off above `layer`. It is loaded once."""
    with _loading:
        return _loaded(name, layer, tuned)


@cache
def _loaded(name: str, layer: int, tuned: bool) -> Encoder:
    if Path(name, DESCRIPTION).is_file():
        return StoredEncoder(Path(name))
    with needing_the_full_install():
        return resolve_name("acoustics.frontend.pretrained:PretrainedEncoder")(name, layer, tuned)
