"""What every acoustic network offers. For a new one, subclass `Network` and give its name in `network.kind`."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from acoustics.decoding.network import Inputs
from acoustics.frontend.settings import FeatureSettings
from acoustics.lexicon import STATES_PER_PHONE
from acoustics.settings import NetworkSettings
from acoustics.training.examples import Example
from phonetrack.errors import InputError

JITTER = 0.25  # the spread of the noise added to standardised inputs in training


class Packed(NamedTuple):
    """Recordings end to end, with gaps of zeros between them."""

    frames: Tensor  # (frames, inputs), standardised
    inside: Tensor  # (frames, 1): 1 within a recording, 0 in a gap
    spans: np.ndarray  # (recordings, 2): first and past-the-last frame


class Network(nn.Module):
    """A subclass makes its layers in `build` and writes `forward`. The rest serves training, and may stay as it is."""

    log_prior: Tensor
    deviation: Tensor
    # `pack` starts each recording at a multiple of `stride` frames, at least `gap` frames after the one before.
    stride, gap = 1, 0

    def __init__(self, settings: NetworkSettings, features: FeatureSettings, states: int) -> None:
        super().__init__()
        self.settings, self.features, self.states = settings, features, states
        self.inputs = Inputs.for_settings(settings, features)
        width = self.inputs.of(np.zeros((1, features.width), np.float32)).shape[1]
        self.build(width, states)
        self.register_buffer("log_prior", torch.zeros(states))
        self.register_buffer("deviation", torch.ones(width))

    def build(self, inputs: int, states: int) -> None:
        raise NotImplementedError

    def forward(self, frames: Tensor) -> Tensor:
        """From one recording's standardised inputs (frames, inputs) to logits (frames, states), at 10 ms a frame."""
        raise NotImplementedError

    def forward_packed(self, packed: Packed) -> Tensor:
        """`forward` of each recording, in its place. Override it only to be faster."""
        logits = torch.cat([self(packed.frames[first:last]) for first, last in packed.spans.tolist()])
        whole = logits.new_zeros(len(packed.frames), self.states)
        return whole.index_copy(0, packed.inside[:, 0].nonzero()[:, 0], logits)

    def load_pretrained(self) -> None:
        """Called once before the first training, for a network that does not start from random weights."""

    def freeze_for_retraining(self) -> None:
        """Called when trained weights are to be trained further. Freeze any that would gain less than they cost."""

    def hidden_matrices(self) -> list[nn.Parameter]:
        """The weights that the Muon optimiser trains. AdamW trains the others."""
        return []

    def with_phones(self, mixtures: np.ndarray) -> Self:
        """A copy with other phones, each a row of `mixtures` (new phones, own phones)."""
        raise InputError(f"A {type(self).__name__} network cannot learn new phones. Train a model with them.")

    def log_posteriors(self, packed: Packed) -> Tensor:
        return self.forward_packed(packed).float().log_softmax(dim=1)

    def search_scores(self, log_posteriors: Tensor) -> Tensor:
        """Frame scores for the search. Silence's states are tied, so a long silence costs no word anything."""
        silence = log_posteriors[:, :STATES_PER_PHONE].logsumexp(dim=1, keepdim=True)
        tied = torch.cat([*[silence] * STATES_PER_PHONE, log_posteriors[:, STATES_PER_PHONE:]], dim=1)
        return tied - self.settings.prior_weight * self.log_prior

    def measure(self, examples: Sequence[Example]) -> None:
        """Set the inputs' spread and the states' priors, before training."""
        squares = sum((self.inputs.of(each.features) ** 2).sum(axis=0) for each in examples)
        counts = np.bincount(np.concatenate([each.path for each in examples]), minlength=self.states)
        self.deviation[:] = torch.tensor(np.sqrt(squares / counts.sum()) + 1e-3)
        counts[:STATES_PER_PHONE] = counts[:STATES_PER_PHONE].sum()
        # A state that was never heard must not gain from its tiny prior.
        counts = np.maximum(counts, np.median(counts[counts > 0]) / 10)
        self.log_prior[:] = torch.tensor(np.log(counts / counts.sum()))

    def pack(self, regions: Sequence[np.ndarray], multiple: int = 1) -> Packed:
        """`multiple` rounds up the steps, since the matrix library compiles a kernel for each new shape."""
        lengths = np.array([len(each) for each in regions])
        ends = np.cumsum(-(-(lengths + self.gap) // self.stride)) * self.stride
        starts = np.concatenate([[0], ends[:-1]])
        total = -(-ends[-1] // (self.stride * multiple)) * self.stride * multiple
        frames, inside = np.zeros((total, len(self.deviation)), np.float32), np.zeros((total, 1), np.float32)
        for start, each in zip(starts, regions, strict=True):
            frames[start : start + len(each)] = self.inputs.of(each)
            inside[start : start + len(each)] = 1
        inputs, mask = (torch.from_numpy(each).to(self.deviation.device) for each in (frames, inside))
        return Packed(inputs / self.deviation, mask, np.c_[starts, starts + lengths])


def add_jitter(packed: Packed, strength: float, rng: np.random.Generator) -> None:
    """Add noise to the inputs in place."""
    noise = torch.from_numpy(rng.random(packed.frames.shape, np.float32)).to(packed.frames.device) - 0.5
    packed.frames.addcmul_(noise, packed.inside, value=strength * JITTER * 12**0.5)
