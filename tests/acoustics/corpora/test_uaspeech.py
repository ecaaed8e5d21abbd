"""Trees built to the description of UASpeech, defects included. We hold no copy of the real one."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import xlwt

from acoustics.corpora.corpus import read_corpus
from acoustics.corpora.importers import Selection, list_corpus
from phonetrack.errors import InputError
from tests.toy import RATE, write_table

SOME_WORDS = [(f"B{b}", code, word) for b in "123" for code, word in (("D3", "THREE"), ("LE", "ECHO"), ("CW75", "NO"))]
SOME_WORDS += [("B1", "UW1", "ROLY-POLY"), ("B2", "UW1", "BOQUETS"), ("B3", "UW1", "ENTHUSE")]
SPEAKERS = {"M01": ("M1", "M2", "M5"), "CF02": ("M5",)}


def build(root, words, variants, labels):
    """Returns the word of each sound file's name, and the names of the faulty ones."""
    rng, truth = np.random.default_rng(0), {}
    noise = rng.normal(0, 0.1, 2 * RATE)
    for speaker, microphones in SPEAKERS.items():
        names = {f"{speaker}_{block}_{code}_{mic}": word for block, code, word in words for mic in microphones}
        truth |= {name: word.lower() for name, word in names.items() if not name.endswith("M1")}
        for variant in variants:
            folder = root / "audio" / (variant or "control" * speaker.startswith("C")) / speaker
            folder.mkdir(parents=True)
            for name in names:
                soundfile.write(
                    folder / f"{name}.wav", noise[rng.integers(RATE // 4) :][: rng.integers(7000, 9000)], RATE
                )
                (folder / f"._{name}.wav").write_bytes(b"\0\5\x16\7")
        if labels == "mlf":
            (root / "mlf" / speaker).mkdir(parents=True)
            lines = [f'"*/{name}.lab"\n{word}\n.\n' for name, word in names.items()]
            (root / f"mlf/{speaker}/{speaker}_word.mlf").write_text("#!MLF!#\n" + "".join(lines))
    if labels != "mlf":
        book = xlwt.Workbook()
        book.add_sheet("Speaker")
        sheet = book.add_sheet("Word_filename")
        keys = {f"{block}_{code}" if code.startswith("UW") else code: word.title() for block, code, word in words}
        for row, (key, word) in enumerate({"FILE NAME": "WORD", **keys}.items()):
            sheet.write(row, 0, word), sheet.write(row, 1, key)
        (root / labels).mkdir(exist_ok=True)
        book.save(root / labels / "speaker_wordlist.xls")
    faulty = {"M01_B1_D3_M2": b"", "M01_B2_LE_M5": b"RIFF\0\0\0\0WAVEjunk" * 9}
    for folder in root.glob("audio/**/M01"):
        for name, content in faulty.items():
            (folder / f"{name}.wav").write_bytes(content)
        soundfile.write(folder / "M01_B3_D3_M2.wav", np.r_[np.zeros(55 * RATE), noise], RATE)
    for litter in ("__MACOSX/audio/M01/M01_B1_D3_M5.wav", "audio/.DS_Store", "audio/Thumbs.db"):
        (root / litter).parent.mkdir(parents=True, exist_ok=True)
        (root / litter).touch()
    return {name: word for name, word in truth.items() if name not in faulty}, sorted(faulty)


@pytest.mark.parametrize(
    ("variants", "labels"), [([""], "mlf"), ([""], "."), (["original", "noisereduce"], "mlf"), (["normalized"], "doc")]
)
def test_every_word_and_exactly_the_planted_faults(speech, tmp_path, variants, labels):
    with (speech.parent / "uaspeech-words.tsv").open() as file:
        words = list(csv.reader(file, delimiter="\t"))[1:]
    truth, faulty = build(tmp_path, words, variants, labels)
    corpus = read_corpus(tmp_path)
    assert {cut.id: cut.supervisions[0].text for cut in corpus.cuts} == truth
    assert sorted(Path(fault.path).stem for fault in corpus.faults) == faulty
    assert len(corpus.lexicon.words) == 449


def test_the_root_audio_and_one_variant_are_the_same_corpus(cli, tmp_path):
    root = tmp_path / "original/UASpeech"
    truth, faulty = build(root, SOME_WORDS, ["original", "normalized", "noisereduce"], "mlf")
    first, *others = (list_corpus(path) for path in (root, root.parent, root / "audio", root / "audio/noisereduce"))
    assert others == [first] * 3
    assert first.notes == ["Using UASpeech's 'noisereduce' audio."]
    assert {(e.speaker, e.group) for e in first.entries} == {("M01", "very low"), ("CF02", "control")}
    assert {(e.id.split("_")[1], e.take, e.split) for e in first.entries} == {
        ("B1", "1", "train"),
        ("B2", "2", "test"),
        ("B3", "3", "train"),
    }
    status, out, _ = cli("check", root, "--json")
    assert (status, json.loads(out)["usable"]) == (1, len(truth))
    assert [Path(fault["path"]).stem for fault in json.loads(out)["faults"]] == faulty
    assert cli("check", root, "--speakers", "cf02")[0] == 0


def test_a_parent_named_like_a_variant_hides_no_speaker(tmp_path):
    build(tmp_path / "original", SOME_WORDS, [""], "mlf")
    assert {entry.speaker for entry in list_corpus(tmp_path / "original").entries} == set(SPEAKERS)


def test_choosing_variant_microphones_and_speakers(tmp_path):
    build(tmp_path, SOME_WORDS, ["original", "noisereduce"], "mlf")
    chosen = list_corpus(tmp_path, Selection(variant="original", microphones=("m5",), speakers=("M01",))).entries
    assert {(e.path.parts[-3], e.microphone, e.speaker) for e in chosen} == {("original", "M5", "M01")}
    for wrong, nearest in (({"variant": "orignal"}, "original"), ({"speakers": "M1"}, "M01")):
        with pytest.raises(InputError, match=f"Did you mean '{nearest}'"):
            list_corpus(tmp_path, Selection().updated(wrong))


def test_microphones_listed_in_a_table_without_takes_are_still_one_take(tmp_path):
    build(tmp_path, SOME_WORDS, [""], "mlf")
    rows = [(path, "M01", "no") for path in tmp_path.glob("audio/M01/M01_B?_CW75_M[25].wav")]
    corpus = read_corpus(write_table(tmp_path / "t.csv", rows), split=True)
    assert [cut.id[-10:] for cut in corpus.cuts if cut.supervisions[0].split == "test"] == ["B2_CW75_M2", "B2_CW75_M5"]


def test_what_the_labels_list_and_the_disk_lacks_is_named(cli, tmp_path):
    build(tmp_path, SOME_WORDS, [""], "mlf")
    for path in (tmp_path / "audio/control/CF02/CF02_B2_D3_M5.wav", *tmp_path.glob("audio/M01/*_M2.wav")):
        path.unlink()
    out = cli("check", tmp_path)[1]
    assert "CF02_B2_D3_M5.wav: no such file" in out
    assert "no audio: M01 (M2)" in out
