"""From a continuous stream of sound to replies. The microphone, `talk --stream` and the studio all come this way."""

from typing import Literal, NamedTuple

import numpy as np
import soxr

from recipes.live.controller import Controller, Reply
from recipes.live.word_finder import PAUSE, RATE, Word, WordFinder

DEAD_SECONDS = 10  # with no signal at all
CHANNEL_SECONDS, CHANNEL_RATIO = 3, 4  # another channel takes over when it has lately had so many times the energy


class Event(NamedTuple):
    kind: Literal["reply", "timeout", "dead", "alive"]
    reply: Reply = Reply(None)
    samples: np.ndarray | None = None  # that the reply is to, at `RATE`


class Mono:
    """Turns blocks (samples, channels) at any rate into one channel at `RATE`.

    It follows the loudest channel and does not mix, since two microphones can cancel each other.
    """

    def __init__(self) -> None:
        self._format = (0, 0)

    def __call__(self, block: np.ndarray, rate: int) -> np.ndarray:
        if self._format != (rate, block.shape[1]):
            self._format, self._energy, self._channel = (rate, block.shape[1]), np.zeros(block.shape[1]), 0
            self._resampler = soxr.ResampleStream(rate, RATE, 1) if rate != RATE else None
        block = np.nan_to_num(block, nan=0, posinf=0, neginf=0)
        if block.shape[1] > 1 and len(block):
            self._energy += (block.var(axis=0) - self._energy) * min(len(block) / rate / CHANNEL_SECONDS, 1)
            if self._energy.max() > CHANNEL_RATIO * self._energy[self._channel]:
                self._channel = int(self._energy.argmax())
        samples = np.ascontiguousarray(block[:, self._channel], np.float32)
        return self._resampler.resample_chunk(samples) if self._resampler else samples


class Listener:
    def __init__(self, controller: Controller, pause: float = PAUSE) -> None:
        self._controller, self._finder, self._mono = controller, WordFinder(pause), Mono()
        self._now = self._told = self._last_signal = 0.0  # seconds of the stream; `_told` is the controller's time
        self._dead = False

    @property
    def idle(self) -> bool:
        """Whether neither a word nor a dialogue is under way."""
        return not (self._finder.in_a_word or self._controller.turns)

    def push(self, block: np.ndarray, rate: int) -> list[Event]:
        """Take the next samples (samples, channels), in blocks of at most a second or so."""
        self._now += len(block) / rate
        events = list(map(self._reply, self._finder.push(self._mono(block, rate))))
        if len(block) and np.ptp(block, axis=0).any():
            self._last_signal = self._now
        if self._dead != (dead := self._now - self._last_signal >= DEAD_SECONDS):
            self._dead = dead
            events.append(Event("dead" if dead else "alive"))
        if not self._finder.in_a_word and (gap := self._now - PAUSE - self._told) >= 1:
            self._told += gap
            events += [Event("timeout")] * self._controller.wait(gap)
        return events

    def finish(self) -> list[Event]:
        return list(map(self._reply, self._finder.finish()))

    def _reply(self, word: Word) -> Event:
        gap, self._told = max(word.start - self._told, 0), word.start + len(word.samples) / RATE
        return Event("reply", self._controller.hear(word.samples, RATE, gap), word.samples)
