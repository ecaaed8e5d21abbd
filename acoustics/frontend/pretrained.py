"""Loading a pretrained Whisper or wav2vec2-family encoder, and parting what stays frozen from what is fine-tuned."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError

from acoustics.frontend.encoder import Encoder, EncoderShape
from phonetrack.errors import InputError, some_of
from phonetrack.graph_export import export_graph
from phonetrack.tensors import move_to_device, one_core

WHISPER = "whisper"
# Besides Whisper, those whose layers all work at the convolutions' frame rate.
FAMILIES = (
    WHISPER,
    "wav2vec2",
    "hubert",
    "wavlm",
    "data2vec-audio",
    "unispeech",
    "unispeech-sat",
    "wav2vec2-conformer",
)


class PretrainedEncoder(Encoder):
    def __init__(self, name: str, layer: int, tuned: bool = False) -> None:
        try:
            import transformers
        except ImportError:
            raise InputError("A pretrained encoder needs the extra: pip install '.[pretrained]'") from None
        transformers.logging.set_verbosity_error()  # it would list the upper layers that we leave out
        transformers.logging.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            # The copy inside a model of format 1 was cut off when it was saved, and must run as it did then.
            drop_norm = not (Path(name).parent / "model.json").is_file() and _cut_off(config, layer, name)
            network, report = transformers.AutoModel.from_pretrained(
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
            kind, whisper = transformers.Wav2Vec2FeatureExtractor, config.model_type == WHISPER
            preprocessor = kind.from_pretrained(name) if has_preprocessor and not whisper else kind()
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise InputError(
                f"Cannot load the encoder '{name}'. Give a hub id or a folder with safetensors weights. {error}"
            ) from None
        if drop_norm:
            network.encoder.layer_norm = torch.nn.Identity()
        used = network.encoder.state_dict(prefix="encoder.") if whisper else network.state_dict()
        if missing := sorted(key for key in report["missing_keys"] if key in used and key != "masked_spec_embed"):
            raise InputError(f"The encoder '{name}' lacks weights that its configuration needs: {some_of(missing, 3)}.")
        if not all(weights.isfinite().all() for key, weights in used.items() if key != "masked_spec_embed"):
            raise InputError(f"The weights of the encoder '{name}' are damaged: some are not numbers.")
        width, step = (0, 320) if whisper else (config.hidden_size, int(np.prod(config.conv_stride)))
        self.shape = EncoderShape(width, preprocessor.sampling_rate, step, preprocessor.do_normalize)
        self.tuned_config, self.tuned_weights = None, network.encoder.state_dict()
        if tuned or whisper:
            own = {key: value for key, value in config.to_dict().items() if not key.startswith("_")}
            self.tuned_config = own | {"drop_norm": drop_norm}
        self._module = (_Convolutions if tuned else _HiddenStates)(network).eval() if width else torch.nn.Identity()

    @torch.no_grad()
    @one_core()
    def hidden_states(self, samples: np.ndarray) -> np.ndarray:
        return self._module(torch.from_numpy(samples).to(move_to_device(self._module))).numpy(force=True)

    def graph(self) -> bytes:
        if not self.shape.width:
            return b""
        example = torch.zeros(self.shape.sample_rate, device=move_to_device(self._module))
        return export_graph(self._module, example, ["states"], weights=True)


class _HiddenStates(torch.nn.Module):
    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        return self.network(samples[None]).last_hidden_state[0]


class _Convolutions(torch.nn.Module):
    """All that comes before the transformer layers."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.extractor, self.projection = network.feature_extractor, network.feature_projection

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        projected = self.projection(self.extractor(samples[None]).transpose(1, 2))
        return (projected[0] if isinstance(projected, tuple) else projected)[0]


def _cut_off(config: Any, layer: int, name: str) -> bool:
    """Change a configuration to end with `layer`, and return whether the network's last LayerNorm must go too."""
    if config.model_type not in FAMILIES:
        raise InputError(f"'{name}' is a {config.model_type} model. An encoder must be one of: {', '.join(FAMILIES)}.")
    layer = layer or config.num_hidden_layers
    if layer > config.num_hidden_layers:
        raise InputError(f"'{name}' has {config.num_hidden_layers} layers, so features.layer cannot be {layer}.")
    if config.model_type == WHISPER:
        config.encoder_layers, config.decoder_layers = layer, 0
        return False
    # Some encoders put a LayerNorm or an adapter after their top layer. Neither belongs after a lower one.
    norm_is_last = getattr(config, "do_stable_layer_norm", False) or config.model_type == "wav2vec2-conformer"
    below_top = layer < config.num_hidden_layers
    config.num_hidden_layers, config.add_adapter = layer, False
    return norm_is_last and below_top
