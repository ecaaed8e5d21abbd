"""Training the phone autoencoder on a pronouncing dictionary."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch.nn import functional

from acoustics.lexicon import Lexicon, Pronunciation
from phonetrack.optimisers import AdamW, Muon
from phonetrack.progress import tracked
from phonetrack.settings import Settings
from phonetrack.tensors import one_core, seeded
from phonetrack.workers import stop_if_cancelled
from tracking.phone_encoder.autoencoder import PhoneEncoder

HELD_OUT_SHARE = 0.05
ENOUGH_WORDS = 20_000  # a smaller dictionary is filled up with made-up words
QUICK_STEPS = 1000  # for an encoder that a run trains by itself
WARM_UP, COOL_DOWN = 0.02, 0.7


class EncoderSettings(Settings):
    size: int = Field(default=20, ge=2, le=1024)  # of the code and of every layer
    steps: int = Field(default=6000, ge=1)
    batch: int = Field(default=256, ge=1)
    learning_rate: float = Field(default=0.02, gt=0)
    seed: int = Field(default=0, ge=0, lt=2**32)


def encoder_for(lexicon: Lexicon) -> PhoneEncoder:
    """The bundled encoder if it knows the lexicon's phones, or else one quickly trained on the lexicon."""
    bundled = PhoneEncoder.load()
    return (
        bundled
        if set(lexicon.phones) <= set(bundled.phones)
        else train_encoder(lexicon, EncoderSettings(steps=QUICK_STEPS))
    )


@one_core()
def train_encoder(dictionary: Lexicon, settings: EncoderSettings) -> PhoneEncoder:
    """Train on all but a few pronunciations. `figures` says how many of those are rebuilt exactly."""
    rng = np.random.default_rng(settings.seed)
    words, held_out = held_out_split(dictionary, rng)
    with seeded(settings.seed):
        encoder = PhoneEncoder(dictionary.phones, settings.size)
    if len(words) < ENOUGH_WORDS:
        words = sorted({*words, *_made_up(words, rng)}.difference(held_out))
    groups = list(encoder.by_length(words).values())
    shares = np.array([group.shape[1] for group in groups])

    matrices = [each for each in encoder.parameters() if each.ndim == 2]
    muon = Muon(matrices, 0, torch.float32)
    adam = AdamW([each for each in encoder.parameters() if each.ndim == 1], 0)
    for step in tracked(range(settings.steps), "phone encoder", settings.steps):
        stop_if_cancelled()
        group = groups[rng.choice(len(groups), p=shares / shares.sum())]
        scores, wanted = encoder(group[:, rng.integers(group.shape[1], size=settings.batch)])
        encoder.zero_grad()
        functional.cross_entropy(scores.flatten(0, 1), wanted.flatten()).backward()
        torch.nn.utils.clip_grad_norm_(encoder.parameters(), 0.5, foreach=True)
        done = (step + 1) / settings.steps
        rate = settings.learning_rate * min(done / WARM_UP, 1, (1.001 - done) / COOL_DOWN)
        adam.step(rate)
        muon.step(rate)
    encoder.figures = {"settings": settings.model_dump(), "held_out": rebuilt(encoder, held_out)}
    return encoder


def held_out_split(dictionary: Lexicon, rng: np.random.Generator) -> tuple[list[Pronunciation], list[Pronunciation]]:
    """Pronunciations to train on and to test on. A homophone is never on both sides."""
    distinct = sorted({each for variants in dictionary.entries.values() for each in variants})
    shuffled, count = [distinct[index] for index in rng.permutation(len(distinct))], int(HELD_OUT_SHARE * len(distinct))
    return shuffled[count:], shuffled[:count]


def _made_up(words: Sequence[Pronunciation], rng: np.random.Generator) -> list[Pronunciation]:
    """The start of one word joined to the end of another."""
    draws = rng.random((ENOUGH_WORDS, 4))
    pairs = ((words[int(a * len(words))], words[int(b * len(words))], cut, join) for a, b, cut, join in draws)
    return [
        first[: 1 + int(cut * len(first))] + second[int(join * len(second)) :] for first, second, cut, join in pairs
    ]


@torch.no_grad()
def rebuilt(encoder: PhoneEncoder, pronunciations: Iterable[Pronunciation]) -> dict[str, Any]:
    """How many words come back exactly, in all and by length.

    Greedy decoding rebuilds a word if and only if each phone is the best given the right ones before it.
    """
    lengths = {}
    for length, words in encoder.by_length(pronunciations).items():
        scores, wanted = encoder(words)
        lengths[str(length)] = [int((scores.argmax(dim=2) == wanted).all(dim=0).sum()), words.shape[1]]
    exact, total = (sum(counts[i] for counts in lengths.values()) for i in range(2))
    return {"exact": exact, "total": total, "by_length": lengths}
