"""Checking the length that libsndfile takes from a header against what the file really holds."""

import io
import os
import re
from typing import BinaryIO

from soundfile import SoundFile

from acoustics.audio.segment import TRUNCATED, UnusableAudio

# Programs that write WAV to a pipe put a size near 2**31 or 2**32 in the header, meaning "unknown".
UNKNOWN_SIZE = 0x7FFF0000
SLACK_BYTES = 1024  # writers disagree on whether a size counts the header
MP3_PADDING = 3000  # frames: the most that an encoder adds, and a Xing header tells the decoder to drop
OGG_PAGE = b"OggS\0"
_WRONG_SIZE = re.compile(r"(?:data|SSND|Data Size|riff|Riff size) +: (\d+) \(should be (\d+)\)")


def with_true_wav_size(stream: BinaryIO) -> BinaryIO:
    """A recorder that stops abruptly leaves more samples than its WAV header counts. This gives a mended copy."""
    stream.seek(0)
    if (head := stream.read(12))[:4] + head[8:] != b"RIFFWAVE":
        return stream
    while len(chunk := stream.read(8)) == 8:
        size = int.from_bytes(chunk[4:], "little")
        end = stream.seek(size, os.SEEK_CUR)
        if chunk[:4] == b"data":
            rest = stream.read(SLACK_BYTES)
            is_chunk = re.match(rb"\0?(ID3|TAG|[A-Za-z_][\w ]{3}...\0)", rest, re.DOTALL)
            if len(rest) < SLACK_BYTES or is_chunk or not (rest + stream.read()).strip(b"\0"):
                break
            content = bytearray(_whole(stream))
            content[4:8] = content[end - size - 4 : end - size] = b"\xff" * 4
            return io.BytesIO(content)
        stream.seek(size % 2, os.SEEK_CUR)
    return stream


def trusted_length(file: SoundFile, stream: BinaryIO) -> int | None:
    """The frames that `file` holds, or None if libsndfile would not read them all. A truncated file is refused."""
    match file.format:
        case "OGG":
            return _ogg_length(file, _whole(stream))
        case "MP3":
            return _mp3_length(file, _whole(stream))
        case "FLAC":
            return file.frames if 0 < file.frames < 2**36 else None  # a stream's header has no length
        case "NIST":
            count = re.search(rb"sample_count -i (\d+)", _whole(stream)[:1024])
            cut_short = bool(count and int(count[1]) > file.frames + SLACK_BYTES)
        case _:  # libsndfile reads a truncated file without complaint, and notes the fact only in its log
            sizes = _WRONG_SIZE.findall(file.extra_info)
            cut_short = any(int(held) + SLACK_BYTES < int(said) < UNKNOWN_SIZE for said, held in sizes)
    if cut_short:
        raise UnusableAudio(TRUNCATED)
    return file.frames


def _whole(stream: BinaryIO) -> bytes:
    """libsndfile shares the stream's position, so that is put back."""
    position = stream.tell()
    stream.seek(0)
    content = stream.read()
    stream.seek(position)
    return content


def _ogg_length(file: SoundFile, content: bytes) -> int | None:
    """A whole file ends with a whole page, though some recorders do not mark that as the last."""
    page = content[content.rfind(OGG_PAGE) :]
    if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        raise UnusableAudio("truncated: the file ends inside an Ogg page")
    chained = content.count(OGG_PAGE + b"\2") > 1  # libsndfile reads only the first of several streams
    return None if chained or file.frames >= 2**36 else file.frames


def _mp3_length(file: SoundFile, content: bytes) -> int | None:
    """Without a Xing header libsndfile guesses the length from the first frame's bit rate, and stops there."""
    from acoustics.audio import ffmpeg

    held = round(ffmpeg.packet_seconds(io.BytesIO(content)) * file.samplerate)
    tag = sum(byte << 7 * (3 - place) for place, byte in enumerate(content[6:10])) if content[:3] == b"ID3" else 0
    if re.search(rb"Xing|Info|VBRI", content[tag : tag + 200]):
        return file.frames if held <= file.frames + MP3_PADDING else None
    return held if 0 < held <= file.frames else None
