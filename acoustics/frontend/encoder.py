"""Features from the lower layers of a pretrained wav2vec2-family encoder, which stays frozen."""

import threading
from functools import cache
from pathlib import Path

import numpy as np
import torch

from acoustics.audio import resampled
from acoustics.frontend.frames import FRAME_SECONDS
from phonetrack.errors import InputError
from phonetrack.tensors import move_to_device, one_core

SAMPLE_RATE = 16000
SHORTEST = 1600  # samples; the convolutions need 400
LONGEST_SECONDS = 20  # at a time, since attention grows with the square of the length

_loading = threading.Lock()


class Encoder:
    def __init__(self, name: str, layer: int) -> None:
        try:
            import transformers
        except ImportError:
            raise InputError("A pretrained encoder needs the extra: pip install '.[pretrained]'") from None
        transformers.logging.set_verbosity_error()  # it would list the upper layers that we leave out
        transformers.logging.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            if not hasattr(config, "conv_stride") or layer > config.num_hidden_layers:
                raise InputError(f"'{name}' is not a wav2vec2-family encoder with {layer} layers.")
            config.num_hidden_layers = layer
            self._network = transformers.AutoModel.from_pretrained(
                name, config=config, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
            ).eval()
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot load the encoder '{name}'. Give a hub id or a folder with safetensors weights. {error}"
            ) from None
        self.width: int = config.hidden_size
        self._step_seconds = np.prod(config.conv_stride) / SAMPLE_RATE

    @torch.no_grad()
    @one_core()
    def encode(self, samples: np.ndarray, sample_rate: int, frames: int) -> np.ndarray:
        """Hidden states (frames, width), each repeated to fill the 10 ms frames that it spans."""
        samples = resampled(samples, sample_rate, SAMPLE_RATE)
        samples = np.pad((samples - samples.mean()) / (samples.std() + 1e-7), (0, max(SHORTEST - len(samples), 0)))
        wave = torch.from_numpy(samples)[None].to(move_to_device(self._network))
        pieces = wave.chunk(1 + len(samples) // (LONGEST_SECONDS * SAMPLE_RATE), dim=1)
        states = torch.cat([self._network(piece).last_hidden_state[0] for piece in pieces]).numpy(force=True)
        steps = (np.arange(frames) * FRAME_SECONDS / self._step_seconds + 1e-6).astype(int)
        return states[steps.clip(max=len(states) - 1)]

    def save(self, folder: Path) -> None:
        self._network.save_pretrained(folder)


def load_encoder(name: str, layer: int) -> Encoder:
    """The encoder with this hub id or in this folder, cut off above `layer`. It is loaded once."""
    with _loading:
        return _loaded(name, layer)


_loaded = cache(Encoder)
