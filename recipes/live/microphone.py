"""Blocks of sound from a microphone, for as long as they are wanted. Nothing is stored."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np

from phonetrack.errors import InputError
from recipes.live.word_finder import BLOCKS_A_SECOND, RATE

log = logging.getLogger("phonetrack")


def listen(device: str | None = None) -> Iterator[tuple[np.ndarray, int]]:
    """Yield samples (samples, channels) and their rate. While the microphone is unplugged, they are zeros."""
    try:
        import sounddevice
    except (ImportError, OSError) as error:
        raise InputError(f"The microphone needs `pip install '.[live]'` and PortAudio: {error}.") from None
    chosen, worked, lost = int(device) if device and device.isdigit() else device, False, False
    while True:
        try:
            with ExitStack() as stack:
                stream, rate = _opened(sounddevice, chosen)
                stream = stack.enter_context(stream)
                while True:
                    block = stream.read(rate // BLOCKS_A_SECOND)[0]
                    if lost:
                        log.warning("The microphone is back.")
                    worked, lost = True, False
                    yield block, rate
        except (sounddevice.PortAudioError, ValueError) as error:
            if not worked:
                raise InputError(
                    f"Cannot use the microphone: {error}. `python -m sounddevice` lists those there are."
                ) from None
            if not lost:
                log.warning("The microphone is gone (%s). Waiting for it to come back.", error)
            lost = True
        time.sleep(1)
        yield np.zeros((RATE, 1), np.float32), RATE
        if hasattr(sounddevice, "_initialize"):  # PortAudio lists the devices only when it starts
            sounddevice._terminate()
            sounddevice._initialize()


def _opened(sounddevice: Any, device: int | str | None) -> tuple[Any, int]:
    """A stream in our own format if the device has that, and otherwise in the device's."""

    def stream(rate: int, channels: int) -> tuple[Any, int]:
        return sounddevice.InputStream(samplerate=rate, device=device, channels=channels, dtype="float32"), rate

    try:
        return stream(RATE, 1)
    except sounddevice.PortAudioError:
        own = sounddevice.query_devices(device, "input")
        return stream(round(own["default_samplerate"]), own["max_input_channels"])
