"""Whatever happens to a run and wherever it computes, the same command ends in the same results."""

import resource
import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pytest

from acoustics.frontend import extract
from acoustics.training.trainer import Trainer
from phonetrack.workers import using
from recipes.pipeline import run_recipe
from recipes.recipe import load_recipe
from recipes.stage_folder import StageFolder
from recipes.stages.plan import STAGES
from recipes.stages.run import Run
from tests.interruptions import differences, interrupted, on_a_cluster_that_loses_a_worker, started


def test_kills_a_full_disk_and_ctrl_c_change_nothing(cli, toy, toy_run, tmp_path):
    command, rng = ["run", toy / "recipe.toml", "--out", tmp_path], np.random.default_rng(0)

    def limit_files():  # as on a full disk, a write fails part of the way
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    with started(*command, preexec_fn=limit_files) as process:
        assert process.stderr.read().endswith("Free some space, and the same command goes on from here.\n")
    status, messages = interrupted(command, "train", rng.uniform(0.2, 1), signal.SIGINT)
    assert (status, messages) == (130, "Stopped. The same command goes on from here.\n")
    for stage in ("train", "adapt", "track"):
        assert interrupted(command, stage, rng.uniform(0, 0.5))[0] == -signal.SIGKILL
    assert cli(*command, "--jobs", 1)[0] == 0
    assert differences(tmp_path, toy_run) == []
    assert not list(tmp_path.rglob("*.partial"))


def test_training_goes_on_at_its_last_epoch(toy, toy_run, tmp_path, monkeypatch):
    shutil.copytree(toy_run, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("train"))
    epoch, done = Trainer._epoch, []

    def at_most_five(trainer, sampler, alignments, number, *rest):
        if len(done) == 5 * attempt:
            raise KeyboardInterrupt
        done.append(number)
        return epoch(trainer, sampler, alignments, number, *rest)

    monkeypatch.setattr(Trainer, "_epoch", at_most_five)
    for attempt in range(1, 6):  # noqa: B007
        try:
            with using(jobs=1):
                run_recipe(load_recipe(toy / "recipe.toml"), tmp_path, last="train")
        except KeyboardInterrupt:
            continue
    assert done == [*range(8), *range(4)] * 2
    assert differences(tmp_path, toy_run, ["train/model/weights.safetensors", "train/summary.json"]) == []


def test_features_go_on_at_their_last_shard(toy, toy_run, tmp_path, monkeypatch):
    write, written = extract.write_features, []

    def failing_once(path, rows):
        written.append(rows[0][0].id)
        if len(written) == 3:
            raise KeyboardInterrupt
        write(path, rows)

    monkeypatch.setattr(extract, "SHARD_SECONDS", (15, 15))
    monkeypatch.setattr(extract, "write_features", failing_once)
    with using(jobs=1), pytest.raises(KeyboardInterrupt):
        run_recipe(load_recipe(toy / "recipe.toml"), tmp_path, last="features")
    run_recipe(load_recipe(toy / "recipe.toml"), tmp_path, last="features")
    ours, whole = Run.open(tmp_path), Run.open(toy_run)
    assert len(written) - 1 == len(ours.files("features", ".h5")) > 4
    for one, other in zip(ours.utterances, whole.utterances, strict=True):
        assert one.label == other.label
        np.testing.assert_array_equal(one.features(), other.features())


def test_a_cluster_gives_the_same_results_though_a_worker_dies_at_work(toy, toy_run, tmp_path):
    on_a_cluster_that_loses_a_worker(["run", toy / "recipe.toml", "--out", tmp_path], "adapt")
    assert differences(tmp_path, toy_run) == []


def test_too_small_a_disk_is_refused_before_the_features(cli, toy, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    status, _, err = cli("run", toy / "recipe.toml", "--out", tmp_path)
    assert (status, "has 1.0 MB free" in err, "features" in err) == (1, True, False)
    assert "TMPDIR" in cli("train", toy / "table.csv", "--lexicon", toy / "lexicon.txt", "--out", tmp_path / "m")[2]


def test_the_estimates_cover_what_the_large_stages_store(toy_run):
    run = Run.open(toy_run)
    for stage in (
        each for each in STAGES if each.name in ("features", "train", "adapt", "decode", "cache", "simulate")
    ):
        assert 1 <= stage.bytes_needed(run) / StageFolder(toy_run, stage.name).bytes_stored() < 10, stage.name
