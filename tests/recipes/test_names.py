"""One rule for words and speakers, whatever keyboard or system typed them."""

import json

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from acoustics.corpora.corpus import read_corpus
from phonetrack.file_names import FileNames
from phonetrack.names import name_key
from tests.toy import QUICK, RATE, say
from tracking.ontology_files import read_ontology


@pytest.mark.parametrize(
    "names",
    [
        ("volume up", "Volume_Up", "volume-up", " volume\u00a0 up", "volume\u2013up", "\u200evolume up"),
        ("José", "Jose\u0301", "JOSÉ"),
        ("don't", "don\u2019t"),
        ("yes", "Yes.", "\uff39\uff25\uff33"),
        ("straße", "STRASSE"),
        ("ışık", "ışık\u200b"),  # noqa: RUF001
        ("ileri", "İLERİ"),
    ],
)
def test_spellings_of_one_name(names):
    assert len(set(map(name_key, names))) == 1


def test_other_names_stay_apart():
    names = ["cafe", "café", "resign", "re-sign", "1", "-1", "_", "-"]
    assert len(set(map(name_key, names))) == len(names)


def test_folders_lexicons_ontologies_and_options_meet(cli, tmp_path):
    rng = np.random.default_rng(0)
    words = {
        ("volume up", "Volume_Up"): "a s i",
        ("café", "cafe\u0301"): "o e a",
        ("yes", "YES"): "i e s",
        ("no", "No"): "a o",
    }
    for spellings, phones in words.items():
        for speaker, word in zip(("José", "jose\u0301"), spellings, strict=True):
            (folder := tmp_path / "corpus" / speaker / word).mkdir(parents=True)
            soundfile.write(folder / "1.wav", say(phones, rng)[0], RATE)
    (tmp_path / "lexicon").write_text("VOLUME-UP a s i\nCAFE\u0301 o e a\nyes i e s\nno a o")
    (tmp_path / "home.toml").write_text(
        'slots = ["what"]\ngoals = ["volume_up", "tea_room"]\n[commands]\n"Tea room" = "Café"'
    )
    corpus = read_corpus(tmp_path / "corpus", tmp_path / "lexicon")
    assert corpus.lexicon.words == ["café", "no", "volume up", "yes"]
    assert {(s.speaker, s.take) for cut in corpus.cuts for s in cut.supervisions} == {("José", 1), ("José", 2)}
    assert read_ontology(tmp_path / "home.toml").ontology.goals == (
        ("volume_up",),
        ("tea_room",),
    )  # as programs get them

    options = ["--lexicon", tmp_path / "lexicon", "--speakers", "JOSE\u0301", "--ontology", tmp_path / "home.toml"]
    options += [part for change in QUICK for part in ("--set", change)]
    assert cli("enrol", tmp_path / "corpus", "--out", tmp_path / "system", *options)[0] == 0
    take = tmp_path / "corpus/José/volume up/1.wav"
    assert "Heard 'volume up'" in cli("talk", tmp_path / "system", take, "--speaker", "jose\u0301")[2]
    line = json.loads(cli("recognize", tmp_path / "system/model", take, "--words", "volume_up,CAFÉ", "--json")[1])
    assert [each["word"] for each in line["nbest"]] == ["volume up", "café"]


@given(st.sets(st.text("aA./:é ", min_size=1, max_size=4) | st.sampled_from(["nul", "語" * 200, "語" * 201])))
def test_each_id_gets_a_safe_file_of_its_own(ids):
    files = FileNames()
    paths = [files.path_for(each, ".wav") for each in sorted(ids)]
    assert len({str(path).lower() for path in paths}) == len(ids)
    for part in (part for path in paths for part in path.parts):
        assert len(part.encode()) < 255
        assert part not in ("/", ".", "..", "nul.wav")
        assert ":" not in part
