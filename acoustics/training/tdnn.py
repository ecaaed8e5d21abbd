"""A residual time-delay network, which takes one step for every few frames."""

import copy
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from acoustics.lexicon import STATES_PER_PHONE
from acoustics.settings import NetworkSettings
from acoustics.training.networks import Network, Packed

BANDS = 40


class Block(nn.Module):
    def __init__(self, width: int, reach: int) -> None:
        super().__init__()
        self.reach = reach
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(width * (3 if reach else 1), width)
        self.out = nn.Linear(width, width)

    def forward(self, steps: Tensor, inside: Tensor | None) -> Tensor:
        seen = self.norm(steps)
        if self.reach:
            seen = seen if inside is None else seen * inside
            padded = functional.pad(seen, (0, 0, self.reach, self.reach))
            seen = torch.cat([padded[: -2 * self.reach], seen, padded[2 * self.reach :]], dim=1)
        return steps + self.out(functional.relu(self.mix(seen)))


class SpectralStem(nn.Module):
    """Two convolutions over time and frequency, which know a pattern again when a voice moves it up or down."""

    basis: Tensor

    def __init__(self, cepstra: int, settings: NetworkSettings) -> None:
        super().__init__()
        window, channels, first = settings.stride + 2 * settings.context, settings.channels, 2 - settings.stride % 2
        # Standardised cepstra, turned back into a spectrum, have peaks but little of the channel's slope.
        angles = torch.pi * torch.arange(cepstra)[:, None] * (torch.arange(BANDS) + 0.5) / BANDS
        self.register_buffer("basis", angles.cos() * (2 / cepstra) ** 0.5)
        self.first = nn.Conv2d(1, channels, (min(4, window), 5), (first, 2), (0, 2))
        span = (window - min(4, window)) // first + 1
        self.second = nn.Conv2d(channels, channels, (span, 3), (settings.stride // first, 2), (0, 1))
        self.out = nn.Linear(channels * BANDS // 4, settings.width)

    def forward(self, frames: Tensor) -> Tensor:
        spectrum = (frames[:, : len(self.basis)] @ self.basis)[None, :, :, None].permute(0, 3, 1, 2)
        maps = self.second(self.first(spectrum).relu()).relu()
        return self.out(maps.permute(0, 2, 3, 1).reshape(-1, self.out.in_features))


class Tdnn(Network):
    def build(self, inputs: int, states: int) -> None:
        settings = self.settings
        self.stride = settings.stride
        self.gap = max(settings.stride * max(settings.reaches, default=0), settings.context + settings.stride)
        self.stem = nn.Linear(inputs * (settings.stride + 2 * settings.context), settings.width)
        cepstra = min(settings.cepstra, self.features.bins)
        self.spectral = SpectralStem(cepstra, settings) if cepstra and settings.channels else None
        self.blocks = nn.ModuleList(Block(settings.width, reach) for reach in settings.reaches)
        self.norm = nn.LayerNorm(settings.width)
        self.head = nn.Linear(settings.width, settings.stride * states)

    def forward(self, frames: Tensor) -> Tensor:
        return self._logits(self._first_steps(frames), None)[: frames.shape[0]]

    def forward_packed(self, packed: Packed) -> Tensor:
        """The gaps are so wide that no recording can see its neighbour, and so all go through in one pass."""
        return self._logits(self._first_steps(packed.frames), packed.inside[:: self.stride])

    def _first_steps(self, frames: Tensor) -> Tensor:
        context, window = self.settings.context, self.stride + 2 * self.settings.context
        padded = functional.pad(frames, (0, 0, context, context + self.stride - 1))
        firsts = torch.arange(0, frames.shape[0], self.stride, device=frames.device)
        places = (firsts[:, None] + torch.arange(window, device=frames.device)).flatten()
        steps = functional.relu(self.stem(padded.index_select(0, places).view(firsts.shape[0], self.stem.in_features)))
        return steps + self.spectral(padded) if self.spectral else steps

    def _logits(self, steps: Tensor, inside: Tensor | None) -> Tensor:
        inside = None if inside is None else inside.to(steps.dtype)
        for block in self.blocks:
            steps = block(steps, inside)
        return self.head(self.norm(steps)).view(-1, self.states)

    def freeze_for_retraining(self) -> None:
        if self.spectral:
            self.spectral.first.requires_grad_(False)
            self.spectral.second.requires_grad_(False)

    def hidden_matrices(self) -> list[nn.Parameter]:
        parts = (self.stem, self.blocks, self.spectral)
        return [each for part in parts if part for each in part.parameters() if each.ndim == 2]

    def with_phones(self, mixtures: np.ndarray) -> Self:
        def mixed(values: Tensor, steps: int) -> nn.Parameter:
            old = values.detach().unflatten(0, (steps, -1, STATES_PER_PHONE))
            new = torch.einsum("no,to...->tn...", old.new_tensor(mixtures), old)
            return nn.Parameter(new.flatten(0, 2).contiguous())

        network = copy.deepcopy(self)
        network.states, network.log_prior = STATES_PER_PHONE * len(mixtures), mixed(self.log_prior, 1).data
        network.head.weight, network.head.bias = (
            mixed(self.head.weight, self.stride),
            mixed(self.head.bias, self.stride),
        )
        return network
