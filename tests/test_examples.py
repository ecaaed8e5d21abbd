"""The classes in examples/, used as a user would: by name, in processes that have not imported them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from acoustics.cache import Cache
from tests.toy import QUICK, random_cache, write_table

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def phonetrack(tmp_path):
    for path in EXAMPLES.glob("*.py"):
        shutil.copy(path, tmp_path)

    def run(*arguments, status=0):
        done = subprocess.run(
            [sys.executable, "-m", "phonetrack", *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.mark.parametrize("name", ["conv_network.py", "fading_tracker.py", "whisper_scores.py"])
def test_an_example_is_short(name):
    assert len((EXAMPLES / name).read_text().splitlines()) < 60


def test_a_users_network_trains_and_then_runs_without_its_module(phonetrack, toy, tmp_path):
    changes = [f"--set={each}" for each in (*QUICK, "network.kind=conv_network:ConvNetwork")]
    phonetrack("train", toy / "table.csv", "--lexicon", toy / "lexicon.txt", "--out", "model", *changes)
    adapt = ["adapt", "model", toy / "table.csv", "--speakers", "bob", "--out", "adapted", "--set=adapt.epochs=1"]
    assert "--import conv_network" in " ".join(phonetrack(*adapt, status=1).stderr.split())
    phonetrack(*adapt, "--import", "conv_network")
    (tmp_path / "conv_network.py").unlink()
    takes = sorted(toy.glob("0.95-*-4.wav"))  # test takes
    lines = phonetrack("recognize", "adapted", *takes, "--speaker", "bob", "--json").stdout.splitlines()
    right = [
        json.loads(line)["nbest"][0]["word"] == take.stem.split("-")[1] for line, take in zip(lines, takes, strict=True)
    ]
    assert sum(right) > len(takes) / 2


def test_a_users_tracker_is_reported_and_a_stored_one_imports_nothing_unasked(phonetrack, tmp_path):
    name = "fading_tracker:FadingTracker"
    random_cache().write(tmp_path / "posteriors.h5")
    changes = [f"track.unseen={name}", "simulate.dialogues=40", "simulate.tuning_dialogues=6"]
    phonetrack("run", "commands", "--cache", "posteriors.h5", "--out", "run", *(f"--set={each}" for each in changes))
    assert json.loads((tmp_path / "run/report/results.json").read_text())["tracking"]["unseen"][name]["mean"] > 0.3
    assert name in (tmp_path / "run/report/index.html").read_text()
    phonetrack("tracker", "train", name, "run", "--out", "tracker")
    with (tmp_path / "fading_tracker.py").open("a") as file:
        file.write("open('imported', 'w').close()\n")
    follow = ["tracker", "run", "tracker", "run", "--out", "beliefs.json"]
    phonetrack(*follow, status=1)
    assert not (tmp_path / "imported").exists()
    phonetrack(*follow, "--import", "fading_tracker")
    assert (tmp_path / "imported").exists()


def test_whisper_stands_in_for_our_recogniser(phonetrack, speech, tmp_path):
    rows = [
        (path, "Ann", path.stem[:-2])
        for path in speech.glob("english/1b4c9b89/*-[12].flac")
        if path.stem[:-2] in ("yes", "left", "stop")
    ]
    table = write_table(tmp_path / "takes.csv", rows, ("path", "speaker", "word"))
    subprocess.run([sys.executable, "whisper_scores.py", table, "scores.csv"], cwd=tmp_path, check=True)
    phonetrack("import", "scores", "scores.csv", table, "--out", "whisper")
    cache = Cache.read(tmp_path / "whisper/posteriors.h5")
    assert len(cache.id) == 6
    assert (cache.recognised(range(6)) == cache.word).sum() >= 5
