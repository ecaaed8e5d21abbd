"""Train the bundled English model: `python data/english/train.py SPEECH OUT`. README.md beside this says on what.

Sentences are aligned whole, and then cut into phrases of a few words, which is what commands are like.
"""

import csv
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise, product
from pathlib import Path

import numpy as np

from acoustics.audio import read_audio, resampled
from acoustics.corpora.listing import TRAIN, digest_of
from acoustics.decoding.calibration import Calibration
from acoustics.decoding.ensemble import Ensemble
from acoustics.decoding.folds import FOLDS
from acoustics.decoding.search import Member
from acoustics.frontend.speech import speech_region
from acoustics.frontend.store import Label, Utterance
from acoustics.hmm.alignments import Alignments, phone_bounds
from acoustics.lexicon import MOST_VARIANTS, STATES_PER_PHONE, Lexicon
from acoustics.lexicon_files import SILENCE, Pronunciation
from acoustics.pronunciations import cmu_dictionary, cmu_phones
from acoustics.recognition.model import Model
from acoustics.settings import RecogniserSettings
from acoustics.training.base import measured_network
from acoustics.training.conversion import stored
from acoustics.training.examples import NO_WORD, Example
from acoustics.training.flat_start import Aligner, training_sample
from acoustics.training.trainer import Trainer
from phonetrack import progress
from phonetrack.parts import Parts
from phonetrack.workers import in_parallel, using

RATE = 16000
# The phrases are varied enough without splicing, and half of them are in real noise already.
MIX = {"splicing": 0, "unheard_splicing": 0, "balance": 1, "rooms": 0.25, "talk": 0.25}
SETTINGS = RecogniserSettings().updated(
    {
        "features": {"sample_rate": RATE},
        "network": {"unheard_bonus": 35},  # for words that a user gives no takes of
        "align": {"iterations": 16, "most_frames": 400_000},
        "train": {"from_english": False, "epochs": 25, "batch": 144, "noises": 0.04, **MIX},
    }
)
CALIBRATION = Calibration(scale=0.055)
NOISE_DECIBELS = (8, 30)  # below the speech
MOST_WORDS, MARGIN = 3, 25  # in a phrase; frames of silence on either side


def is_reported(speaker: str) -> bool:
    """A fifth of the sentences' speakers are kept out, so that figures can be reported on them."""
    return zlib.crc32(speaker.encode()) % 5 == 0


def recordings(speech: Path) -> list[tuple[str, str, str]]:
    """The path, speaker and text of each recording to train on."""

    def rows(name: str) -> list[tuple[str, str, str]]:
        with (speech / name).open() as file:
            return [(path, speaker, text) for path, speaker, text, *_ in islice(csv.reader(file), 1, None)]

    tested = {row[1] for name in ("english-enrol", "english-test", "digits-test") for row in rows(f"{name}.csv")}
    found = [row for row in rows("sentences.csv") if not is_reported(row[1])] + rows("english-others.csv")
    return [row for row in found if row[1] not in tested and all(word in cmu_dictionary() for word in row[2].split())]


def choices(text: str) -> list[tuple[Pronunciation, ...]]:
    return list(islice(product(*(dict.fromkeys(cmu_dictionary()[word]) for word in text.split())), MOST_VARIANTS))


def joined(words: Sequence[Pronunciation]) -> Pronunciation:
    return tuple(phone for word in words for phone in (SILENCE, *word))[1:]


def phrases(
    whole: Utterance, path: np.ndarray, phones: Sequence[str], rng: np.random.Generator
) -> Iterator[tuple[Pronunciation, np.ndarray]]:
    """The pronunciation and the frames of each phrase of one random cutting."""
    bounds = phone_bounds(path)
    spans = [(first, last) for first, last in pairwise(bounds) if path[first] >= STATES_PER_PHONE]
    said = [phones[path[first] // STATES_PER_PHONE] for first, _ in spans]
    words = next(each for each in choices(whole.label.word) if list(chain(*each)) == said)
    if len(words) == 1:
        yield words[0], np.arange(len(path))
        return
    silence, starts, first = np.flatnonzero(path < STATES_PER_PHONE), np.cumsum([0, *map(len, words)]), 0
    silence = silence[np.argsort(whole.features()[silence].sum(axis=1))[: max(len(silence) // 2, 1)]]
    while first < len(words):
        last = min(first + int(rng.integers(1, MOST_WORDS + 1)), len(words))
        last += starts[last] - starts[first] < 3 and last < len(words)  # "a" or "the" alone is hardly a sound
        before, after = (rng.choice(silence, MARGIN) if len(silence) else silence for _ in range(2))
        yield joined(words[first:last]), np.r_[before, spans[starts[first]][0] : spans[starts[last] - 1][1], after]
        first = last


def training_data(speech: Path) -> tuple[list[Utterance], Alignments, Lexicon, list[Example]]:
    """Every recording twice, once as it is and once in real noise; and those noises alone."""
    noises = [resampled(*read_audio(path), RATE) for path in sorted(speech.glob("noise/*/[12]-*.opus"))]
    features = SETTINGS.features

    def read(row: tuple[str, str, str]) -> tuple[Utterance, np.ndarray]:
        path, speaker, text = row
        rng, (original, rate) = np.random.default_rng(zlib.crc32(path.encode())), read_audio(speech / path)
        samples, noise = resampled(original, rate, RATE), noises[rng.integers(len(noises))]
        gain = np.quantile(np.abs(samples), 0.98) / (np.quantile(np.abs(noise), 0.995) + 1e-3)
        noise = np.resize(np.roll(noise, rng.integers(len(noise))), len(samples))
        noise = noise * np.float32(gain * 10 ** (-rng.uniform(*NOISE_DECIBELS) / 20))
        clean, noisy = features.compute([samples, samples + noise])
        return Utterance(
            Label(path, path, speaker, text, 1, TRAIN, 1, digest_of(original)), clean, 0, len(clean)
        ), noisy

    pairs = list(in_parallel(read, recordings(speech)))
    wholes = [whole for whole, _ in pairs]
    texts = Lexicon.of({it.label.word: map(joined, choices(it.label.word)) for it in wholes}, cmu_phones())
    paths = Aligner(training_sample(wholes, SETTINGS.align), texts, features.bins, SETTINGS.align).align(wholes)

    rng, utterances, alignments, entries = np.random.default_rng(0), list[Utterance](), {}, {}
    for whole, noisy in pairs:
        if (path := paths.get(whole.label.recording)) is None:
            continue
        for source in (whole.features().astype(np.float16), noisy):
            for pronunciation, frames in phrases(whole, path, texts.phones, rng):
                name, word = str(len(utterances)), " ".join(pronunciation)
                label = whole.label._replace(id=name, recording=name, word=word, take=len(utterances))
                utterances.append(Utterance(label, source[frames], 0, len(frames)))
                alignments[name], entries[word] = path[frames], [pronunciation]
    pieces = [piece for noise in noises for piece in np.array_split(noise, 4) if np.abs(piece).max() > 0.01]
    regions = [speech_region(features.of_audio(piece, RATE), features.bins)[0] for piece in pieces]
    sounds = [Example(region, np.zeros(len(region), np.int16), NO_WORD, "") for region in regions]
    return utterances, alignments, Lexicon.of(entries, texts.phones), sounds


def train(speech: Path, kept: Parts) -> Model:
    utterances, alignments, lexicon, sounds = training_data(speech)
    rng = np.random.default_rng(SETTINGS.seed)
    network = measured_network(utterances, alignments, lexicon, SETTINGS, rng)
    trainer = Trainer(network, lexicon, SETTINGS.features, SETTINGS.train, rng)
    trainer.fit(utterances, alignments, kept=kept, sounds=sounds)
    # No user is among these speakers, so the one network also serves as that of each fold.
    member = Member(stored(network), frozenset(each.label.digest for each in utterances))
    return Model(replace(lexicon, entries={}), SETTINGS, Ensemble((member,), (member,) * FOLDS, CALIBRATION))


if __name__ == "__main__":
    out = Path(sys.argv[2])
    (checkpoints := out.with_name(f"{out.name}-checkpoints")).mkdir(exist_ok=True)
    with using(device="auto"), progress.shown():
        train(Path(sys.argv[1]), Parts(checkpoints)).save(out)
