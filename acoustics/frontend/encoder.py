"""Features from the lower layers of a pretrained wav2vec2-family encoder, which stays frozen."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError

from acoustics.audio import resampled
from acoustics.frontend.frames import FRAME_SECONDS
from phonetrack.errors import InputError, some_of
from phonetrack.tensors import move_to_device, one_core

SHORTEST_SECONDS = 0.1  # the convolutions need 25 ms
LONGEST_SECONDS = 20  # at a time, since attention grows with the square of the length
# The families whose layers all work at the convolutions' frame rate.
FAMILIES = ("wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat", "wav2vec2-conformer")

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
            if not (Path(name).parent / "model.json").is_file():  # a model's own copy runs just as it was saved
                _cut_off(config, layer, name)
            self._network, report = transformers.AutoModel.from_pretrained(
                name,
                config=config,
                use_safetensors=True,
                trust_remote_code=False,
                dtype=torch.float32,
                output_loading_info=True,
            )
            has_preprocessor = transformers.utils.cached_file(
                name, "preprocessor_config.json", _raise_exceptions_for_missing_entries=False
            )
            preprocessor = transformers.Wav2Vec2FeatureExtractor
            self._preprocessor = preprocessor.from_pretrained(name) if has_preprocessor else preprocessor()
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise InputError(
                f"Cannot load the encoder '{name}'. Give a hub id or a folder with safetensors weights. {error}"
            ) from None
        if getattr(config, "without_final_norm", False):
            self._network.encoder.layer_norm = torch.nn.Identity()
        used = self._network.eval().state_dict()
        if missing := sorted(key for key in report["missing_keys"] if key in used and key != "masked_spec_embed"):
            raise InputError(f"The encoder '{name}' lacks weights that its configuration needs: {some_of(missing, 3)}.")
        if not all(weights.isfinite().all() for key, weights in used.items() if key != "masked_spec_embed"):
            raise InputError(f"The weights of the encoder '{name}' are damaged: some are not numbers.")
        self.width: int = config.hidden_size
        self._rate: int = self._preprocessor.sampling_rate
        self._step_seconds = np.prod(config.conv_stride) / self._rate

    @torch.no_grad()
    @one_core()
    def encode(self, samples: np.ndarray, sample_rate: int, frames: int) -> np.ndarray:
        """Hidden states (frames, width), each repeated to fill the 10 ms frames that it spans."""
        samples = resampled(samples, sample_rate, self._rate)
        if self._preprocessor.do_normalize:
            samples = (samples - samples.mean()) / (samples.std() + 1e-7)
        samples = np.pad(samples, (0, max(round(SHORTEST_SECONDS * self._rate) - len(samples), 0)))
        wave = torch.from_numpy(samples)[None].to(move_to_device(self._network))
        pieces = wave.chunk(1 + len(samples) // (LONGEST_SECONDS * self._rate), dim=1)
        states = torch.cat([self._network(piece).last_hidden_state[0] for piece in pieces]).numpy(force=True)
        steps = (np.arange(frames) * FRAME_SECONDS / self._step_seconds + 1e-6).astype(int)
        return states[steps.clip(max=len(states) - 1)]

    def save(self, folder: Path) -> None:
        self._network.save_pretrained(folder)
        self._preprocessor.save_pretrained(folder)


def _cut_off(config: Any, layer: int, name: str) -> None:
    """Change a configuration so that the network ends with the output of `layer`."""
    if config.model_type not in FAMILIES:
        raise InputError(f"'{name}' is a {config.model_type} model. An encoder must be one of: {', '.join(FAMILIES)}.")
    if layer > config.num_hidden_layers:
        raise InputError(f"'{name}' has {config.num_hidden_layers} layers, so features.layer cannot be {layer}.")
    # Some encoders put a LayerNorm or an adapter after their top layer. Neither belongs after a lower one.
    norm_is_last = getattr(config, "do_stable_layer_norm", False) or config.model_type == "wav2vec2-conformer"
    if norm_is_last and layer < config.num_hidden_layers:
        config.without_final_norm = True
    config.num_hidden_layers, config.add_adapter = layer, False


def load_encoder(name: str, layer: int) -> Encoder:
    """The encoder with this hub id or in this folder, cut off above `layer`. It is loaded once."""
    with _loading:
        return _loaded(name, layer)


_loaded = cache(Encoder)
