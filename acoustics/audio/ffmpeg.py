"""The formats of phones, browsers and recorders, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from acoustics.audio.segment import LONGEST_SECONDS, TRUNCATED, Segment, UnusableAudio, frame_range

# No playlists, which would have FFmpeg open other files or the network.
FORMATS = "aac,aiff,amr,asf,au,avi,caf,dss,flac,matroska,mov,mp3,nistsphere,ogg,w64,wav,wv"
EXACT_DURATION = frozenset({"caf", "flac", "matroska", "mov"})  # the others' durations are estimates
SHORTFALL_SECONDS = 0.2  # a codec's delay and padding stay under this
SEEK_FROM_SECONDS = 30  # times are coarse after a seek, so a segment that starts earlier is decoded up to


@contextmanager
def _opened(stream: BinaryIO) -> Iterator[InputContainer]:
    stream.seek(0)
    try:
        options = {"format_whitelist": FORMATS, "protocol_whitelist": "none"}
        container = av.open(stream, "r", options=options)
    except av.FFmpegError, ValueError:
        raise UnusableAudio("unreadable: it is damaged, or in a format that we lack. Convert it to WAV") from None
    with container:
        if not container.streams.audio or not container.streams.audio[0].codec_context:
            raise UnusableAudio("unreadable: it has no sound track that we can decode. Convert it to WAV")
        try:
            yield container
        except av.FFmpegError, ValueError:
            raise UnusableAudio("truncated or damaged: part of its audio cannot be decoded") from None


def has_audio_stream(path: Path) -> bool:
    try:
        with path.open("rb") as stream, _opened(stream):
            return True
    except UnusableAudio, OSError:
        return False


def packet_seconds(stream: BinaryIO) -> float:
    """How much audio a file holds, counted without decoding it."""
    with _opened(stream) as container:
        track = container.streams.audio[0]
        return float(sum(packet.duration or 0 for packet in container.demux(track)) * (track.time_base or 0))


def read_segment(stream: BinaryIO, start: float, end: float | None) -> Segment:
    with _opened(stream) as container:
        track, to_float = container.streams.audio[0], av.AudioResampler("fltp")
        origin = float((track.start_time or 0) * (track.time_base or 0))
        if sought := start > SEEK_FROM_SECONDS:
            container.seek(round((origin + start - 1) * av.time_base))
        blocks: list[np.ndarray] = []
        rate, skipped, length = track.cctx.rate, 0, 0
        for frame in (each for decoded in container.decode(track) for each in to_float.resample(decoded)):
            if not blocks:
                rate = frame.sample_rate
                skipped = length = round(((frame.time or 0) - origin) * rate) if sought else 0
            blocks.append(frame.to_ndarray().T)
            length += frame.samples
            if length > rate * min(end or np.inf, start + LONGEST_SECONDS + 1):
                break
        else:
            if length / max(rate, 1) < _declared_seconds(container) - SHORTFALL_SECONDS:
                raise UnusableAudio(TRUNCATED)
    if not blocks:
        raise UnusableAudio("a header with no audio")
    first, count = frame_range(start, end, rate, length)
    return Segment(np.vstack(blocks)[max(first - skipped, 0) :][:count], rate, None)


def read_blocks(stream: BinaryIO) -> Iterator[tuple[np.ndarray, int]]:
    with _opened(stream) as container:
        to_float = av.AudioResampler("fltp")
        for decoded in container.decode(container.streams.audio[0]):
            yield from ((frame.to_ndarray().T, frame.sample_rate) for frame in to_float.resample(decoded))


def _declared_seconds(container: InputContainer) -> float:
    """The length that the header promises, or 0."""
    track = container.streams.audio[0]
    if EXACT_DURATION.isdisjoint(container.format.name.split(",")):
        return 0
    if track.duration and track.time_base:
        return float(track.duration * track.time_base)
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
