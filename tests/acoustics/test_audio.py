"""Audio is judged by the samples that it holds."""

import io
import os

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from acoustics.audio import AudioError, read_audio, read_segment, resampled
from acoustics.corpora.corpus import read_corpus
from tests.sounds import encoded
from tests.toy import RATE, say

SPEECH = say("a o i s e a o i s e a o i s e a o i s e", np.random.default_rng(0))[0]


def by_soundfile(form, samples=SPEECH, rate=RATE, **options):
    soundfile.write(out := io.BytesIO(), samples, rate, format=form, **options)
    return out.getvalue()


def wav_with_size(size):
    return (content := by_soundfile("WAV"))[:40] + size.to_bytes(4, "little") + content[44:]


def mp3_without_xing(samples):
    content = by_soundfile("MP3", samples, bitrate_mode="VARIABLE", compression_level=0.2)
    return content[content.index(content[:2], content.index(b"Xing") + 120) :]


def ogg_without_end_flag():
    content = bytearray(encoded(SPEECH, RATE, "ogg", "libopus"))
    page, checksum = content.rfind(b"OggS"), 0
    content[page + 5] &= ~4
    content[page + 22 : page + 26] = bytes(4)
    for byte in content[page:]:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
    content[page + 22 : page + 26] = checksum.to_bytes(4, "little")
    return bytes(content)


STATED_LENGTH = {
    "m4a": lambda: encoded(SPEECH, RATE, "ipod", "aac"),
    "webm": lambda: encoded(SPEECH, RATE, "webm", "libopus"),
    "alac": lambda: encoded(SPEECH, RATE, "ipod", "alac"),
    **{
        form: lambda form=form: by_soundfile(form)
        for form in ("WAV", "FLAC", "OGG", "MP3", "AIFF", "AU", "NIST", "RF64")
    },
}
OTHERS = {
    "caf": lambda: by_soundfile("CAF"),
    "aac": lambda: encoded(SPEECH, RATE, "adts", "aac"),
    "browser's webm": lambda: encoded(SPEECH, RATE, "webm", "libopus", streamed=True),
    "browser's mp4": lambda: encoded(SPEECH, RATE, "mp4", "aac", movflags="frag_keyframe+empty_moov"),
    "streamed flac": lambda: encoded(SPEECH, RATE, "flac", "flac", streamed=True),
    "wav whose header counts nothing": lambda: wav_with_size(0),
    "wav whose header counts a part": lambda: wav_with_size(20000),
    "wav whose header counts itself": lambda: wav_with_size(2 * len(SPEECH) + 44),
    "wav with a long tag": lambda: by_soundfile("WAV") + b"LIST" + (4000).to_bytes(4, "little") + b"INFO" * 1000,
    "mp3 that starts quietly": lambda: mp3_without_xing(SPEECH * (np.arange(len(SPEECH)) > 1500)),
    "mp3 that starts loudly": lambda: mp3_without_xing(np.r_[SPEECH[4000:4500], SPEECH[500:]]),
    "ogg without end flag": ogg_without_end_flag,
    "chained ogg": lambda: b"".join(encoded(half, RATE, "ogg", "libopus") for half in np.array_split(SPEECH, 2)),
}


@pytest.mark.parametrize("name", STATED_LENGTH | OTHERS)
def test_all_of_the_sound_is_read_whatever_the_file_is_called(tmp_path, name):
    (tmp_path / "Ann/no").mkdir(parents=True)
    (tmp_path / "Ann/no/take").write_bytes((STATED_LENGTH | OTHERS)[name]())
    samples = resampled(*read_audio(tmp_path / "Ann/no/take"), RATE)
    assert -0.02 < (len(samples) - len(SPEECH)) / RATE < 0.2
    assert correlate(samples, SPEECH).max() > 0.8 * np.linalg.norm(samples) * np.linalg.norm(SPEECH)
    assert len(read_corpus(tmp_path).cuts) == 1 or name == "wav whose header counts nothing"


@pytest.mark.parametrize("name", STATED_LENGTH)
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    content = STATED_LENGTH[name]()
    (tmp_path / "take").write_bytes(content[: 2 * len(content) // 3])
    with pytest.raises(AudioError, match=r"truncated|damaged"):
        read_audio(tmp_path / "take")


@pytest.mark.parametrize("form", ["WAV", "FLAC", "OGG", "MP3"])
def test_what_soundfile_reads_rightly_keeps_its_samples_and_so_its_digest(tmp_path, form):
    (tmp_path / "take").write_bytes(by_soundfile(form))
    np.testing.assert_array_equal(
        read_audio(tmp_path / "take")[0], soundfile.SoundFile(tmp_path / "take").read(dtype="float32")
    )


@pytest.mark.parametrize("start", [1, 40])
def test_a_segment_of_a_long_phone_recording(tmp_path, start):
    long = np.resize(SPEECH, 43 * RATE)
    (tmp_path / "long.m4a").write_bytes(encoded(long, RATE, "ipod", "aac"))
    samples = read_segment(tmp_path / "long.m4a", start, start + 1).samples[:, 0]
    assert np.corrcoef(samples, long[start * RATE :][:RATE])[0, 1] > 0.9


def test_a_playlist_opens_no_other_file(tmp_path):
    (tmp_path / "a.wav").write_bytes(by_soundfile("WAV"))
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile a.wav\n")
    with pytest.raises(AudioError, match="unreadable"):
        read_audio(tmp_path / "list.m4a")


def test_odd_files_are_read_or_listed_and_stop_nothing(cli, tmp_path):
    (folder := tmp_path / "Ann/no").mkdir(parents=True)
    odd = {"slow.wav": by_soundfile("WAV", rate=16), "huge.wav": by_soundfile("WAV", SPEECH * 1e30, subtype="FLOAT")}
    odd |= {
        "junk.amr": b"#!AMR-junk" * 99,
        ".hidden.wav": by_soundfile("WAV"),
        "notes.txt": b"tired",
        "photo.jpg": b"\xff\xd8",
    }
    for name, content in (odd | {os.fsdecode(b"caf\xe9.wav"): by_soundfile("WAV")}).items():
        (folder / name).write_bytes(content)
    out = cli("check", tmp_path)[1]
    for part in (
        "slow.wav: its header",
        "huge.wav: non-finite or huge",
        "junk.amr",
        "1 hidden",
        "Usable: 1 recordings",
    ):
        assert part in out
    assert "notes.txt" not in out
