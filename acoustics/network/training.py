"""Training one network: on frames' states and on whole words, stopped on held-out takes."""

import copy
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from pydantic import Field
from torch import Tensor

from acoustics.frontend.extract import FeatureSettings
from acoustics.frontend.store import Utterance
from acoustics.hmm.alignments import Alignments
from acoustics.hmm.graph import WordGraph
from acoustics.lexicon import Lexicon
from acoustics.network.augment import augmented
from acoustics.network.decoding import network_alignments
from acoustics.network.epochs import MixSettings, Sampler
from acoustics.network.examples import Example
from acoustics.network.layers import Packed, StateNetwork
from acoustics.network.word_loss import word_loss
from phonetrack.muon import Muon
from phonetrack.progress import tracked
from phonetrack.tensors import use_own_cores
from phonetrack.workers import stop_if_cancelled

WORD_SCALE, WORD_MARGIN = 0.05, 4.0
REALIGN_AT = (0.15, 0.35, 0.6)  # shares of the epochs
WARM_UP, COOL_DOWN = 0.05, 0.7
# The held-out loss is noisy, so an epoch is only worse than the best if it is this many times as high.
TOLERANCE = 1.1


class TrainSettings(MixSettings):
    epochs: int = Field(default=12, ge=1, le=10_000)
    batch: int = Field(default=48, ge=1, le=4096)
    learning_rate: float = Field(default=4e-3, gt=0, le=1)
    weight_decay: float = Field(default=0.05, ge=0, le=10)
    augmentation: float = Field(default=1, ge=0, le=2)
    word_weight: float = Field(default=1, ge=0, le=100)  # of the word loss, beside the frames' cross-entropy
    realign: bool = True


class Epoch(NamedTuple):
    training_loss: float
    held_out_loss: float | None


@cache
def _matrix_type() -> torch.dtype:
    """bfloat16 is some four times as fast as float32 with the instructions for it, and far slower without."""
    return torch.bfloat16 if get_host_cpu_features().get("avx512bf16") else torch.float32


class Trainer:
    def __init__(
        self,
        network: StateNetwork,
        lexicon: Lexicon,
        features: FeatureSettings,
        settings: TrainSettings,
        rng: np.random.Generator,
    ) -> None:
        self.network, self._lexicon, self._features = network, lexicon, features
        self._settings, self._rng = settings, rng
        hidden = [p for part in (network.stem, network.blocks) for p in part.parameters() if p.ndim == 2]
        others = [p for p in network.parameters() if all(p is not matrix for matrix in hidden)]
        self._muon = Muon(hidden, settings.weight_decay, _matrix_type())
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=settings.weight_decay, fused=True)
        self._rivals: list[str] = []

    def fit(
        self, utterances: Sequence[Utterance], alignments: Alignments, held_out: Sequence[Utterance] = ()
    ) -> list[Epoch]:
        """Train the network in place, and return the epochs up to the one whose weights it keeps.

        Training stops when the loss on `held_out` has been worse than its best for a third of the epochs.
        """
        settings = self._settings
        utterances = [each for each in utterances if each.label.recording in alignments]
        held_out = [each for each in held_out if each.label.rate == 1 and each.label.recording in alignments]
        sampler = Sampler(utterances, self._lexicon, self._features, settings, self._rng)
        realign = {round(share * settings.epochs) for share in REALIGN_AT if settings.realign} - {0}
        history: list[Epoch] = []
        best, kept, weights = np.inf, 0, self.network.state_dict()
        use_own_cores()
        for epoch in tracked(range(settings.epochs), "training", settings.epochs):
            if epoch in realign:
                alignments = alignments | network_alignments(self.network, [*utterances, *held_out], self._lexicon)
            losses = []
            for examples, done in sampler.epoch(alignments, settings.batch):
                stop_if_cancelled()
                self._compete(sampler.rivals)
                loss, by_word = self._step(examples, (epoch + done) / settings.epochs)
                sampler.observe(examples, by_word)
                losses.append(loss)
            checked = self._held_out_loss(held_out, alignments) if held_out else None
            history.append(Epoch(float(np.mean(losses)), checked))
            if checked is None or checked <= TOLERANCE * (best := min(best, checked)):
                kept, weights = epoch + 1, copy.deepcopy(self.network.state_dict())
            elif epoch + 1 - kept >= max(settings.epochs // 3, 3):
                break
        self.network.load_state_dict(weights)
        self.network.zero_grad()
        return history[:kept]

    def _compete(self, words: list[str]) -> None:
        if words is not self._rivals:
            self._rivals, self._graph = words, WordGraph.of(self._lexicon, words)
            self._numbers = {word: number for number, word in enumerate(words)}

    def _step(self, examples: list[Example], progress: float) -> tuple[float, np.ndarray]:
        strength = self._settings.augmentation
        examples = [augmented(example, self._features.bins, strength, self._rng) for example in examples]
        packed = self.network.pack([example.features for example in examples], multiple=64)
        self.network.jitter(packed, strength, self._rng)
        objective, loss, by_word = self._losses(packed, examples)
        self.network.zero_grad()
        objective.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2, foreach=True)
        rate = self._settings.learning_rate * min(progress / WARM_UP, 1, (1.01 - progress) / COOL_DOWN)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        self._muon.step(rate)
        return loss, by_word

    def _losses(self, packed: Packed, examples: Sequence[Example]) -> tuple[Tensor, float, np.ndarray]:
        """Something with the loss's gradient, the loss itself, and each example's word loss."""
        states = np.full(len(packed.frames), -100)
        for (first, last), example in zip(packed.spans, examples, strict=True):
            states[first:last] = example.path
        with torch.autocast("cpu", torch.bfloat16, enabled=_matrix_type() == torch.bfloat16):
            log_posteriors = self.network(packed)
        objective = torch.nn.functional.nll_loss(log_posteriors, torch.from_numpy(states))
        weight = self._settings.word_weight / len(examples)
        if not weight:
            return objective, objective.item(), np.zeros(len(examples))
        scores = self.network.search_scores(log_posteriors)
        words = np.array([self._numbers.get(example.word, -1) for example in examples])
        by_word, gradient = word_loss(
            self._graph, scores.detach().numpy(), packed.spans, words, WORD_SCALE, WORD_MARGIN
        )
        surrogate = torch.dot(scores.flatten(), torch.from_numpy(gradient).flatten())
        return objective + weight * surrogate, objective.item() + weight * by_word.sum(), by_word

    @torch.no_grad()
    def _held_out_loss(self, held_out: Sequence[Utterance], alignments: Alignments) -> float:
        examples = [Example.of(each, alignments, self._features.bins) for each in held_out]
        return self._losses(self.network.pack([each.features for each in examples], multiple=64), examples)[1]
