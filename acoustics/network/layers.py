"""A time-delay network from filterbanks to the posteriors of every 10 ms frame's state."""

import copy
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from acoustics.frontend.extract import FeatureSettings
from acoustics.frontend.filterbank import mfcc
from acoustics.lexicon import STATES_PER_PHONE
from acoustics.network.examples import Example
from phonetrack.settings import Settings

JITTER = 0.25  # the spread of the noise added to standardised inputs in training


class NetworkSettings(Settings):
    cepstra: int = Field(default=24, ge=0, le=80)  # how many MFCCs it hears
    width: int = Field(default=192, ge=8, le=4096)
    # The network takes one step for each `stride` frames, seeing `context` more frames on either side.
    stride: int = Field(default=4, ge=1, le=8)
    context: int = Field(default=3, ge=0, le=50)
    # One block each: how many steps back and ahead it looks. All zeros give a feed-forward network.
    reaches: tuple[Annotated[int, Field(ge=0, le=100)], ...] = (1, 2, 3)
    # How much of the log prior is taken from a log posterior before the search.
    prior_weight: float = Field(default=0.3, ge=0, le=1)


class Packed(NamedTuple):
    """Utterances end to end, with gaps wide enough that none can see its neighbour."""

    frames: Tensor  # (frames, features)
    inside: Tensor  # (frames, 1): 1 within an utterance, 0 in a gap
    spans: np.ndarray  # (utterances, 2): first and past-the-last frame


class Block(nn.Module):
    def __init__(self, width: int, reach: int) -> None:
        super().__init__()
        self.reach = reach
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(width * (3 if reach else 1), width)
        self.out = nn.Linear(width, width)

    def forward(self, steps: Tensor, inside: Tensor) -> Tensor:
        seen = self.norm(steps)
        if self.reach:
            # Gaps are zeroed and end the sequence, so rolling round is the same as padding with zeros.
            seen = seen * inside
            seen = torch.cat([seen.roll(self.reach, 0), seen, seen.roll(-self.reach, 0)], dim=1)
        return steps + self.out(functional.relu(self.mix(seen)))


class StateNetwork(nn.Module):
    log_prior: Tensor
    deviation: Tensor

    def __init__(self, settings: NetworkSettings, features: FeatureSettings, states: int) -> None:
        super().__init__()
        self.settings, self.states, self.bins = settings, states, features.bins
        inputs = min(settings.cepstra, features.bins) + features.width - features.bins
        self.stem = nn.Linear(inputs * (settings.stride + 2 * settings.context), settings.width)
        self.blocks = nn.ModuleList(Block(settings.width, reach) for reach in settings.reaches)
        self.norm = nn.LayerNorm(settings.width)
        self.head = nn.Linear(settings.width, settings.stride * states)
        self.register_buffer("log_prior", torch.zeros(states))
        self.register_buffer("deviation", torch.ones(inputs))

    def _inputs(self, region: np.ndarray) -> np.ndarray:
        """Cepstra, which weigh fine spectral detail as much as overall shape, less the recording's mean."""
        if not self.bins:
            return region
        cepstra = mfcc(region[:, : self.bins], coefficients=min(self.settings.cepstra, self.bins))
        return np.hstack([cepstra - cepstra.mean(axis=0), region[:, self.bins :]])

    def measure(self, examples: Sequence[Example]) -> None:
        """Set the inputs' spread and the states' priors, before training."""
        squares = sum((self._inputs(each.features) ** 2).sum(axis=0) for each in examples)
        counts = np.bincount(np.concatenate([each.path for each in examples]), minlength=self.states)
        self.deviation[:] = torch.tensor(np.sqrt(squares / counts.sum()) + 1e-3)
        counts[:STATES_PER_PHONE] = counts[:STATES_PER_PHONE].sum()
        # A state that was never heard must not gain from its tiny prior.
        counts = np.maximum(counts, np.median(counts[counts > 0]) / 10)
        self.log_prior[:] = torch.tensor(np.log(counts / counts.sum()))

    def with_phones(self, mixtures: np.ndarray) -> StateNetwork:
        """A copy with other phones, each a row of `mixtures` (new phones, own phones)."""

        def spread(values: Tensor, steps: int) -> nn.Parameter:
            old = values.detach().unflatten(0, (steps, -1, STATES_PER_PHONE))
            return nn.Parameter(
                torch.einsum("no,to...->tn...", old.new_tensor(mixtures), old).flatten(0, 2).contiguous()
            )

        network, stride = copy.deepcopy(self), self.settings.stride
        network.states, network.log_prior = STATES_PER_PHONE * len(mixtures), spread(self.log_prior, 1).data
        network.head.weight, network.head.bias = spread(self.head.weight, stride), spread(self.head.bias, stride)
        return network

    @torch.no_grad()
    def retreat(self, earlier: StateNetwork, share: float) -> None:
        """Move the weights a share of the way back to an earlier network's."""
        for own, old in zip(self.parameters(), earlier.parameters(), strict=True):
            own.lerp_(old.to(own.device), share)

    def jitter(self, packed: Packed, strength: float, rng: np.random.Generator) -> None:
        """Add noise to the inputs in place."""
        noise = torch.from_numpy(rng.random(packed.frames.shape, np.float32)).to(packed.frames.device) - 0.5
        packed.frames.addcmul_(noise, packed.inside, value=strength * JITTER * 12**0.5)

    def pack(self, utterances: Sequence[np.ndarray], multiple: int = 1) -> Packed:
        """`multiple` rounds up the steps, since the matrix library compiles a kernel for each new shape."""
        stride = self.settings.stride
        gap = max(stride * max(self.settings.reaches, default=0), self.settings.context + stride)
        lengths = np.array([len(each) for each in utterances])
        ends = np.cumsum(-(-(lengths + gap) // stride)) * stride
        starts = np.concatenate([[0], ends[:-1]])
        total = -(-ends[-1] // (stride * multiple)) * stride * multiple
        frames, inside = np.zeros((total, len(self.deviation)), np.float32), np.zeros((total, 1), np.float32)
        for start, each in zip(starts, utterances, strict=True):
            frames[start : start + len(each)] = self._inputs(each)
            inside[start : start + len(each)] = 1
        inputs, mask = (torch.from_numpy(each).to(self.deviation.device) for each in (frames, inside))
        return Packed(inputs / self.deviation, mask, np.c_[starts, starts + lengths])

    def forward(self, packed: Packed) -> Tensor:
        """Log posteriors (frames, states)."""
        stride, context = self.settings.stride, self.settings.context
        windows = functional.pad(packed.frames, (0, 0, context, context)).unfold(0, stride + 2 * context, stride)
        steps = functional.relu(self.stem(windows.transpose(1, 2).flatten(1)))
        inside = packed.inside[::stride].to(steps.dtype)
        for block in self.blocks:
            steps = block(steps, inside)
        return self.head(self.norm(steps)).view(-1, self.states).float().log_softmax(dim=1)

    def search_scores(self, log_posteriors: Tensor) -> Tensor:
        """Frame scores for the search. Silence's states are tied, so a long silence costs no word anything."""
        silence = log_posteriors[:, :STATES_PER_PHONE].logsumexp(dim=1, keepdim=True)
        tied = torch.cat([silence.expand(-1, STATES_PER_PHONE), log_posteriors[:, STATES_PER_PHONE:]], dim=1)
        return tied - self.settings.prior_weight * self.log_prior.to(tied.device)
