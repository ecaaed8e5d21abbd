import pickle
import shutil
import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acoustics.corpora.corpus import read_corpus
from acoustics.kaldi.files import kaldi_ids, kaldi_speaker, read_frame_archive
from acoustics.kaldi.states import read_folding
from acoustics.lexicon import Lexicon
from phonetrack.errors import InputError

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
