"""Training one network: on frames' states and on whole words, stopped on held-out takes."""

import logging
from collections.abc import Sequence
from functools import cache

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
from acoustics.network.checkpoint import Checkpoint, Epoch
from acoustics.network.decoding import network_alignments
from acoustics.network.epochs import MixSettings, Sampler
from acoustics.network.examples import Example
from acoustics.network.layers import Packed, StateNetwork
from acoustics.network.word_loss import word_loss
from phonetrack.errors import InputError
from phonetrack.optimisers import AdamW, Muon
from phonetrack.parts import Parts
from phonetrack.progress import tracked
from phonetrack.tensors import move_to_device, one_core
from phonetrack.workers import stop_if_cancelled

WORD_SCALE, WORD_MARGIN = 0.05, 4.0
REALIGN_AT = (0.15, 0.35, 0.6)  # shares of the epochs
WARM_UP, COOL_DOWN = 0.05, 0.7


class TrainSettings(MixSettings):
    epochs: int = Field(default=12, ge=1, le=10_000)
    batch: int = Field(default=48, ge=1, le=4096)
    learning_rate: float = Field(default=4e-3, gt=0, le=1)
    weight_decay: float = Field(default=0.05, ge=0, le=10)
    augmentation: float = Field(default=1, ge=0, le=2)
    word_weight: float = Field(default=1, ge=0, le=100)  # of the word loss, beside the frames' cross-entropy
    realign: bool = True


@cache
def _matrix_type(device: torch.device) -> torch.dtype:
    """bfloat16 is some four times as fast as float32 with the instructions for it, and far slower without."""
    return torch.bfloat16 if device.type == "cpu" and get_host_cpu_features().get("avx512bf16") else torch.float32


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
        self._device = move_to_device(network)
        hidden = [p for part in (network.stem, network.blocks) for p in part.parameters() if p.ndim == 2]
        others = [p for p in network.parameters() if all(p is not matrix for matrix in hidden)]
        self._muon = Muon(hidden, settings.weight_decay, _matrix_type(self._device))
        self._adam = AdamW(others, settings.weight_decay, memory=0.98)
        self._rivals: list[str] = []

    @one_core()
    def fit(
        self,
        utterances: Sequence[Utterance],
        alignments: Alignments,
        held_out: Sequence[Utterance] = (),
        kept: Parts | None = None,
    ) -> list[Epoch]:
        """Train the network in place, and return the epochs up to the one whose weights it keeps.

        Training stops when the loss on `held_out` has been worse than its best for a third of the epochs.
        With `kept` it saves its state after each epoch, and goes on from any that it finds there.
        """
        settings = self._settings
        utterances = [each for each in utterances if each.label.recording in alignments]
        held_out = [each for each in held_out if each.label.rate == 1 and each.label.recording in alignments]
        sampler = Sampler(utterances, self._lexicon, self._features, settings, self._rng)
        realign = {round(share * settings.epochs) for share in REALIGN_AT if settings.realign} - {0}
        state = Checkpoint(self.network, [*self._muon.state, *self._adam.state], sampler, self._rng)
        if kept and (folder := kept.find("checkpoint")):
            state.load(folder)
            logging.getLogger("phonetrack").info("  training: %d epochs were done before", len(state.history))
        for epoch in tracked(range(len(state.history), settings.epochs), "training", settings.epochs):
            if epoch - state.best_epochs >= max(settings.epochs // 3, 3):
                break
            if epoch in realign:
                shards = kept and kept / f"realigned-{epoch}"
                state.realigned |= network_alignments(self.network, [*utterances, *held_out], self._lexicon, shards)
            current = alignments | state.realigned
            loss = self._epoch(sampler, current, epoch)
            state.note(Epoch(loss, self._held_out_loss(held_out, current) if held_out else None))
            if kept:
                kept.keep("checkpoint", state.save)
        self.network.load_state_dict(state.best_weights)
        self.network.zero_grad()
        return state.history[: state.best_epochs]

    def _epoch(self, sampler: Sampler, alignments: Alignments, epoch: int) -> float:
        losses = []
        for examples, done in sampler.epoch(alignments, self._settings.batch):
            stop_if_cancelled()
            self._compete(sampler.rivals)
            loss, by_word = self._step(examples, (epoch + done) / self._settings.epochs)
            sampler.observe(examples, by_word)
            losses.append(loss)
        return float(np.mean(losses))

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
        if not np.isfinite(loss):
            raise InputError("Training diverged: its loss is not a number. Lower the learning_rate.")
        self.network.zero_grad()
        objective.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2, foreach=True)
        rate = self._settings.learning_rate * min(progress / WARM_UP, 1, (1.01 - progress) / COOL_DOWN)
        self._adam.step(rate)
        self._muon.step(rate)
        return loss, by_word

    def _losses(self, packed: Packed, examples: Sequence[Example]) -> tuple[Tensor, float, np.ndarray]:
        """Something with the loss's gradient, the loss itself, and each example's word loss."""
        states = np.full(len(packed.frames), -100)
        for (first, last), example in zip(packed.spans, examples, strict=True):
            states[first:last] = example.path
        with torch.autocast("cpu", torch.bfloat16, enabled=_matrix_type(self._device) == torch.bfloat16):
            log_posteriors = self.network(packed)
        objective = torch.nn.functional.nll_loss(log_posteriors, torch.from_numpy(states).to(self._device))
        weight = self._settings.word_weight / len(examples)
        if not weight:
            return objective, objective.item(), np.zeros(len(examples))
        scores = self.network.search_scores(log_posteriors)
        words = np.array([self._numbers.get(example.word, -1) for example in examples])
        by_word, gradient = word_loss(
            self._graph, scores.numpy(force=True), packed.spans, words, WORD_SCALE, WORD_MARGIN
        )
        surrogate = torch.dot(scores.flatten(), torch.from_numpy(gradient).to(self._device).flatten())
        return objective + weight * surrogate, objective.item() + weight * by_word.sum(), by_word

    @torch.no_grad()
    def _held_out_loss(self, held_out: Sequence[Utterance], alignments: Alignments) -> float:
        examples = [Example.of(each, alignments, self._features.bins) for each in held_out]
        return self._losses(self.network.pack([each.features for each in examples], multiple=64), examples)[1]
