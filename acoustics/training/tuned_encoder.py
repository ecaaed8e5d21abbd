"""The time-delay network, with a pretrained encoder beside its first layer.

The encoder's own weights stay as they are, so that all networks of a model share them. Each of its linear layers
is fine-tuned through a low-rank adapter (Hu et al. 2021).
"""

from itertools import batched
from typing import Any, Self

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from transformers.audio_utils import mel_filter_bank

from acoustics.audio.frames import FRAME_SECONDS
from acoustics.frontend.pretrained import WHISPER, PretrainedEncoder
from acoustics.frontend.spectrum import PREEMPHASIS, Analysis
from acoustics.training.networks import Packed
from acoustics.training.tdnn import Tdnn
from phonetrack.errors import InputError

RANK, SCALE = 32, 0.25  # of the adapters
LONGEST_FRAMES = 2000  # at a time, since attention grows with the square of the length
GROUP = 6  # recordings of like length that a processor pads to one length. A GPU takes the whole batch.
LOUDEST = 0.6  # on Whisper's scale, the mean band of a levelled recording's loudest frame


class AdaptedLinear(nn.Linear):
    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__(frozen.in_features, frozen.out_features, device="meta")
        self.weight, self.bias = frozen.weight, frozen.bias
        self.down = nn.Parameter(torch.randn(RANK, self.in_features) / self.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(self.out_features, RANK))

    def forward(self, values: Tensor) -> Tensor:
        if torch.is_autocast_enabled(device := values.device.type):  # or each of the two products would cast them
            values = values.to(torch.get_autocast_dtype(device))
        return super().forward(values).add_(functional.linear(SCALE * functional.linear(values, self.down), self.up))


class TunedEncoder(Tdnn):
    """Its inputs are the cepstra, the filterbanks, and the output of the encoder's frozen convolutions, if any."""

    to_whisper: Tensor
    whisper_offset: Tensor

    def build(self, inputs: int, states: int) -> None:
        frozen, self._cepstra = self.features.loaded_encoder, min(self.settings.cepstra, self.features.bins)
        super().build(max(self._cepstra, 1), states)
        config = dict(frozen.tuned_config or {})
        drop_norm, self._whisper = config.pop("drop_norm"), config["model_type"] == WHISPER
        self._hop = max(round(frozen.shape.samples_a_step / frozen.shape.sample_rate / FRAME_SECONDS), 1)
        if self.stride % self._hop:
            raise InputError(f"With this encoder, network.stride must be a multiple of {self._hop}.")
        if self._whisper:  # of which only the encoder is wanted
            config |= {"vocab_size": 1, "pad_token_id": 0}
            matrix, offset = _whisper_mapping(self.features.sample_rate, self.features.bins, config["num_mel_bins"])
            self.register_buffer("to_whisper", torch.tensor(matrix, dtype=torch.float32))
            self.register_buffer("whisper_offset", torch.tensor(offset, dtype=torch.float32))
        self.encoder: Any = transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(**config), dtype=torch.float32
        ).encoder.requires_grad_(False)
        if drop_norm:
            self.encoder.layer_norm = nn.Identity()
        # WavLM's attention takes the weights of its projections and never calls them, so they can have no adapters.
        for module in [it for it in self.encoder.layers.modules() if type(it).__name__ != "WavLMAttention"]:
            for name, child in module.named_children():
                if isinstance(child, nn.Linear):
                    setattr(module, name, AdaptedLinear(child))
        self.encoder.eval()
        self.encoder_norm = nn.LayerNorm(width := self.encoder.config.hidden_size)
        self.join = nn.Linear(width * self.stride // self._hop, self.settings.width, bias=False)
        nn.init.zeros_(self.join.weight)  # so that the layers after it are at first undisturbed

    def load_pretrained(self) -> None:
        pretrained = self.features.loaded_encoder
        assert isinstance(pretrained, PretrainedEncoder)
        self.encoder.load_state_dict(pretrained.tuned_weights, strict=False)
        self.deviation[self._cepstra : self._cepstra + self.features.bins] = 1

    def train(self, mode: bool = True) -> Self:
        """The encoder's dropout would draw from torch's global generator, and so stays off."""
        super().train(mode)
        self.encoder.eval()
        return self

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [*super().hidden_matrices(), *self.join.parameters()]

    def forward(self, frames: Tensor) -> Tensor:
        count = frames.shape[0]
        pieces = (count + LONGEST_FRAMES - 1) // LONGEST_FRAMES
        length = (count + pieces * self.stride - 1) // (pieces * self.stride) * self.stride
        padded = functional.pad(frames, (0, 0, 0, pieces * length - count))
        inside = torch.arange(pieces * length, device=frames.device) < count
        encoded = self._encoded(padded.view(pieces, length, -1), inside.view(pieces, length), masked=False)
        steps = self._first_steps(frames)
        return self._logits(steps + encoded.flatten(0, 1)[: steps.shape[0]], None)[:count]

    def forward_packed(self, packed: Packed) -> Tensor:
        steps, device = self._first_steps(packed.frames), packed.frames.device
        spans = [
            (start, min(start + LONGEST_FRAMES, last))
            for first, last in packed.spans.tolist()
            for start in range(first, last, LONGEST_FRAMES)
        ]
        spans.sort(key=lambda span: span[1] - span[0])
        for group in batched(spans, GROUP if device.type == "cpu" else len(spans)):
            firsts, lasts = np.array(group).T[..., None]
            places = firsts + np.arange(-(-(lasts - firsts).max() // self.stride) * self.stride)
            inside = torch.from_numpy(places < lasts).to(device)
            places = torch.from_numpy(np.minimum(places, lasts - 1)).to(device)
            encoded = self._encoded(packed.frames[places], inside, masked=True) * inside[:, :: self.stride, None]
            steps = steps.index_add(0, places[:, :: self.stride].flatten() // self.stride, encoded.flatten(0, 1))
        return self._logits(steps, packed.inside[:: self.stride])

    def _first_steps(self, frames: Tensor) -> Tensor:
        """Without cepstra the first layer gets one column of zeros, since ONNX cannot store an empty layer."""
        return super()._first_steps(frames[:, : self._cepstra] if self._cepstra else 0 * frames[:, :1])

    def _encoded(self, frames: Tensor, inside: Tensor, *, masked: bool) -> Tensor:
        """(recordings, steps, width) from padded `frames`. Unless `masked`, attention also reaches the padding."""
        heard = (frames * self.deviation)[..., self._cepstra :]
        log_mel, convolved = heard[..., : self.features.bins], heard[:, :: self._hop, self.features.bins :]
        whole_steps = inside[:, :: self.stride].repeat_interleave(self.stride // self._hop, dim=1)
        if self._whisper:
            states = self._whisper_states(log_mel, inside, whole_steps if masked else None)
        else:
            convolved = convolved * inside[:, :: self._hop, None]
            states = self.encoder(convolved, attention_mask=whole_steps if masked else None)[0]
        return self.join(self.encoder_norm(states).reshape(frames.shape[0], -1, self.join.in_features))

    def _whisper_states(self, log_mel: Tensor, inside: Tensor, attended: Tensor | None) -> Tensor:
        """transformers' own `forward` insists on 30 s of input."""
        encoder, inside = self.encoder, inside[:, None]
        scaled = (log_mel @ self.to_whisper + self.whisper_offset).transpose(1, 2)
        hidden = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(scaled * inside)) * inside)).transpose(
            1, 2
        )
        positions = torch.arange(hidden.shape[1], device=hidden.device) % encoder.embed_positions.num_embeddings
        hidden = hidden + encoder.embed_positions(positions)
        for layer in encoder.layers:
            hidden = layer(hidden, None if attended is None else attended[:, None, None])
        return encoder.layer_norm(hidden)


def _whisper_mapping(sample_rate: int, bins: int, whisper_bins: int) -> tuple[np.ndarray, np.ndarray]:
    """A matrix and an offset that turn our levelled filterbanks into nearly the ones that Whisper computes.

    Whisper thus hears all of our augmentation. Its bands have other centres, equal areas, and no pre-emphasis.
    """
    ours = Analysis.of(sample_rate, bins).weights
    hertz = np.linspace(0, sample_rate / 2, ours.shape[1])
    gains = ours @ np.abs(1 - PREEMPHASIS * np.exp(-2j * np.pi * hertz / sample_rate)) ** 2
    theirs = mel_filter_bank(201, whisper_bins, 0, 8000, 16000, "slaney", "slaney")
    centres = np.linspace(0, 8000, 201) @ theirs / theirs.sum(axis=0)
    between = np.array([np.interp(centres, ours @ hertz / ours.sum(axis=1), row) for row in np.eye(bins)])
    matrix = between / np.log(10) / 4
    return matrix, LOUDEST - np.log(gains / np.median(gains)) @ matrix
