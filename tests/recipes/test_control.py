"""The closed-loop comparison."""

import json

import pytest

from recipes.live.enrolment import _chosen_commands
from recipes.pipeline import run_recipe
from recipes.recipe import load_recipe
from tests.toy import random_cache
from tracking.evaluation import control
from tracking.ontology_files import bundled_ontologies

SMALL = ["control.dialogues=36", "control.tuning_dialogues=6", "track.seeds=1", "track.unseen=General,Joint"]


def test_ours_is_quicker_and_nothing_is_tuned_on_test_takes(tmp_path, monkeypatch):
    cache, simulate, tuning = random_cache(skill=1.9), control.simulate, set()
    cache.write(tmp_path / "posteriors.h5")

    def spy(*arguments, **options):
        episodes = simulate(*arguments, **options)
        splits = {cache.split[source.row] for each in episodes for source in each.dialogue.sources}
        tuning.add((arguments[-1] == control.LEVELS, *splits))
        return episodes

    monkeypatch.setattr(control, "simulate", spy)
    changes = [
        *SMALL,
        "simulate.dialogues=120",
        "simulate.test_dialogues=150",
        "simulate.tuning_dialogues=6",
        "track.epochs=12",
        "control.rejection=false",  # these made-up scores hold no clue to what was meant for the system
    ]
    run_recipe(load_recipe("control", cache=tmp_path / "posteriors.h5", changes=changes), tmp_path / "run")
    results = json.loads((tmp_path / "run/report/results.json").read_text())
    assert results["dialogues"]["vocabularies"][0]["dialogues"] == 150
    assert tuning == {(True, "train"), (False, "test")}
    ours, theirs = results["control"]["best"], results["control"]["paper_tracker"]
    assert ours["reward"] > theirs["reward"] > 5  # giving up at once would earn -1
    as_successful = [each["turns"] for each in (ours, *ours["curve"]) if each["success"] >= theirs["success"]]
    assert min(as_successful) < theirs["turns"]
    assert results["tracking"]["unseen"]["Joint"]["gain"]["joint"] > 0
    for system in results["control"].values():
        assert system["intervals"]["reward"][0] <= system["reward"] <= system["intervals"]["reward"][1]
        assert abs(system["reward"] - (20 * system["success"] - system["turns"])) < 1e-9


def test_the_papers_recogniser_runs_beside_ours(cli, toy, tmp_path):
    command = ["run", toy / "recipe.toml", "--out", tmp_path, *(part for each in SMALL for part in ("--set", each))]
    assert "paper_system" in cli(*command)[1]
    systems = json.loads((tmp_path / "report/results.json").read_text())["control"]
    assert list(systems) == ["best", "chosen_words", "paper_tracker", "paper_system"]
    assert load_recipe(tmp_path / "paper-system/recipe.toml").network.reaches == (0, 0)
    assert "Success against turns" in (tmp_path / "report/index.html").read_text()
    assert "..." not in cli(*command)[2]


def test_without_an_ontology_every_value_gets_a_word_of_its_own():
    cache, small = random_cache(words=24, speakers=1), bundled_ontologies()[-1]
    commands = _chosen_commands(small, [word for word in cache.lexicon.words if word.startswith("w")], cache)
    assert len(set(commands) - {"yes", "no"}) == len(small.pairs)


def test_equal_terms_lie_between_two_settings():
    theirs = {"turns": 4, "wrong": 0.2, "curve": [{"turns": 8, "wrong": 0.04}, {"turns": 7, "wrong": 0.3}]}
    found = control.on_equal_terms({"turns": 5, "wrong": 0.08}, theirs)
    assert found == pytest.approx({"turns_at_our_wrong": 7, "wrong_at_our_turns": 0.16})
    assert control.on_equal_terms({"turns": 3, "wrong": 0.01}, theirs) == dict.fromkeys(found)
