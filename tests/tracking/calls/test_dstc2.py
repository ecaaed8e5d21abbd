"""DSTC2 and DSTC3, against the official scorer and baselines."""

import json
import shutil

import numpy as np
import pytest

from tracking.beliefs import over_values
from tracking.calls.files import read_calls, read_output
from tracking.calls.metrics import nested, score_calls
from tracking.trackers.catalogue import TRACKERS, load_tracker
from tracking.trackers.interface import TrainingJob
from tracking.trackers.settings import FOR_CALLS, TrackerSettings


def listing(dstc, name):
    return dstc / f"{name[:5]}/scripts/config/{name}.flist"


@pytest.fixture(scope="module")
def dev(dstc):
    return read_calls(listing(dstc, "dstc2_dev"))


@pytest.fixture(scope="module")
def best(dstc):
    dialogues = read_calls(listing(dstc, "dstc2_train")).dialogues[:600]
    return TRACKERS.stored("best").train(TrainingJob(dialogues, TrackerSettings().updated(FOR_CALLS | {"seeds": 1})))


@pytest.mark.parametrize("name", ["dstc2_test.focus", "dstc2_dev.focus", "dstc2_dev.hwu_original"])
def test_the_scores_are_the_official_scorers(cli, dstc, tmp_path, name):
    def rows(path):
        cells = [line.split(", ") for line in path.read_text().splitlines() if line.startswith("goal.")]
        return {tuple(row[:3]): row[4:] for row in cells if row[3] == "a"}

    output, calls = dstc / f"reference/{name}.track.json", listing(dstc, name.split(".")[0])
    assert cli("tracker", "score", output, calls, "--csv", tmp_path / "ours.csv")[0] == 0
    ours = rows(tmp_path / "ours.csv")
    for key, (count, value) in rows(dstc / f"reference/{name}.score.csv").items():
        if key[1] in ("acc", "l2", "mrr", "avgp") or key[1].startswith("roc."):
            assert ours[key][0] == count
            assert ours[key][1] == value or float(ours[key][1]) == pytest.approx(
                float(value), abs=5e-4 if "roc" in key[1] else 5e-7
            )


@pytest.mark.parametrize(
    ("rule", "accuracy", "within"),
    [("top", 0.6190525, 1e-7), ("focus", 0.7192693, 1e-7), ("wang-lemon", 0.6662, 0.005)],
)
def test_the_rules_give_their_published_figures(cli, dstc, tmp_path, rule, accuracy, within):
    assert cli("tracker", "run", rule, listing(dstc, "dstc2_test"), "--out", tmp_path / "b.json")[0] == 0
    figures = json.loads(cli("tracker", "score", tmp_path / "b.json", listing(dstc, "dstc2_test"), "--json")[1])
    assert figures["joint"]["schedule 2"]["accuracy"] == pytest.approx(accuracy, abs=within)


def test_focus_believes_what_the_challenges_program_does(dstc, dev):
    ontology = dev.challenge.context.domain.ontology
    theirs = read_output(dstc / "reference/dstc2_dev.focus.track.json", dev)
    for ours, reference in zip(TRACKERS.stored("focus")().track(dev.dialogues), theirs, strict=True):
        np.testing.assert_allclose(over_values(ours, ontology), over_values(reference, ontology), atol=1e-9)


def joint_accuracy(tracker, calls):
    return nested(score_calls(calls, tracker.track(calls.dialogues)))["joint"]["schedule 2"]["accuracy"]


def test_trained_trackers_beat_focus_and_follow_slots_that_they_never_saw(best, dev, dstc):
    seed = read_calls(listing(dstc, "dstc3_seed"))
    for tracker in (best, *best.trained.members):
        assert joint_accuracy(tracker, dev) > joint_accuracy(TRACKERS.stored("focus")(), dev)
        assert nested(score_calls(seed, tracker.track(seed.dialogues)))["type"]["schedule 2"]["accuracy"] > 0.8


def test_in_a_domain_that_it_never_saw_best_is_no_worse_than_any_rule(best, dstc, tmp_path):
    seed = read_calls(listing(dstc, "dstc3_seed"))
    best.save(tmp_path)
    rules = [joint_accuracy(TRACKERS.stored(name)(), seed) for name in ("top", "focus", "wang-lemon")]
    assert joint_accuracy(load_tracker(tmp_path), seed) >= max(rules)


def test_on_calls_too_turn_by_turn_and_batched_beliefs_agree(best, dev):
    ontology = dev.challenge.context.domain.ontology
    for dialogue, batched in zip(dev.dialogues[:10], best.track(dev.dialogues[:10]), strict=True):
        single = list(map(best.start(dialogue.context), dialogue.turns))
        np.testing.assert_allclose(over_values(single, ontology), over_values(batched, ontology), atol=1e-5)


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("log.json", lambda call: call["turns"][2].pop("input"), "$.turns[2]"),
        ("log.json", lambda call: call["turns"][1]["input"]["live"]["slu-hyps"][0].update(score=-1), "$.turns[1]"),
        ("log.json", lambda call: call["turns"][1]["input"]["live"]["slu-hyps"][0].update(score="high"), "$.turns[1]"),
        ("label.json", lambda call: call["turns"][3].pop("goal-labels"), "$.turns[3]"),
        ("label.json", lambda call: call["turns"][3]["goal-labels"].update(fod="x"), "turn 3: Unknown slot 'fod'"),
        ("label.json", lambda call: call["turns"].reverse(), "turn 0"),
        ("label.json", lambda call: call["turns"].pop(), "has no partner"),
        ("label.json", lambda call: call.update({"session-id": "other"}), "labels the call other"),
    ],
)
def test_a_malformed_call_is_named_with_its_turn(cli, dstc, tmp_path, file, damage, message):
    root = shutil.copytree(dstc / "dstc3", tmp_path / "dstc3")
    calls = listing(tmp_path, "dstc3_seed")
    assert cli("tracker", "run", "focus", calls, "--out", tmp_path / "b.json")[0] == 0
    path = root / "data" / calls.read_text().split()[1] / file
    damage(content := json.loads(path.read_text()))
    path.write_text(json.dumps(content))
    status, out, err = cli("tracker", "score", tmp_path / "b.json", calls)
    assert (status, out) == (1, "")
    assert str(path) in err
    assert message in err


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda sessions: sessions.pop(), "lacks these calls"),
        (lambda sessions: sessions[1]["turns"].pop(), "turns for the call"),
        (lambda sessions: sessions[1]["turns"][2]["goal-labels"].update(food={"thai": -0.5}), "turn 2"),
    ],
)
def test_output_that_does_not_fit_the_calls_is_refused(cli, dstc, tmp_path, damage, message):
    calls, path = listing(dstc, "dstc3_seed"), tmp_path / "b.json"
    assert cli("tracker", "run", "focus", calls, "--out", path)[0] == 0
    damage((content := json.loads(path.read_text()))["sessions"])
    path.write_text(json.dumps(content))
    assert message in cli("tracker", "score", path, calls)[2]


def test_a_figure_on_the_training_calls_says_so(cli, dstc, tmp_path):
    calls = listing(dstc, "dstc3_seed")
    assert cli("tracker", "train", "partition", calls, "--out", tmp_path / "tracker")[0] == 0
    for name in (tmp_path / "tracker", "focus"):
        assert cli("tracker", "run", name, calls, "--out", out := tmp_path / f"{name}.json")[0] == 0
        assert ("11 of these dialogues are training" in cli("tracker", "score", out, calls)[2]) == (name != "focus")
