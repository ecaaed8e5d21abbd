from dataclasses import replace

import numpy as np
import pytest

from acoustics.lexicon import Lexicon
from tests.toy import random_cache
from tracking.dialogue import Context, Dialogue, Kind, Prompt, Turn
from tracking.ontology import Domain, Ontology
from tracking.scoring import accuracy, outcomes
from tracking.simulation.study import SimulateSettings, simulate_vocabulary
from tracking.trackers.features import Feature
from tracking.trackers.lstm import LstmTracker
from tracking.trackers.lstm_training import LstmSettings, train_filters
from tracking.trackers.rules import WangLemon

HOME = Ontology(("device", "action"), (("tv", "on"), ("tv", "up"), ("lamp", "on")))
DOMAIN = Domain(HOME, ("one", "two", "red", "blue"), Lexicon.of({}))


@pytest.fixture(scope="module")
def vocabulary():
    return simulate_vocabulary(random_cache(skill=2), SimulateSettings(dialogues=300, tuning_dialogues=12), [0])


@pytest.fixture(scope="module", params=["Baseline", *Feature.known])
def tracker(request, vocabulary):
    if request.param == "Baseline":
        return WangLemon()
    return LstmTracker(train_filters(request.param, vocabulary.train[:40], LstmSettings(epochs=2), 0).checkpoints)


def test_wang_and_lemons_rules_on_a_worked_example():
    update = WangLemon().start(Context(DOMAIN))
    confirm = Prompt(Kind.CONFIRM, "device", "tv")
    assert update(Turn(Prompt(Kind.HELLO), {"one": 0.5, "red": 0.2, "yes": 0.3})) == pytest.approx([0.5, 0, 0.2, 0])
    assert update(Turn(confirm, {"yes": 0.6, "no": 0.25})) == pytest.approx([0.8 * 0.75, 0, 0.2, 0])
    assert update(Turn(Prompt(Kind.REQUEST, "device"), {"two": 0.9})) == pytest.approx([0.4, 0.6, 0.2, 0])


def test_the_joint_belief_is_the_product_over_valid_goals():
    assert HOME.joint(np.array([0.4, 0.6, 0.25, 0.75])) == pytest.approx(np.array([0.1, 0.3, 0.15]) / 0.55)
    assert HOME.joint(np.array([0.2, 0.8, 0, 0])) == pytest.approx(np.array([0.2, 0.2, 0.8]) / 1.2)


def test_accuracy_is_over_turns_then_speakers():
    def outcome(speaker, beliefs):
        source = type("Source", (), {"word": "one", "take": 1})
        dialogue = Dialogue(Context(DOMAIN), (), ("tv", "up"), speaker, (source,))
        return outcomes([dialogue], [np.array(beliefs)])

    right, half = [1, 0, 0, 1], [1, 0, 1, 0]
    figures = accuracy([outcome("a", [half, half, half, right]) + outcome("b", [right])])
    assert (figures["joint"], figures["slots"], figures["mean"]) == (0.625, [1, 0.625], 0.8125)
    assert figures["last_turn"]["joint"] == 1


def test_turn_by_turn_and_batched_beliefs_agree(tracker, vocabulary):
    for dialogue, batched in zip(vocabulary.test[:8], tracker.track(vocabulary.test[:8]), strict=True):
        update = tracker.start(dialogue.context)
        np.testing.assert_allclose([update(turn) for turn in dialogue.turns], batched, atol=1e-5)


def test_no_belief_depends_on_a_later_turn(tracker, vocabulary):
    whole = vocabulary.test[:8]
    cut = [replace(dialogue, turns=dialogue.turns[:2]) for dialogue in whole]
    for early, full in zip(tracker.track(cut), tracker.track(whole), strict=True):
        np.testing.assert_allclose(early, full[:2], atol=1e-5)


def test_reordering_values_only_reorders_beliefs(tracker, vocabulary):
    dialogue, domain = vocabulary.test[0], vocabulary.b
    ontology = Ontology(domain.ontology.slots, domain.ontology.goals[::-1])
    order = [domain.ontology.pairs[pair] for pair in ontology.pairs]
    assert order != sorted(order)
    context = Context(
        Domain(ontology, tuple(domain.commands[i] for i in order), domain.lexicon),
        tuple(dialogue.context.accuracy[i] for i in order),
    )
    original, reordered = tracker.track([dialogue, replace(dialogue, context=context)])
    np.testing.assert_allclose(reordered, original[:, order], atol=1e-5)


def test_a_trained_tracker_beats_the_rules_and_survives_saving(vocabulary, tmp_path):
    trained = LstmTracker(train_filters("General", vocabulary.train, LstmSettings(epochs=24), 0).checkpoints)
    trained.save(tmp_path / "tracker")
    rules, learnt, loaded = (
        accuracy([outcomes(vocabulary.test, each.track(vocabulary.test))])
        for each in (WangLemon(), trained, LstmTracker.load(tmp_path / "tracker"))
    )
    assert learnt["mean"] > rules["mean"]
    assert loaded == learnt
