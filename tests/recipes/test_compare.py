"""`compare` and `run --seeds`, on caches of made-up scores."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_rel

from recipes.pipeline import run_recipe
from recipes.recipe import load_recipe
from tests.sctk import needs_sctk, sc_stats, sclite
from tests.toy import random_cache

SMALL = ["track.unseen=[]", "simulate.dialogues=30", "simulate.test_dialogues=30", "simulate.tuning_dialogues=2"]


def run_on(cache, folder, *changes):
    cache.write(path := folder.with_suffix(".h5"))
    run_recipe(load_recipe("commands", cache=path, changes=[*SMALL, *changes]), folder)
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder, cache = tmp_path_factory.mktemp("compare"), random_cache(speakers=4, skill=1.6)
    better = cache.scores + 0.8 * np.random.default_rng(1).normal(size=cache.scores.shape).astype("f4")
    better[np.arange(len(better)), cache.word] += 0.5
    return run_on(cache, folder / "a"), run_on(replace(cache, scores=better), folder / "b", "simulate.reward=30")


@needs_sctk
def test_the_matched_pairs_test_is_that_of_sc_stats(cli, runs, tmp_path):
    first, second = json.loads(cli("compare", *runs, "--json")[1])["recognition"]["runs"]
    counts = [sclite(run / "report/hypotheses.csv", tmp_path, run.name) for run in runs]
    assert [first["error"], second["error"]] == pytest.approx([own["sum"][0] / own["sum"][1] for own in counts])
    segments, z = sc_stats(tmp_path, "a", "b")
    assert (second["matched_pairs"]["takes"], -second["matched_pairs"]["z"]) == (segments, pytest.approx(z, abs=1e-3))
    errors = [[own[f"s{number}"][0] / own[f"s{number}"][1] for number in range(4)] for own in counts]
    expected = ttest_rel(errors[1], errors[0])
    assert [second["p"], *second["interval"]] == pytest.approx([expected.pvalue, *expected.confidence_interval()])


def test_it_shows_the_settings_that_differ_and_pairs_the_trackers(cli, runs, tmp_path):
    compared = json.loads(cli("compare", *runs, "--json")[1])
    assert compared["settings"].keys() == {"cache", "corpus_digest", "simulate.reward"}
    assert compared["settings"]["simulate.reward"] == [20, 30]
    first, second = compared["tracking"]["unseen/Baseline"]
    assert second["difference"] == pytest.approx(second["joint"] - first["joint"])
    status, out, _ = cli("compare", *runs, "--out", tmp_path / "tables")
    assert (status, "p of matched pairs" in out) == (0, True)
    assert len(list((tmp_path / "tables").glob("*.tex"))) == 3


def test_a_run_with_no_report_is_not_said_to_differ_in_its_versions(cli, runs, tmp_path):
    run, cache = tmp_path / "early", runs[0].with_suffix(".h5")
    assert (
        cli("run", "commands", "--cache", cache, *(f"--set={it}" for it in SMALL), "--to=cache", "--out", run)[0] == 0
    )
    assert json.loads(cli("compare", runs[0], run, "--json")[1])["settings"] == {}


def test_runs_with_other_test_takes_are_refused(cli, runs, tmp_path):
    other = run_on(random_cache(speakers=4, takes=(2, 2)), tmp_path / "other")
    status, out, err = cli("compare", runs[0], other)
    assert (status, out, "not tested on the same takes" in err) == (1, "", True)
    assert "holds no run" in cli("compare", runs[0], tmp_path)[2]


def test_several_seeds_are_run_and_their_spread_reported(cli, runs, tmp_path):
    command = [
        "run",
        "commands",
        "--cache",
        runs[0].with_suffix(".h5"),
        *(f"--set={each}" for each in SMALL),
        "--seeds",
        2,
    ]
    assert "Their deviation" in cli(*command, "--out", tmp_path / "seeds")[1]
    compared = json.loads(cli("compare", runs[0], tmp_path / "seeds", "--json")[1])
    one, several = compared["tracking"]["unseen/Baseline"]
    assert several["seeds"][0] == one["joint"] != several["seeds"][1]
    assert several["deviation"] == pytest.approx(np.std(several["seeds"], ddof=1))
    assert "something other" in cli(*command, "--out", runs[0])[2]
