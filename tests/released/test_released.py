"""What a released phonetrack stored opens whole, and gives the answers that it gave then. `make.py` wrote it.

b8c239f ran on Python 3.11 with lhotse 1.33.
"""

import json
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from acoustics.audio import read_audio
from acoustics.cache import Cache
from acoustics.recognition.model import Model
from recipes.live.controller import Controller
from recipes.pipeline import run_recipe
from recipes.recipe import load_recipe
from tests.released.make import ANSWERS, SPOKEN, answer


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name.partition(".")[0])
def stored(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def assert_same(found, expected):
    if isinstance(expected, dict):
        for key in expected.keys() - {"path", "wall-time", "error_interval"}:  # intervals were too narrow then
            assert_same(found[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        assert found == (pytest.approx(expected, abs=2e-3) if isinstance(expected, float) else expected)


def test_a_system_opens_and_no_longer_acts_on_a_guess(stored):
    (then,) = json.loads(Path("answers.json").read_text())["system"]
    controller = Controller("system")
    replies = [controller.hear(*read_audio(Path(path))) for path in SPOKEN]
    assert then["confidence"] < 0.6
    assert any(reply.belief for reply in replies)
    assert all(reply.confidence > 0.9 for reply in replies if reply.command)


@pytest.mark.parametrize("name", sorted(ANSWERS.keys() - {"system"}))
def test_the_same_answers(cli, stored, name):
    def run(command):
        status, out, err = cli(*command.split())
        assert status == 0, err
        return out

    expected = json.loads(Path("answers.json").read_text())[name]
    assert expected
    assert_same(answer(ANSWERS[name], run), expected)


def test_a_cache_reads_as_plain_h5py_reads_it_even_while_that_has_it_open(stored):
    with h5py.File("run/cache/posteriors.h5") as file:
        cache = Cache.read(Path("run/cache/posteriors.h5"))
        np.testing.assert_array_equal(cache.scores, file["scores"])
        np.testing.assert_array_equal(cache.values, file["posteriors/values"])
        np.testing.assert_array_equal(cache.accuracy()[0], file["accuracy/correct"])
        assert cache.lexicon.words == list(file["words"].asstr())


def test_a_run_goes_on_in_another_place_without_training_again(cli, stored):
    before = json.loads(Path("run/report/results.json").read_text())
    computed = run_recipe(load_recipe(Path("recipe.toml")), Path("run"))
    assert not {"features", "align", "train", "adapt", "decode", "cache"}.intersection(computed)
    after = json.loads(Path("run/report/results.json").read_text())
    for key in ("recognition", "overall", "adaptation", "dialogues"):
        assert_same(after[key], before[key])
    for form in ("kaldi", "lhotse", "dialogues", "dstc"):
        assert cli("export", form, "run", "--out", f"exported-{form}")[0] == 0


@pytest.mark.parametrize("kept", [0.3, 0.97])
def test_weights_without_a_checksum_are_still_refused_when_damaged(cli, stored, kept):
    content = Path("model/weights.safetensors").read_bytes()
    Path("model/weights.safetensors").write_bytes(content[: int(kept * len(content))].ljust(len(content), b"\0"))
    assert "damaged" in cli("recognize", "model", "corpus/Ann/yes/1.flac")[2]


def test_a_run_trains_with_todays_recogniser_only_when_asked(stored):
    recipe, folder = load_recipe(Path("recipe.toml")), Path("run")
    for _ in range(2):  # the second time, the run's recipe.toml is one that today's code wrote
        assert "train" not in run_recipe(recipe, folder, last="train")
    assert not Model.load("run/train/model").settings.network.disfluent
    assert "train" in run_recipe(recipe.updated({"train": {"epochs": 1}}), folder, last="train")
    assert Model.load("run/train/model").settings.network.disfluent
