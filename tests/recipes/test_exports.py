import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import kaldi_native_io
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from lhotse import AudioSource, CutSet, MonoCut, Recording, SupervisionSegment, load_manifest

from acoustics.corpora.corpus import read_corpus
from acoustics.kaldi.states import read_folding
from acoustics.kaldi_files import kaldi_ids, kaldi_speaker, read_frame_archive
from acoustics.lexicon import Lexicon
from phonetrack.errors import InputError
from tests.sounds import encoded
from tests.toy import RATE, random_cache, say

NAMES = st.text("M10_-./ é=", min_size=1, max_size=4)


def test_plain_lhotse_loads_the_export_and_we_read_it_back(cli, toy, toy_run, tmp_path):
    assert cli("export", "lhotse", toy_run, "--out", tmp_path)[0] == 0
    code = """import lhotse, sys
cuts, recordings, labels = (lhotse.load_manifest(f"{n}.jsonl.gz") for n in ("cuts", "recordings", "supervisions"))
lhotse.validate(cuts, read_data=True), lhotse.validate_recordings_and_supervisions(recordings, labels)
assert "acoustics" not in sys.modules
print(len(cuts))"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True).stdout == b"200\n"
    ours, back = (read_corpus(path, toy / "lexicon.txt") for path in (toy / "table.csv", tmp_path))
    assert list(back.cuts) == list(ours.cuts)


@pytest.fixture
def segments_run(cli, tmp_path):
    """A run on three segments of a WAV file and one phone recording, by a speaker with a diagnosis and a long name."""
    rng, speaker = np.random.default_rng(0), "語" * 60
    takes = [np.resize(say("a o", rng)[0], RATE) for _ in range(4)]
    soundfile.write(tmp_path / "long.wav", np.concatenate([*takes[:3], np.zeros(RATE)]), RATE)
    (tmp_path / "phone.m4a").write_bytes(encoded(takes[3], RATE, "ipod", "aac"))
    cuts = []
    for number, (file, start) in enumerate([("long.wav", 0), ("long.wav", 1), ("long.wav", 2), ("phone.m4a", 0)]):
        recording = Recording(file, [AudioSource("file", [0], str(tmp_path / file))], RATE, 4 * RATE, 4)
        said = SupervisionSegment(str(number), file, 0, 1, 0, "#0", speaker=speaker, custom={"group": "severe-ALS"})
        cuts.append(MonoCut(str(number), start, 1, 0, [said], recording=recording))
    CutSet(cuts).to_file(tmp_path / "cuts.jsonl")
    options = ["--corpus", tmp_path / "cuts.jsonl", "--lexicon", "letters", "--to", "features"]
    assert cli("run", "commands", *options, "--out", tmp_path / "run")[0] == 0
    return tmp_path / "run"


@pytest.mark.parametrize("options", [[], ["--groups"]])
def test_segments_and_phone_recordings_load_in_lhotse_and_groups_stay_out(cli, segments_run, tmp_path, options):
    assert cli("export", "lhotse", segments_run, "--out", tmp_path / "out", *options)[0] == 0
    cuts, recordings = (load_manifest(tmp_path / f"out/{name}.jsonl.gz") for name in ("cuts", "recordings"))
    assert all(each.load_audio().shape == (1, each.num_samples) for each in (*cuts, *recordings))
    assert {cut.supervisions[0].custom.get("group") for cut in cuts} == {"severe-ALS" if options else None}


def test_kaldi_gets_no_reserved_word_in_any_folder(cli, segments_run, tmp_path):
    out = tmp_path / "May, 2nd"
    assert cli("export", "kaldi", segments_run, "--out", out)[0] == 0
    assert "#0" not in (out / "data/local/dict/lexicon.txt").read_text() + (out / "data/train/text").read_text()
    features = dict(kaldi_native_io.SequentialFloatMatrixReader(f"scp:{out}/data/test/feats.scp"))
    assert [key for key, _ in kaldi_native_io.SequentialWaveReader(f"scp:{out}/data/test/wav.scp")] == list(features)


@pytest.mark.parametrize("form", ["kaldi", "lhotse"])
def test_audio_that_changed_since_the_run_is_not_exported(cli, segments_run, tmp_path, form):
    soundfile.write(tmp_path / "long.wav", soundfile.read(tmp_path / "long.wav")[0][::-1], RATE)
    assert "has changed since the run" in cli("export", form, segments_run, "--out", tmp_path / "out")[2]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("options", [[], ["--groups"]])
def test_dialogues_from_a_cache_export_without_groups_unless_asked(cli, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    replace(random_cache(), groups={"s0": "severe-ALS", "s1": ""}).write(tmp_path / "cache.h5")
    small = [part for name in ("", "test_", "extra_", "tuning_") for part in ("--set", f"simulate.{name}dialogues=10")]
    assert cli("run", "commands", "--cache", "cache.h5", "--out", "run", "--to", "simulate", *small)[0] == 0
    assert cli("export", "dialogues", "run", "--out", "out", *options)[0] == 0
    assert any(b"severe-ALS" in path.read_bytes() for path in (tmp_path / "out").iterdir()) == bool(options)
    assert (
        "not held out"
        in cli("tracker", "run", "focus", "out/train-1.json", "--out", "b.json")[2]
        + cli("tracker", "score", "b.json", "out/train-1.json")[2]
    )


@given(st.dictionaries(NAMES, NAMES, min_size=2))
def test_kaldi_ids_are_distinct_and_sort_by_speaker_too(speakers):
    rows = sorted(
        (ids[0].encode(), kaldi_speaker(speakers[name]).encode()) for name, ids in kaldi_ids(speakers).items()
    )
    assert all(a[0] < b[0] and a[1] <= b[1] for a, b in pairwise(rows))
    assert not any(set(name) & set(b" /") for name, _ in rows)


def test_pdfs_and_word_positions_fold_into_monophone_states(tmp_path):
    states = [("SIL", k, k) for k in range(5)] + [("AH0_B", 0, 5), ("AH1_E", 0, 6), ("AH1_E", 1, 7), ("AH1_E", 2, 8)]
    states += [("AH0_B", 2, 8), ("T_S", 2, 8), ("SPN_S", 0, 0), ("SPN_S", 4, 4)]
    lines = [
        f"Transition-state 1: phone = {p} hmm-state = {k} pdf = {pdf}\n Transition-id = 1 p = 0.5\n"
        for p, k, pdf in states
    ]
    (tmp_path / "table").write_text("".join(lines))
    folding = read_folding(tmp_path / "table", Lexicon.of({"at": [["AH", "T"]]}))
    assert folding.argmax(axis=1).tolist() == [0, 0, 1, 1, 2, 3, 3, 4, 5]
    assert folding[8].tolist() == [0, 0, 0, 0, 0, 0.5, 0, 0, 0.5]


def test_no_archive_or_model_is_run_or_unpickled(cli, toy, toy_model, tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    payload = pickle.dumps(Marker())
    model = shutil.copytree(toy_model, tmp_path / "model")
    (model / "weights.safetensors").write_bytes(payload)
    assert "damaged" in cli("recognize", model, toy / "1.0-up-1.wav")[2]
    for name in ("pickled.ark", "touch ran |"):
        (tmp_path / name).write_bytes(b"a PKL" + payload)
        with pytest.raises(InputError):
            list(read_frame_archive(tmp_path / name, 3))
    assert not (tmp_path / "ran").exists()
