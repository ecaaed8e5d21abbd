"""The bundled English model, wherever a model is wanted."""

import csv
import json
import shutil

import pytest

from acoustics.audio import read_audio
from acoustics.corpora.importers import list_corpus
from acoustics.corpora.listing import digest_of
from acoustics.english import english_folder
from acoustics.recognition.model import Model
from acoustics.settings import RecogniserSettings, preset
from tests.toy import write_table

HOME = 'slots = ["device", "action"]\n[goals]\nleft = ["on", "off"]\nright = ["up", "down"]\n'


@pytest.fixture(scope="module")
def one_speaker(speech, tmp_path_factory):
    """A table of one speaker's enrolment takes, and the path of a test take of each word."""
    folder = tmp_path_factory.mktemp("english")
    with (speech / "english-enrol.csv").open() as file:
        rows = list(csv.DictReader(file))
    own = [(speech / row["path"], "Ann", row["word"]) for row in rows if row["speaker"] == rows[0]["speaker"]]
    (folder / "home.toml").write_text(HOME)
    tests = {
        it.word: it.path for it in list_corpus(speech / "english-test.csv").entries if it.speaker == rows[0]["speaker"]
    }
    return write_table(folder / "takes.csv", own), tests


def test_it_is_small_and_is_the_network_that_the_presets_start_from():
    assert sum(path.stat().st_size for path in english_folder().iterdir()) < 15e6
    settings = Model.load("english").settings
    for name in ("default", "fast", "pretrained"):
        own = RecogniserSettings().updated(preset(name))
        assert own.starts_from_english
        assert own.network.updated({"unheard_bonus": 35}) == settings.network
    assert not RecogniserSettings().updated(preset("paper")).starts_from_english


def test_it_never_trained_on_the_recordings_that_it_is_tested_on(speech):
    seen = Model.load("english").general.final[0].seen
    for name, trained in (
        ("english-others", True),
        ("english-enrol", False),
        ("english-test", False),
        ("digits-test", False),
    ):
        entries = list_corpus(speech / f"{name}.csv").entries[::40]
        assert any(digest_of(read_audio(entry.path)[0]) in seen for entry in entries) == trained


def test_it_recognises_a_corpus_among_its_words_with_no_takes(cli, speech):
    status, out, err = cli("recognize", "english", speech / "english-test.csv", "--alone")
    lines = [line.split("\t") for line in out.splitlines()]
    assert (status, len(lines)) == (0, 174)
    assert "among 10 words" in err
    assert sum(f"/{word}-" not in name for name, word, *_ in lines) <= 5


def test_it_takes_any_words_and_says_which_have_no_pronunciation(cli, one_speaker, tmp_path):
    path = one_speaker[1]["stop"]
    assert cli("recognize", "english", path, "--words", "lamp, volume up,Stop")[1].split("\t")[1] == "stop"
    assert Model.load("english").recognize(*read_audio(path), words=["kettle", "stop"]).nbest[0][0] == "stop"
    assert "--words" in cli("recognize", "english", path)[2]
    assert "'stoppp' has no pronunciation" in cli("recognize", "english", path, "--words", "lamp,stoppp")[2]
    (tmp_path / "more.txt").write_text("stoppp S T AA P\n")
    options = ["--words", "lamp,stoppp", "--extra-words", tmp_path / "more.txt"]
    assert cli("recognize", "english", path, *options)[1].split("\t")[1] == "stoppp"


def test_it_aligns_and_assesses(cli, one_speaker, tmp_path):
    assert cli("align", "english", one_speaker[0], "--out", tmp_path / "times")[0] == 0
    assert len((tmp_path / "times/words.ctm").read_text().splitlines()) == 20
    figures = json.loads(cli("commands", "english", one_speaker[0], "--speaker", "Ann", "--best", 4, "--json")[1])
    assert figures["overall"]["correct"] >= 18


def test_a_model_of_the_users_own_with_that_name_comes_first(toy_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "english").mkdir()  # a folder of recordings, say
    assert not Model.load("english").lexicon.words
    shutil.copytree(toy_model, tmp_path / "english", dirs_exist_ok=True)
    assert "lamp" in Model.load("english").lexicon.words


def test_it_is_enrols_base_unless_told_otherwise(cli, one_speaker, tmp_path):
    table, tests = one_speaker
    enrol = ["enrol", table, "--ontology", table.with_name("home.toml"), "--out"]
    assert "before adapting" in cli(*enrol, tmp_path / "system")[1]
    out = cli("talk", tmp_path / "system", *(tests[word] for word in ("right", "down", "yes")))[1]
    assert json.loads(out.splitlines()[0])["command"] == {"device": "right", "action": "down"}
    status, out, _ = cli(*enrol, tmp_path / "alone", "--set", "train.epochs=1", "--set", "align.iterations=2")
    assert (status, "before adapting" in out) == (0, False)
    assert not Model.load(tmp_path / "alone/model").settings.starts_from_english
