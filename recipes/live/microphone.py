"""Cutting a microphone's stream into single words, however slowly they are spoken."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from phonetrack.errors import InputError

RATE, BLOCK = 16000, 320
BLOCKS_A_SECOND = RATE // BLOCK
RISE_DB, QUIETEST_DB = 10, -70  # speech is this much above the background, which is taken to be at least this loud
# In seconds: what is kept before a word; its least length; and how long the background is remembered.
LEAD, SHORTEST, MEMORY = 0.4, 0.08, 8
LONGEST, IDLE = 15, 60


def utterances(blocks: Iterable[np.ndarray], pause: float = 1.2) -> Iterator[np.ndarray | None]:
    """Each stretch of sound that `pause` seconds of quiet end, and None after every minute without one.

    The background is the quietest tenth of the last seconds, so a fan that starts soon stops counting as sound.
    """
    levels: deque[float] = deque(maxlen=MEMORY * BLOCKS_A_SECOND)
    lead: deque[np.ndarray] = deque(maxlen=round(LEAD * BLOCKS_A_SECOND))
    word: list[np.ndarray] = []
    loud = quiet = 0
    for block in blocks:
        levels.append(max(10 * np.log10(block.var() + 1e-12), QUIETEST_DB))
        if levels[-1] > np.percentile(levels, 10) + RISE_DB:
            word, loud, quiet = word or list(lead), loud + 1, 0
        else:
            quiet += 1
        (word if loud else lead).append(block)
        if loud and (quiet >= pause * BLOCKS_A_SECOND or len(word) >= LONGEST * BLOCKS_A_SECOND):
            if loud >= SHORTEST * BLOCKS_A_SECOND:
                yield np.concatenate(word)
            word, loud = [], 0
            lead.clear()
        elif quiet and quiet % (IDLE * BLOCKS_A_SECOND) == 0:
            yield None


def listen(device: str | None = None) -> Iterator[np.ndarray]:
    """Blocks of samples from a microphone, for as long as they are wanted. Nothing is stored."""
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        raise InputError(f"The microphone needs `pip install 'phonetrack[live]'` and PortAudio: {error}.") from None
    try:
        chosen = int(device) if device and device.isdigit() else device
        with sounddevice.InputStream(
            samplerate=RATE, blocksize=BLOCK, device=chosen, channels=1, dtype="float32"
        ) as stream:
            while True:
                yield stream.read(BLOCK)[0][:, 0]
    except (sounddevice.PortAudioError, ValueError) as error:
        raise InputError(
            f"Cannot use the microphone: {error}. `python -m sounddevice` lists those there are."
        ) from None
