"""Training one network: on frames' states and on whole words, stopped on held-out takes."""

import logging
from collections.abc import Sequence
from functools import cache
from itertools import batched, chain

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor
from torch.nn import functional

from acoustics.frontend.settings import FeatureSettings
from acoustics.frontend.store import Utterance
from acoustics.hmm.alignments import Alignments
from acoustics.hmm.graph import FLUENT, IN_TRAINING, WordGraph
from acoustics.lexicon import Lexicon
from acoustics.settings import TrainSettings
from acoustics.training.augment import augmented
from acoustics.training.checkpoint import Checkpoint, Epoch
from acoustics.training.examples import NO_WORD, UNKNOWN_STATE, Example
from acoustics.training.networks import Network, Packed, add_jitter
from acoustics.training.realignment import network_alignments
from acoustics.training.sampler import Sampler
from acoustics.training.word_loss import word_loss
from phonetrack.errors import InputError
from phonetrack.optimisers import AdamW, Muon
from phonetrack.parts import Parts
from phonetrack.progress import tracked
from phonetrack.tensors import move_to_device, one_core
from phonetrack.workers import Mapper, stop_if_cancelled, thread_pool

WORD_SCALE, WORD_MARGIN = 0.05, 4.0
MOST_COMPETING = 1000  # words; in a larger vocabulary, only those of the batch compete
REALIGN_AT = (0.15, 0.35, 0.6)  # shares of the epochs

SHARD = 32  # examples that one core differentiates at a time
PACKED_STEPS = 64
WARM_UP, COOL_DOWN = 0.05, 0.7


@cache
def matrix_type(device: torch.device) -> torch.dtype:
    """bfloat16 is some four times as fast as float32 with the instructions for it, and far slower without."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if get_host_cpu_features().get("avx512bf16") else torch.float32


class Trainer:
    def __init__(
        self,
        network: Network,
        lexicon: Lexicon,
        features: FeatureSettings,
        settings: TrainSettings,
        rng: np.random.Generator,
    ) -> None:
        self.network, self._lexicon, self._features = network, lexicon, features
        self._settings, self._rng = settings, rng
        self._device = move_to_device(network)
        hidden = network.hidden_matrices()
        self._parameters = [each for each in network.parameters() if each.requires_grad]
        others = [each for each in self._parameters if all(each is not matrix for matrix in hidden)]
        self._optimisers: list[AdamW | Muon] = [  # which step side by side
            *(Muon([matrix], settings.weight_decay, matrix_type(self._device)) for matrix in hidden),
            AdamW(others, settings.weight_decay, memory=0.98),
        ]
        self._rivals: list[str] = []

    @one_core()
    def fit(
        self,
        utterances: Sequence[Utterance],
        alignments: Alignments,
        held_out: Sequence[Utterance] = (),
        kept: Parts | None = None,
        sounds: Sequence[Example] = (),
    ) -> list[Epoch]:
        """Train the network in place, and return the epochs up to the one whose weights it keeps.

        Training stops when the loss on `held_out` has been worse than its best for a third of the epochs.
        With `kept` it saves its state after each epoch, and goes on from any that it finds there.
        `sounds` are recordings without speech, which are heard beside the synthetic ones.
        """
        settings = self._settings
        utterances = [each for each in utterances if each.label.recording in alignments]
        held_out = [each for each in held_out if each.label.rate == 1 and each.label.recording in alignments]
        sampler = Sampler(utterances, self._lexicon, self._features, settings, self._rng, sounds)
        realign = {round(share * settings.epochs) for share in REALIGN_AT if settings.realign} - {0}
        state = Checkpoint(self.network, [own for each in self._optimisers for own in each.state], sampler, self._rng)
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
            with thread_pool() as run:
                loss = self._epoch(sampler, current, epoch, run)
            state.note(Epoch(loss, self._held_out_loss(held_out, current) if held_out else None))
            if kept:
                kept.keep("checkpoint", state.save)
        self.network.load_state_dict(state.best_weights)
        self.network.zero_grad()
        return state.history[: state.best_epochs]

    def _epoch(self, sampler: Sampler, alignments: Alignments, epoch: int, run: Mapper) -> float:
        losses = []
        self.network.train()
        for examples, done in sampler.epoch(alignments, self._settings.batch):
            stop_if_cancelled()
            many = len(sampler.rivals) > MOST_COMPETING
            self._compete(sorted({each.word for each in examples} - {NO_WORD}) if many else sampler.rivals)
            loss, changed, by_word = self._step(examples, (epoch + done) / self._settings.epochs, run)
            sampler.observe(changed, by_word)
            losses.append(loss)
        return float(np.mean(losses))

    def _compete(self, words: list[str]) -> None:
        if words is not self._rivals:
            costs = IN_TRAINING if self.network.settings.disfluent else FLUENT
            self._rivals, self._graph = words, WordGraph.of(self._lexicon, words, costs)
            self._numbers = {word: number for number, word in enumerate(words)}

    def _step(self, examples: list[Example], progress: float, run: Mapper) -> tuple[float, list[Example], np.ndarray]:
        """The batch is cut into shards, whose gradients are added in one order however many threads found them.

        Returns the loss, the examples as they were augmented, and the word loss of each.
        """
        strength, parameters = self._settings.augmentation, self._parameters
        shards = list(batched(examples, SHARD))
        generators = [np.random.default_rng(seed) for seed in self._rng.integers(2**63, size=len(shards))]

        def prepare(number: int) -> list[Example]:
            bins, rng = self._features.bins, generators[number]
            return [augmented(each, examples, bins, self._settings, rng) for each in shards[number]]

        @one_core()
        def differentiate(number: int) -> tuple[Sequence[Tensor], float, np.ndarray]:
            packed = self.network.pack([each.features for each in changed[number]], PACKED_STEPS)
            add_jitter(packed, strength, generators[number])
            objective, loss, by_word = self._losses(packed, changed[number], len(examples), frames)
            return torch.autograd.grad(objective, parameters, materialize_grads=True), loss, by_word

        changed = run(prepare, range(len(shards)))
        frames = sum(len(each.path) for shard in changed for each in shard)
        if self._device.type != "cpu":  # a GPU is quickest with the whole batch
            changed = [list(chain(*changed))]
        results = run(differentiate, range(len(changed)))
        if not np.isfinite(loss := sum(loss for _, loss, _ in results)):
            raise InputError("Training diverged: its loss is not a number. Lower the learning_rate.")
        gradients = list(results[0][0])
        for others, _, _ in results[1:]:
            torch._foreach_add_(gradients, others)
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.grad = gradient.contiguous()
        torch.nn.utils.clip_grad_norm_(parameters, 2, foreach=True)
        rate = self._settings.learning_rate * min(progress / WARM_UP, 1, (1.01 - progress) / COOL_DOWN)
        run(one_core()(lambda optimiser: optimiser.step(rate)), self._optimisers)
        return loss, list(chain(*changed)), np.concatenate([by_word for _, _, by_word in results])

    def _losses(
        self, packed: Packed, examples: Sequence[Example], batch: int, frames: int
    ) -> tuple[Tensor, float, np.ndarray]:
        """These examples' part of the loss of a `batch` with so many `frames`.

        Returns something with its gradient, its value, and each example's word loss.
        """
        states = np.full(len(packed.frames), UNKNOWN_STATE)
        for (first, last), example in zip(packed.spans, examples, strict=True):
            states[first:last] = example.path
        with torch.autocast(self._device.type, torch.bfloat16, enabled=matrix_type(self._device) == torch.bfloat16):
            log_posteriors = self.network.log_posteriors(packed)
        objective = (
            functional.nll_loss(log_posteriors, torch.from_numpy(states).to(self._device), reduction="sum") / frames
        )
        if not (weight := self._settings.word_weight / batch):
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
        packed = self.network.eval().pack([each.features for each in examples], PACKED_STEPS)
        return self._losses(packed, examples, len(examples), sum(len(each.path) for each in examples))[1]
