"""A fine-tuned Whisper as a peer: `python -m tests.benchmarks.whisper SPEECH BENCHMARK [MODEL]`.

Its whole encoder is trained as a word classifier on unpadded audio, with warping and masking, and its last layer is
pooled into four parts. It cannot recognise a word that it never heard. It runs on one core, or on a GPU.
"""

import csv
import sys
import time
from itertools import batched
from pathlib import Path

import numpy as np
import torch
import transformers
from torch import nn
from torch.nn import functional

from acoustics.training.trainer import matrix_type
from tests.benchmarks.conditions import RATE, across_a_room, over_talk, read

EPOCHS, BATCH, LEARNING_RATE, PARTS = 15, 32, 3e-4, 4
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Classifier(nn.Module):
    def __init__(self, name, words):
        super().__init__()
        self.encoder = transformers.WhisperModel.from_pretrained(name, dtype=torch.float32).encoder
        self.head = nn.Linear(PARTS * self.encoder.config.d_model, words)

    def forward(self, spectra):
        encoder = self.encoder
        with torch.autocast(DEVICE, torch.bfloat16, enabled=matrix_type(torch.device(DEVICE)) == torch.bfloat16):
            hidden = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(spectra.to(DEVICE))))).transpose(1, 2)
            hidden = hidden + encoder.embed_positions.weight[: hidden.shape[1]]
            for layer in encoder.layers:
                hidden = layer(hidden, None)
        return self.head(functional.adaptive_avg_pool1d(encoder.layer_norm(hidden).transpose(1, 2), PARTS).flatten(1))


def warped(spectrum, frames, rng):
    """Stretched to `frames`, moved in frequency, and with a span of bands and one of frames masked."""
    bands = len(spectrum)
    size = (round(bands * rng.uniform(0.9, 1.1)), frames)
    spectrum = functional.interpolate(spectrum[None, None], size, mode="bilinear")[0]
    spectrum = functional.pad(spectrum, (0, 0, 0, max(bands - size[0], 0)), "replicate")[0, :bands].clone()
    for view in (spectrum, spectrum.T):
        start = rng.integers(len(view))
        view[start : start + rng.integers(len(view) // 7 + 1)] = spectrum.mean()
    return spectrum


def run(speech, benchmark, name="openai/whisper-base"):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, extractor = np.random.default_rng(0), transformers.WhisperFeatureExtractor.from_pretrained(name)

    def spectrum(samples):
        return extractor(samples, sampling_rate=RATE, padding="longest", return_tensors="pt").input_features[0]

    def table(split):
        with (speech / f"{benchmark}-{split}.csv").open() as file:
            rows = list(csv.DictReader(file))
        return [read(speech / row["path"]) for row in rows], [row["word"] for row in rows]

    began, (sounds, said) = time.perf_counter(), table("train")
    words, spectra = sorted(set(said)), list(map(spectrum, sounds))
    labels, model = torch.tensor([words.index(word) for word in said]), Classifier(name, len(words)).to(DEVICE)
    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, EPOCHS * -(-len(said) // BATCH))
    for _ in range(EPOCHS):
        # A batch is of recordings that were stretched to nearly one length, so that none is padded.
        lengths = np.array([each.shape[1] for each in spectra]) * rng.uniform(0.8, 1.25, len(spectra))
        batches = list(map(list, batched(np.argsort(lengths), BATCH)))
        for number in rng.permutation(len(batches)):
            frames = 8 * max(round(lengths[batch := batches[number]].mean() / 8), 1)
            logits = model(torch.stack([warped(spectra[index], frames, rng) for index in batch]))
            optimiser.zero_grad()
            functional.cross_entropy(logits, labels[batch].to(DEVICE), label_smoothing=0.1).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1, foreach=True)
            optimiser.step()
            schedule.step()
    print(f"{name} on {benchmark}: trained in {time.perf_counter() - began:.0f} s ({DEVICE})", flush=True)
    sounds, said = table("test")
    for condition in (None, across_a_room, over_talk) if benchmark == "impaired" else (None,):
        rng = np.random.default_rng(0)
        with torch.no_grad():
            changed = (condition(each, speech, rng) if condition else each for each in sounds)
            heard = [words[model.eval()(spectrum(each)[None]).argmax()] for each in changed]
        error = 100 * np.mean(np.array(heard) != np.array(said))
        print(f"{benchmark}, {condition.__name__ if condition else 'as recorded'}: {error:.1f}", flush=True)


if __name__ == "__main__":
    run(Path(sys.argv[1]), *sys.argv[2:])
