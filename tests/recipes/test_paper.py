"""The paper's study on a made-up cache, and its dialogues as a data set."""

import csv
import json
import shutil
from dataclasses import replace

import pytest
import torch
from torch.utils.data import DataLoader

from recipes.pipeline import run_recipe
from recipes.recipe import load_recipe
from tests.toy import random_cache
from tracking.beliefs import over_values
from tracking.calls.files import read_calls
from tracking.dataset import DialogueDataset
from tracking.dialogue_files import read_sets
from tracking.evaluation import experiment
from tracking.phone_encoder.autoencoder import PhoneEncoder
from tracking.trackers.lstm import tracker as filters
from tracking.trackers.rules import WangLemon

SMALL = [
    "simulate.vocabularies=2",
    "simulate.dialogues=24",
    "simulate.extra_dialogues=6",
    "simulate.tuning_dialogues=2",
]
SMALL += ["track.epochs=2", "track.seeds=2", "seed=3"]
USERS = ["=1+1", "a_b&c"]


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    folder, cache = tmp_path_factory.mktemp("source"), random_cache()
    named = replace(cache, speakers=USERS, groups=dict.fromkeys(USERS, ""), id=f"{folder}/" + cache.id)
    named.write(folder / "posteriors.h5")
    PhoneEncoder(cache.lexicon.phones, 20).save(folder / "encoder")
    return load_recipe(
        "paper", cache=folder / "posteriors.h5", changes=[*SMALL, f"track.phone_encoder={folder}/encoder"]
    )


@pytest.fixture(scope="module")
def study(recipe, tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    run_recipe(recipe, out)
    return out


@pytest.fixture
def dataset(cli, study, tmp_path):
    run = shutil.copytree(study, tmp_path / "run")
    assert cli("export", "dialogues", run, "--out", tmp_path / "first")[0] == 0
    shutil.rmtree(run)
    return (tmp_path / "first").rename(tmp_path / "moved")


def tracking(run):
    return json.loads((run / "report/results.json").read_text())["tracking"]


def test_both_tables_stand_beside_the_published_ones(study):
    tables = tracking(study)
    assert list(tables["unseen"]) == ["Baseline", "General", "ValAcc", "PhSeq", "PostSeq", "ValPhEnc", "PhSeq-ValPhEnc"]
    assert list(tables["few_seen"])[1:] == ["General", "PhSeq", "ValAcc", "ValPhEnc", "PhSeq-ValPhEnc", "ValId"]
    assert tables["few_seen"]["ValId"]["published"]["joint"] == 0.6083
    with (study / "report/unseen.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["tracker"] == "ValAcc"]
    assert [row["speaker"] for row in rows] == ["", "'=1+1", "a_b&c"]
    assert float(rows[0]["joint"]) == pytest.approx(tables["unseen"]["ValAcc"]["joint"], abs=1e-6)
    assert r"Tracker & =1+1 & a\_b\&c \\" in (study / "report/few_seen.tex").read_text()
    assert "Distances between phone codes" in (study / "report/index.html").read_text()


def test_training_meets_no_test_take_and_for_unseen_no_word_of_b(recipe, tmp_path, monkeypatch):
    met = []

    def spy(plan, *_):
        met.extend(job for kind, job in plan if kind is filters.LstmTracker)
        raise KeyboardInterrupt

    monkeypatch.setattr(experiment, "train_trackers", spy)
    with pytest.raises(KeyboardInterrupt):
        run_recipe(recipe, tmp_path)
    splits = random_cache().split
    assert len(met) == 24
    for number, job in enumerate(met):
        b = set(json.loads((tmp_path / f"simulate/test-{job.vocabulary}.json").read_text())["commands"])
        words = {word for each in job.dialogues for turn in each.turns for word in turn.heard}
        words |= {word for each in job.dialogues for word in each.context.domain.words}
        assert words.isdisjoint(b) == (number < 12)
        assert {splits[source.row] for each in job.dialogues for source in each.sources} == {"train"}


def test_an_interrupted_run_goes_on_at_the_model_that_was_in_training(recipe, study, tmp_path, monkeypatch):
    recipe, trained = recipe.updated({"track": {"unseen": ["General", "ValAcc"], "few_seen": []}}), []
    train = filters.train_filters

    def counted(*arguments, **options):
        if len(trained) >= limit:
            raise KeyboardInterrupt
        result = train(*arguments, **options)
        trained.append(result)
        return result

    monkeypatch.setattr(filters, "train_filters", counted)
    limit = 3
    with pytest.raises(KeyboardInterrupt):
        run_recipe(recipe, tmp_path)
    limit = 100
    assert run_recipe(recipe, tmp_path) == ["track", "report"]
    assert len(trained) == 8
    assert tracking(tmp_path)["unseen"]["ValAcc"] == tracking(study)["unseen"]["ValAcc"]
    assert not (tmp_path / ".partial").exists()


@pytest.mark.parametrize(
    ("table", "name"), [("unseen", "Baseline"), ("unseen", "PostSeq"), ("few_seen", "PhSeq-ValPhEnc")]
)
def test_a_moved_data_set_reproduces_a_row_after_the_run_is_gone(cli, study, dataset, tmp_path, table, name):
    tracker = "wang-lemon" if name == "Baseline" else tmp_path / "tracker"
    if name != "Baseline":
        assert cli("tracker", "train", "lstm", dataset, "--features", name, "--table", table, "--out", tracker)[0] == 0
    assert cli("tracker", "run", tracker, dataset, "--out", tmp_path / "beliefs.json")[0] == 0
    figures = json.loads(cli("tracker", "score", tmp_path / "beliefs.json", dataset, "--json")[1])
    assert figures.items() <= tracking(study)[table][name].items()


def test_single_files_train_run_and_score_and_are_not_mixed_up(cli, study, tmp_path):
    train, extra, test = (study / f"simulate/{part}-1.json" for part in ("train", "extra", "test"))
    options = ["--features", "ValAcc,PostSeq", "--dev", extra, "--set", "epochs=1", "--out", tmp_path / "t"]
    assert cli("tracker", "train", "lstm", train, *options)[0] == 0
    assert cli("tracker", "run", tmp_path / "t", test, "--out", tmp_path / "b.json")[0] == 0
    assert "Joint" in cli("tracker", "score", tmp_path / "b.json", test, "--csv", tmp_path / "s.csv")[1]
    assert (tmp_path / "s.csv").read_text().startswith("tracker,speaker,joint")
    assert "no readable beliefs" in cli("tracker", "score", tmp_path / "b.json", study / "simulate/test-2.json")[2]
    assert "exists already" in cli("tracker", "run", tmp_path / "t", test, "--out", test)[2]


def test_the_data_set_holds_no_local_path(dataset, tmp_path):
    assert not any(bytes(tmp_path.parent) in path.read_bytes() for path in dataset.rglob("*") if path.is_file())


@pytest.mark.parametrize(("workers", "method"), [(2, "fork"), (1, "spawn")])
def test_loader_workers_give_the_same_batches(dataset, workers, method):
    dialogues = DialogueDataset(dataset, "test")
    plain = list(DataLoader(dialogues, 16, collate_fn=dialogues.collate))
    loader = DataLoader(
        dialogues, 16, collate_fn=dialogues.collate, num_workers=workers, multiprocessing_context=method
    )
    torch.testing.assert_close(list(loader), plain)
    assert sum(batch["spoken"].sum() for batch in plain) == sum(len(each.turns) for each in dialogues.dialogues)


def test_the_dstc_export_has_the_challenges_form(cli, study, tmp_path):
    assert cli("export", "dstc", study, "--out", tmp_path)[0] == 0
    ours = json.loads((study / "simulate/test-1.json").read_text())
    calls = (tmp_path / "scripts/config/test-1.flist").read_text().split()
    informable = json.loads((tmp_path / "scripts/config/ontology.json").read_text())["informable"]
    meanings = {w: {"act": "inform", "slots": [pair]} for w, pair in zip(ours["commands"], ours["values"], strict=True)}
    meanings |= {"yes": {"act": "affirm", "slots": []}, "no": {"act": "negate", "slots": []}}
    for call, dialogue in zip(calls, ours["dialogues"], strict=True):
        log, label = (json.loads((tmp_path / "data" / call / name).read_text()) for name in ("log.json", "label.json"))
        assert label["turns"][-1]["goal-labels"] == dict(zip(informable, dialogue["goal"], strict=True))
        for theirs, turn in zip(log["turns"], dialogue["turns"], strict=True):
            assert [each["slu-hyp"] for each in theirs["input"]["live"]["slu-hyps"]] == [
                [meanings[w]] for w in turn["heard"]
            ]


def test_the_rules_believe_the_same_of_exported_calls(study, cli, tmp_path):
    assert cli("export", "dstc", study, "--out", tmp_path)[0] == 0
    (simulated,), calls = (
        read_sets(study / "simulate/test-1.json"),
        read_calls(tmp_path / "scripts/config/test-1.flist"),
    )
    ours, theirs = ([b for own in WangLemon().track(each.dialogues) for b in own] for each in (simulated, calls))
    ontology = simulated.domain.ontology
    assert over_values(theirs, ontology) == pytest.approx(over_values(ours, ontology), abs=1e-3)
