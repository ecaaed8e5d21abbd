import json

import numpy as np
import pytest
import soundfile
from lhotse import AudioSource, CutSet, Recording, RecordingSet, SupervisionSegment, SupervisionSet

from acoustics.corpora.corpus import read_corpus
from acoustics.corpora.cuts import cut_samples
from acoustics.corpora.listing import FaultKind
from phonetrack.errors import InputError
from tests.toy import RATE, write_table

NOISE = np.random.default_rng(0).integers(-3000, 3000, 3 * RATE).astype(np.int16)


def noise(name):
    """Another for each name, since copies of one sound are one take."""
    return np.random.default_rng(list(name.encode())).integers(-3000, 3000, 3 * RATE).astype(np.int16)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content) if isinstance(content, str) else soundfile.write(path, content, RATE)


def labels(corpus):
    return [(s.id, s.speaker, s.text, s.take) for cut in corpus.cuts for s in cut.supervisions]


def test_folders_of_speakers_and_words(tmp_path):
    for name in ("ann/Volume Up/10.wav", "ann/Volume Up/9.WAV", "bob/no/a.flac", "bob/stray.wav", "bob/no/._a.flac"):
        write(tmp_path / name, noise(name))
    corpus = read_corpus(tmp_path)
    assert labels(corpus) == [
        ("ann/Volume Up/9", "ann", "volume up", 1),
        ("ann/Volume Up/10", "ann", "volume up", 2),
        ("bob/no/a", "bob", "no", 1),
    ]
    assert [(fault.kind, fault.path) for fault in corpus.faults] == [(FaultKind.LABEL, str(tmp_path / "bob/stray.wav"))]


def test_torgo_keeps_single_words_and_counts_the_rest(tmp_path):
    prompts = [
        "Yes\n",
        "the quick fox",
        "[relax your mouth]",
        "xxx",
        "input/images/1.jpg",
        "tear [as in cry]",
        "no",
        "up",
        "lie\x1b[D",
        "li\x1b[De",
    ]
    for session in ("F/F01/Session1", "MC01/Session2_3"):
        for number, prompt in enumerate(prompts):
            write(tmp_path / session / f"prompts/{number:04}.txt", prompt)
            if prompt != "up":
                sound = noise(session + prompt)[: 300 if prompt == "no" else None]
                write(tmp_path / session / f"wav_arrayMic/{number:04}.wav", sound)
    write(tmp_path / "F/F01/Session1/wav_headMic/0000.wav", NOISE)
    write(tmp_path / "F/F01/Session1/wav_headMic/0099.wav", NOISE)
    corpus = read_corpus(tmp_path)
    assert [label[1:] for label in labels(corpus)] == [
        *[("F01", word, 1) for word in ("lie", "tear", "yes", "yes")],
        *[("MC01", word, 1) for word in ("lie", "tear", "yes")],
    ]
    assert [cut.supervisions[0].group for cut in corpus.cuts] == ["dysarthric"] * 4 + ["control"] * 3
    faults = [(fault.path[-8:], fault.kind) for fault in corpus.faults]  # in the order of their paths
    assert faults == [("0006.wav", FaultKind.AUDIO), ("0099.wav", FaultKind.LABEL), ("0006.wav", FaultKind.AUDIO)]
    assert "10 prompts that are not one word, and 2 with no audio" in corpus.notes[0]


@pytest.fixture
def kaldi_data(tmp_path):
    write(tmp_path / "wav/long.wav", NOISE)
    tables = {
        "wav.scp": "rec wav/long.wav",
        "segments": "a rec 0.5 1.0\nb rec 2 3.004\nc rec 2.5 3.4\ng rec 2.4 3.6\nd gone 0 1\ne rec 1 -1",
        "text": "a YES\nb volume up\nc no\nd no\ne YES\nf no\ng no",
        "utt2spk": "a s\nb s\nc s\nd s\ng s\ne sp0.9-s",
        "utt2uniq": "a a\ne a",
    }
    for name, text in tables.items():
        write(tmp_path / "data/all" / name, text)
    return tmp_path / "data/all"


def test_kaldi_segments_are_cut_clipped_or_listed(kaldi_data):
    corpus = read_corpus(kaldi_data)
    assert labels(corpus) == [
        ("c", "s", "no", 1),
        ("b", "s", "volume up", 1),
        ("a", "s", "yes", 1),
        ("e", "s", "yes", 1),
    ]
    for cut, (start, end) in zip(corpus.cuts, [(2.5, 3), (2, 3), (0.5, 1), (1, 3)], strict=True):
        np.testing.assert_array_equal(32768 * cut_samples(cut), NOISE[int(start * RATE) : end * RATE])
    assert [fault.kind for fault in corpus.faults] == [FaultKind.MISSING, FaultKind.MISSING, FaultKind.AUDIO]
    assert corpus.notes == ["1 segments end after their audio, and are clipped to it: c."]
    write(kaldi_data / "text", "a yes\na no\nb no\nb no")
    with pytest.raises(InputError, match="more than one line for a, b"):
        read_corpus(kaldi_data)


@pytest.mark.parametrize("name", ["cuts.jsonl.gz", "cuts.json", "supervisions.jsonl.gz", "recordings.jsonl.gz", "."])
def test_lhotse_manifests(tmp_path, name):
    write(tmp_path / "long.wav", np.c_[NOISE, NOISE // 2])
    recordings = RecordingSet.from_recordings([Recording.from_file(tmp_path / "long.wav")])
    segments = [SupervisionSegment(w, "long", at, 0.5, 1, text=w, speaker="s") for at, w in ((1, "no"), (2, "yes"))]
    supervisions = SupervisionSet.from_segments(segments)
    recordings.to_file(tmp_path / "recordings.jsonl.gz"), supervisions.to_file(tmp_path / "supervisions.jsonl.gz")
    if "cuts" in name:
        CutSet.from_manifests(recordings, supervisions).trim_to_supervisions().to_file(tmp_path / name)
    corpus = read_corpus(tmp_path / name)
    assert labels(corpus) == [("no", "s", "no", 1), ("yes", "s", "yes", 1)]
    np.testing.assert_array_equal(32768 * cut_samples(corpus.cuts[1]), NOISE[2 * RATE :][: RATE // 2] // 2)


def test_a_copy_of_a_training_recording_cannot_test(tmp_path):
    write(tmp_path / "a.wav", NOISE), write(tmp_path / "b.flac", NOISE)
    table = write_table(tmp_path / "t.csv", [("a.wav", "s", "no", 1, "train"), ("b.flac", "s", "no", 2, "test")])
    with pytest.raises(InputError, match="b: this test recording has the same samples as 'a'"):
        read_corpus(table).require_usable()


def test_no_input_runs_a_command_unless_asked(cli, kaldi_data, tmp_path):
    ran = tmp_path / "ran"
    command = f"touch {ran}; cat {tmp_path}/wav/long.wav"
    write(kaldi_data / "wav.scp", f"rec {command} |")
    write(tmp_path / "features/feats.scp", f"a {command} |")
    recording = Recording("a", [AudioSource("command", [0], command)], RATE, len(NOISE), 3)
    CutSet([recording.to_cut()]).to_file(tmp_path / "cuts.jsonl")
    write(tmp_path / "recipe.toml", f"corpus = '{kaldi_data}'\nallow_commands = true")
    assert "wav.scp, line 1 is a shell command" in cli("check", kaldi_data)[2]
    assert "--allow-commands" in cli("check", tmp_path / "cuts.jsonl")[2]
    assert "feats.scp, line 1" in cli("check", tmp_path / "features", "--allow-commands")[2]
    assert "Unknown setting" in cli("run", tmp_path / "recipe.toml", "--out", tmp_path / "run")[2]
    assert not ran.exists()
    assert json.loads(cli("check", kaldi_data, "--allow-commands", "--json")[1])["usable"] == 4
    assert ran.exists()


def test_a_runs_commands_are_not_run_by_a_later_export(cli, kaldi_data, tmp_path):
    ran = tmp_path / "ran"
    write(kaldi_data / "wav.scp", f"rec touch {ran}; cat {tmp_path}/wav/long.wav |")
    (kaldi_data / "utt2uniq").unlink(), write(kaldi_data / "utt2spk", "a s\ne s")
    options = ["--corpus", kaldi_data, "--out", tmp_path / "run", "--to", "features", "--allow-commands"]
    assert cli("run", "commands", *options)[0] == 0
    ran.unlink()
    assert "--allow-commands" in cli("export", "kaldi", tmp_path / "run", "--out", tmp_path / "export")[2]
    assert not ran.exists()


def test_kaldi_silence_words_archives_speed_copies_and_dev_sets(tmp_path):
    texts = {"a": "!SIL yes <SIL>", "sp0.9-a": "yes", "b": "hush no", "c": "<SPOKEN_NOISE>"}
    (data := tmp_path / "data/train").mkdir(parents=True)
    with (data / "wav.ark").open("wb") as archive, (data / "wav.scp").open("w") as table:
        for name in texts:
            write(tmp_path / "one.wav", noise(name))
            archive.write(f"{name} ".encode())
            table.write(f"{name} data/train/wav.ark:{archive.tell()}\n")
            archive.write((tmp_path / "one.wav").read_bytes())
    write(data / "text", "".join(f"{name} {text}\n" for name, text in texts.items()))
    write(data / "utt2spk", "a s\nsp0.9-a sp0.9-s\nb s\nc s")
    for name, text in {"wav.scp": "d one.wav", "text": "d no", "utt2spk": "d s"}.items():
        write(tmp_path / "data/dev" / name, text)
    write(tmp_path / "lexicon.txt", "hush SIL\nyes Y EH S\nno N OW")
    corpus = read_corpus(tmp_path / "data", tmp_path / "lexicon.txt").require_usable()
    assert labels(corpus) == [("b", "s", "no", 1), ("a", "s", "yes", 1), ("sp0.9-a", "s", "yes", 1)]
    np.testing.assert_array_equal(32768 * cut_samples(corpus.cuts["b"]), noise("b"))
    assert "only silence or noise: c." in corpus.notes[0]
    assert "1 recordings of the dev split" in corpus.notes[1]


@pytest.mark.parametrize(
    "change",
    [CutSet.trim_to_supervisions, lambda cuts: cuts.cut_into_windows(0.7), lambda cuts: cuts.pad(5)],
    ids=["trimmed", "windows", "padded"],
)
def test_each_lhotse_supervision_is_read_once_and_whole(tmp_path, change):
    write(tmp_path / "long.wav", NOISE)
    cut = Recording.from_file(tmp_path / "long.wav").to_cut()
    cut.supervisions = [
        SupervisionSegment(w, "long", at, 1.55, 0, w, speaker="s") for at, w in ((0, "no"), (1.45, "yes"))
    ]
    change(CutSet([cut])).to_file(tmp_path / "cuts.jsonl")
    corpus = read_corpus(tmp_path / "cuts.jsonl")
    assert not corpus.faults
    assert [(cut.supervisions[0].text, cut.start, cut.duration) for cut in corpus.cuts] == [
        ("no", 0, 1.55),
        ("yes", 1.45, 1.55),
    ]


def test_a_supervision_without_its_recording_is_listed(tmp_path):
    write(tmp_path / "a.wav", NOISE)
    RecordingSet([Recording.from_file(tmp_path / "a.wav")]).to_file(tmp_path / "recordings.jsonl")
    SupervisionSet([SupervisionSegment(n, n, 0, 1, 0, "no", speaker="s") for n in "ab"]).to_file(
        tmp_path / "supervisions.jsonl"
    )
    corpus = read_corpus(tmp_path)
    assert (len(corpus.cuts), [fault.kind for fault in corpus.faults]) == (1, [FaultKind.MISSING])
