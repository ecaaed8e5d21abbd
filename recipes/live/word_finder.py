"""Finding single words in a stream, however slowly they are spoken, and whatever quieter sound goes on behind them.

A word is a stretch of sound that stands out: for `pause` seconds after it, nothing comes near its loudest moment.
"""

from collections import deque
from itertools import islice
from typing import NamedTuple

import numpy as np

RATE, BLOCK = 16000, 320
BLOCKS_A_SECOND = RATE // BLOCK
PAUSE = 1.2  # seconds
# In decibels. A word rises above the quietest sound, and a little above what other sound usually reaches.
RISE, CLEARANCE = 10, 3
DEPTHS = (6, 15)  # the least and most by which sound may be below a word's peak, and still prolong it
NO_SIGNAL = -200.0
# In seconds.
SHORTEST, LONGEST = 0.08, 8  # of a word
MEMORY = 6  # of the background
LEAD, CLOSE_MARGIN = 0.8, 0.3  # kept before a word in quiet, and on both sides over other sound


class Word(NamedTuple):
    samples: np.ndarray
    start: float  # in seconds of the stream


class WordFinder:
    def __init__(self, pause: float = PAUSE) -> None:
        self._pause = max(round(pause * BLOCKS_A_SECOND), 1)
        most = round((LONGEST + LEAD) * BLOCKS_A_SECOND) + self._pause
        self._blocks, self._levels = deque[np.ndarray](maxlen=most), deque[float](maxlen=most)
        self._recent, self._background = (deque[float](maxlen=MEMORY * BLOCKS_A_SECOND) for _ in range(2))
        self._floor = self._usual = NO_SIGNAL  # the quietest tenth of all sound, and the loudest tenth between words
        self._count = self._open = 0  # blocks in all, and since a word may have begun
        self._rest = np.zeros(0, np.float32)
        self.overlong = 0  # how many sounds were dropped for lasting longer than any word

    @property
    def in_a_word(self) -> bool:
        return self._open > 0

    def push(self, samples: np.ndarray) -> list[Word]:
        """Take any number of samples at `RATE`, and return the words that they end."""
        samples = np.concatenate([self._rest, samples])
        blocks = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK)
        self._rest = samples[blocks.size :]
        levels = 10 * np.log10(blocks.var(axis=1, dtype=float) + 10 ** (NO_SIGNAL / 10))
        return [word for pair in zip(blocks, levels.tolist(), strict=True) if (word := self._take(*pair))]

    def finish(self) -> list[Word]:
        """The stream has ended."""
        return self.push(np.zeros((self._pause + 1) * BLOCK, np.float32))

    def _take(self, block: np.ndarray, level: float) -> Word | None:
        self._blocks.append(block.copy())
        self._levels.append(level)
        self._count += 1
        if signal := level > NO_SIGNAL + 1:  # a muted microphone's zeros say nothing of the room
            self._recent.append(level)
            if len(self._recent) < 10 or self._count % 5 == 0:
                self._floor = sorted(self._recent)[len(self._recent) // 10]
        if self._open or level > max(self._floor + RISE, self._usual + CLEARANCE):
            self._open += 1
            return self._ended_word()
        self._remember([level] * signal)
        return None

    def _remember(self, levels: list[float]) -> None:
        self._background.extend(levels)
        if self._background and (len(levels) > 1 or self._count % 5 == 0):
            self._usual = sorted(self._background)[len(self._background) * 9 // 10]

    def _ended_word(self) -> Word | None:
        levels = np.array(self._levels)
        begun = len(levels) - self._open
        peak = begun + int(levels[begun:].argmax())
        busy = self._usual > self._floor + RISE
        depth = np.clip((levels[peak] - self._usual) / 2, *DEPTHS) if busy else DEPTHS[1]
        loud = begun + np.flatnonzero(
            levels[begun:] >= min(max(levels[peak] - depth, self._floor + RISE), levels[peak])
        )
        breaks = loud[1:][np.diff(loud) > self._pause]
        first, last = int(breaks[breaks <= peak].max(initial=loud[0])), int(loud[-1]) + 1
        too_long = last - first > LONGEST * BLOCKS_A_SECOND
        if len(levels) - last < self._pause and not too_long:
            self._remember(_audible(levels[begun:first]))
            self._open = len(levels) - first
            return None
        self._open, self.overlong = 0, self.overlong + too_long
        self._remember(_audible(levels[begun:] if too_long else levels[last:]))
        before, after = (CLOSE_MARGIN, CLOSE_MARGIN) if busy else (LEAD, self._pause / BLOCKS_A_SECOND)
        start, end = max(first - round(before * BLOCKS_A_SECOND), 0), last + round(after * BLOCKS_A_SECOND)
        if too_long or (levels[start:end] > self._floor + RISE).sum() < SHORTEST * BLOCKS_A_SECOND:
            return None
        word = Word(
            np.concatenate(list(islice(self._blocks, start, end))),
            (self._count - len(levels) + start) / BLOCKS_A_SECOND,
        )
        for _ in range(last):  # no sound is heard twice
            self._blocks.popleft()
            self._levels.popleft()
        return word


def _audible(levels: np.ndarray) -> list[float]:
    return levels[levels > NO_SIGNAL + 1].tolist()
