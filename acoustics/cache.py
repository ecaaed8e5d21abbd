"""The posterior cache: all that the trackers know of the audio. docs/formats.md describes the file."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from phonetrack.storage import Format

FORMAT = Format("cache", 1)
FRAMES_A_STEP = 10
EDGE_FRAMES = 2  # kept on either side of the word


def pool(state_posteriors: np.ndarray) -> np.ndarray:
    """From (frames, states) to (steps, phones): sum each phone's states, and average every 10 frames."""
    phones = state_posteriors.reshape(len(state_posteriors), -1, STATES_PER_PHONE).sum(axis=2)
    return _group_means(phones, np.arange(0, len(phones), FRAMES_A_STEP))


def pool_speech(state_posteriors: np.ndarray, paths: Iterable[np.ndarray]) -> np.ndarray:
    """`pool` without the silence around the word, whose states are on `paths`.

    The word may be a wrong and shorter one, so whatever sounds like speech is kept too.
    """
    spoken = state_posteriors[:, :STATES_PER_PHONE].sum(axis=1) < 0.5
    for path in paths:
        spoken[: len(path)] |= path >= STATES_PER_PHONE
    first, last = spoken.argmax(), len(spoken) - spoken[::-1].argmax()
    return pool(state_posteriors[max(first - EDGE_FRAMES, 0) : last + EDGE_FRAMES])


def shortened(steps: np.ndarray, most: int) -> np.ndarray:
    """A sequence averaged down to `most` steps if it has more."""
    return steps if len(steps) <= most else _group_means(steps, np.arange(most) * len(steps) // most)


def _group_means(rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    sizes = np.diff(starts, append=len(rows))
    return (np.add.reduceat(rows, starts) / sizes[:, None]).astype(np.float32)


class Row(NamedTuple):
    """One utterance, as a recogniser that never saw its take heard it."""

    id: str
    speaker: str
    word: str
    take: int
    rate: float
    split: str
    scores: np.ndarray  # (words,)
    background: float
    posteriors: np.ndarray  # (steps, phones)


@dataclass(frozen=True)
class Cache:
    """The file's columns, one entry a row. `speaker` and `word` index `speakers` and `lexicon.words`."""

    lexicon: Lexicon
    speakers: list[str]
    id: np.ndarray
    speaker: np.ndarray
    word: np.ndarray
    take: np.ndarray
    rate: np.ndarray
    split: np.ndarray
    scores: np.ndarray
    background: np.ndarray
    values: np.ndarray
    offsets: np.ndarray
    groups: dict[str, str]  # each speaker's, or ""

    @classmethod
    def of(cls, rows: Iterable[Row], lexicon: Lexicon, groups: Mapping[str, str] | None = None) -> "Cache":
        ids, speakers, words, takes, rates, splits, scores, background, posteriors = zip(*rows, strict=True)
        names, speaker = np.unique(speakers, return_inverse=True)
        return cls(
            lexicon,
            names.tolist(),
            id=np.array(ids, object),
            speaker=speaker,
            word=np.array([lexicon.index[word] for word in words]),
            take=np.array(takes),
            rate=np.array(rates, float),
            split=np.array(splits, object),
            scores=np.array(scores, np.float32),
            background=np.array(background, np.float32),
            values=np.vstack(posteriors, dtype=np.float32),
            offsets=np.cumsum([0, *map(len, posteriors)]),
            groups={name: (groups or {}).get(name, "") for name in names.tolist()},
        )

    @classmethod
    def read(cls, path: Path) -> "Cache":
        def load(dataset: h5py.Dataset) -> np.ndarray:
            return (dataset.asstr() if h5py.check_string_dtype(dataset.dtype) else dataset)[:]

        with FORMAT.open_hdf5(path) as file:
            lexicon = Lexicon.of(json.loads(file["pronunciations"][()]), load(file["phones"]))
            columns = {name: load(file[place]) for name, place in _PLACES.items()}
            groups = dict(zip(load(file["speakers"]), load(file["groups"]), strict=True))
            return cls(lexicon, list(groups), groups=groups, **columns)

    def write(self, path: Path) -> None:
        with FORMAT.create_hdf5(path) as file:
            file["phones"], file["words"] = self.lexicon.phones, self.lexicon.words
            file["speakers"], file["pronunciations"] = self.speakers, json.dumps(self.lexicon.entries)
            file["groups"] = list(self.groups.values())
            for name, place in _PLACES.items():
                file[place] = getattr(self, name)
            file["accuracy/correct"], file["accuracy/total"] = self.accuracy()

    @cached_property
    def signature(self) -> str:
        """Tells this cache from one of other recordings or another recogniser."""
        return sha256(self.scores.tobytes()).hexdigest()[:16]

    def posteriors(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def takes(self, speaker: int, word: int, split: str) -> list[list[int]]:
        """For each take on one side of the split, its rows: one for each microphone and rate."""
        return self._takes.get((speaker, word, split), [])

    @cached_property
    def _takes(self) -> dict[tuple[int, int, str], list[list[int]]]:
        rows: dict[tuple[int, int, str], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        keys = zip(self.speaker.tolist(), self.word.tolist(), self.split, strict=True)
        for row, (key, take) in enumerate(zip(keys, self.take.tolist(), strict=True)):
            rows[key][take].append(row)
        return {key: [takes[take] for take in sorted(takes)] for key, takes in rows.items()}

    def recognised(self, among: Sequence[int] | None = None) -> np.ndarray:
        """Each row's best word, of all or of the given ones."""
        return self.scores.argmax(axis=1) if among is None else np.take(among, self.scores[:, among].argmax(axis=1))

    def accuracy(self) -> tuple[np.ndarray, np.ndarray]:
        """Correct and total training takes (speakers, words). A take's rows share one count between them."""
        right = self.recognised() == self.word
        correct, total = np.zeros((2, len(self.speakers), len(self.lexicon.entries)))
        for (speaker, word, split), takes in self._takes.items():
            if split == "train":
                correct[speaker, word], total[speaker, word] = sum(right[r].mean() for r in takes), len(takes)
        return correct, total.astype(int)


_PLACES = {
    **{name: f"utterances/{name}" for name in ("id", "speaker", "word", "take", "rate", "split")},
    **{name: f"posteriors/{name}" for name in ("values", "offsets")},
    "scores": "scores",
    "background": "background",
}
