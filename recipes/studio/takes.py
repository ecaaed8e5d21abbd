"""The studio's recordings: an ordinary corpus of `recordings/me/<word>/<take>.wav`."""

import io
import os
import re
import time
from pathlib import Path

import numpy as np
import soundfile

from phonetrack.errors import InputError
from phonetrack.outputs import new_file
from recipes.live.word_finder import BLOCK, RATE
from recipes.studio.home import SAYABLE

SPEAKER = "me"
OUR_NAME = re.compile(r"(take|learnt)-\d+")
MOST_LEARNT = 6  # of a word. Older ones make way, since voices change.
LONGEST_SECONDS = 15
FAINT, CLIPPED = 10 ** (-66 / 20), 0.005  # the level of the loudest moment, and the share of its samples at the limit
EDGE_BLOCKS, EDGE_LEVEL = 2, 0.3  # a take is cut off if it begins or ends this near to its loudest


def fault_of(samples: np.ndarray) -> str:
    """Why a take at `RATE` is no use, or nothing."""
    levels = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK).std(axis=1)
    if not len(levels) or levels.max() < max(FAINT, 2 * levels.min()):
        return "That was silent. Move closer to the microphone."
    if (np.abs(samples) > 0.98).sum() > CLIPPED * BLOCK * (levels > levels.max() / 3).sum():
        return "That was too loud, and is clipped. Move back from the microphone a little."
    if max(levels[:EDGE_BLOCKS].mean(), levels[-EDGE_BLOCKS:].mean()) > EDGE_LEVEL * levels.max():
        return "That was cut off. Wait a moment before and after the word."
    return f"That was longer than {LONGEST_SECONDS} seconds." if len(samples) > LONGEST_SECONDS * RATE else ""


class Takes:
    """A deleted take waits in `deleted/`, so that it can be brought back until the studio next starts."""

    def __init__(self, folder: Path) -> None:
        self.corpus, self._deleted = folder / "recordings", folder / "deleted"

    def of(self, word: str) -> list[str]:
        """The names of its takes, the oldest first."""
        paths = self._folder(word).glob("*.wav") if SAYABLE.fullmatch(word) else ()
        names = [path.stem for path in paths if OUR_NAME.fullmatch(path.stem)]
        return sorted(names, key=lambda name: int(name.partition("-")[2]))

    def path(self, word: str, name: str) -> Path:
        if not OUR_NAME.fullmatch(name):
            raise InputError("There is no such take.")
        return self._folder(word) / f"{name}.wav"

    def add(self, word: str, samples: np.ndarray, *, learnt: bool = False) -> str:
        """It is on the disk when this returns."""
        path, content = self.path(word, name := f"{'learnt' if learnt else 'take'}-{time.time_ns()}"), io.BytesIO()
        soundfile.write(content, samples.clip(-1, 1), RATE, "PCM_24", format="WAV")
        path.parent.mkdir(parents=True, exist_ok=True)
        with new_file(path) as draft, draft.open("wb") as file:
            file.write(content.getvalue())
            file.flush()
            os.fsync(file.fileno())
        for old in [each for each in self.of(word) if each.startswith("learnt")][:-MOST_LEARNT]:
            self.path(word, old).unlink()
        return name

    def delete(self, word: str, name: str) -> None:
        _move(path := self.path(word, name), self._deleted / word / path.name)

    def restore(self, word: str, name: str) -> None:
        path = self.path(word, name)
        _move(self._deleted / word / path.name, path)

    def forget_deleted(self) -> None:
        for path in self._deleted.glob("*/*.wav"):
            if OUR_NAME.fullmatch(path.stem):
                path.unlink()

    def _folder(self, word: str) -> Path:
        if not SAYABLE.fullmatch(word):
            raise InputError("That is not a word that can be recorded.")
        return self.corpus / SPEAKER / word


def _move(source: Path, target: Path) -> None:
    if source.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
