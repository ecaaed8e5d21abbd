from dataclasses import replace

import numpy as np
import pytest

from acoustics.lexicon import Lexicon
from tests.toy import random_cache
from tracking.beliefs import Belief, over_goals, over_values
from tracking.dialogue import CONFIRM, HELLO, REQUEST, Act, Context, Dialogue, Turn
from tracking.evaluation.scoring import accuracy, gain, outcomes
from tracking.ontology import Domain, Ontology
from tracking.phone_encoder.autoencoder import PhoneEncoder
from tracking.settings import SimulateSettings
from tracking.simulation.study import simulate_vocabulary
from tracking.trackers.catalogue import FEATURES, TRACKERS, filters_name, load_tracker
from tracking.trackers.combined import Combined
from tracking.trackers.features import Feature, Inventory
from tracking.trackers.interface import TrainingJob
from tracking.trackers.lstm.batches import Extracted
from tracking.trackers.lstm.command_features import General, PhSeq
from tracking.trackers.lstm.tracker import LstmTracker, train_filters
from tracking.trackers.rules import WangLemon
from tracking.trackers.settings import LstmSettings, TrackerSettings

RULES = ("top", "top-dstc1", "focus", "wang-lemon")
HOME = Ontology(("device", "action"), (("tv", "on"), ("tv", "up"), ("lamp", "on")))
DOMAIN = Domain(HOME, ("one", "two", "red", "blue"), Lexicon.of({}))


@pytest.fixture(scope="module")
def vocabulary():
    return simulate_vocabulary(random_cache(skill=2), SimulateSettings(dialogues=300, tuning_dialogues=12))


@pytest.fixture(scope="module", params=[*RULES, "maxent", "partition", "joint", "mixed", *FEATURES.names])
def tracker(request, vocabulary):
    encoder = PhoneEncoder(vocabulary.train.domain.lexicon.phones, 20)

    def trained(name):
        kind, features = ("lstm", name) if name in FEATURES.names else (name, "General")
        job = TrainingJob(vocabulary.train.dialogues[:40], TrackerSettings(epochs=2, seeds=1))
        return TRACKERS.stored(kind).train(job._replace(features=features, encoder=encoder))

    return (
        Combined(list(map(trained, ("joint", "General", "focus"))))
        if request.param == "mixed"
        else trained(request.param)
    )


def assert_same(beliefs, others, vocabulary):
    np.testing.assert_allclose(
        *(over_values(each, vocabulary.test.domain.ontology) for each in (beliefs, others)), atol=1e-5
    )


def test_dialogues_followed_side_by_side_do_not_mix(tracker, vocabulary):
    dialogues = vocabulary.test.dialogues[:4]
    update, whole = tracker.start_many([each.context for each in dialogues]), tracker.track(dialogues)
    for step in range(max(map(len, whole))):
        turns = {number: each.turns[step] for number, each in enumerate(dialogues) if step < len(each.turns)}
        assert_same(update(turns), [whole[number][step] for number in turns], vocabulary)


def test_wang_and_lemons_rules_on_a_worked_example():
    session = WangLemon().start(Context(DOMAIN))

    def update(turn):
        return over_values([session(turn)], HOME)[0]

    confirm = Act(CONFIRM, "device", "tv")
    assert update(Turn.of_word(DOMAIN, Act(HELLO), {"one": 0.5, "red": 0.2, "yes": 0.3})) == pytest.approx(
        [0.5, 0, 0.2, 0]
    )
    assert update(Turn.of_word(DOMAIN, confirm, {"yes": 0.6, "no": 0.25})) == pytest.approx([0.8 * 0.75, 0, 0.2, 0])
    assert update(Turn.of_word(DOMAIN, Act(REQUEST, "device"), {"two": 0.9})) == pytest.approx([0.4, 0.6, 0.2, 0])


def test_the_joint_belief_is_the_product_over_valid_goals():
    def joint(*values):
        return over_goals([Belief.of_values(HOME, np.array(values))], HOME)[0]

    assert joint(0.4, 0.6, 0.25, 0.75) == pytest.approx(np.array([0.1, 0.3, 0.15]) / 0.55)
    assert joint(0.2, 0.8, 0, 0) == pytest.approx(np.array([0.2, 0.2, 0.8]) / 1.2)


def test_accuracy_is_over_turns_then_speakers():
    def outcome(speaker, beliefs):
        source = type("Source", (), {"word": "one", "take": 1})
        dialogue = Dialogue(Context(DOMAIN), (), ("tv", "up"), speaker, (source,))
        return outcomes([dialogue], [[Belief.of_values(HOME, np.array(row)) for row in beliefs]])

    right, half = [1, 0, 0, 1], [1, 0, 1, 0]
    figures = accuracy([outcome("a", [half, half, half, right]) + outcome("b", [right])])
    assert (figures["joint"], figures["slots"], figures["mean"]) == (0.625, [1, 0.625], 0.8125)
    assert figures["last_turn"]["joint"] == 1


def test_turn_by_turn_and_batched_beliefs_agree(tracker, vocabulary):
    for dialogue, batched in zip(
        vocabulary.test.dialogues[:8], tracker.track(vocabulary.test.dialogues[:8]), strict=True
    ):
        update = tracker.start(dialogue.context)
        assert_same([update(turn) for turn in dialogue.turns], batched, vocabulary)


def test_no_belief_depends_on_a_later_turn(tracker, vocabulary):
    whole = vocabulary.test.dialogues[:8]
    cut = [replace(dialogue, turns=dialogue.turns[:2]) for dialogue in whole]
    for early, full in zip(tracker.track(cut), tracker.track(whole), strict=True):
        assert_same(early, full[:2], vocabulary)


def test_reordering_values_only_reorders_beliefs(tracker, vocabulary):
    dialogue, domain = vocabulary.test.dialogues[0], vocabulary.test.domain
    ontology = Ontology(domain.ontology.slots, domain.ontology.goals[::-1])
    order = [domain.ontology.pairs[pair] for pair in ontology.pairs]
    assert order != sorted(order)
    context = Context(
        Domain(ontology, tuple(domain.commands[i] for i in order), domain.lexicon),
        tuple(dialogue.context.accuracy[i] for i in order),
        dialogue.context.examples,
    )
    original, reordered = tracker.track([dialogue, replace(dialogue, context=context)])
    assert_same(reordered, original, vocabulary)


def test_a_trained_tracker_beats_the_rules_and_survives_saving(vocabulary, tmp_path):
    trained = train_filters("General", vocabulary.train.dialogues, LstmSettings(epochs=24), 0)
    trained.save(tmp_path / "tracker")
    rules, learnt, loaded = (
        accuracy([outcomes(vocabulary.test.dialogues, each.track(vocabulary.test.dialogues))])
        for each in (WangLemon(), trained, LstmTracker.load(tmp_path / "tracker"))
    )
    assert learnt["mean"] > rules["mean"]
    assert loaded == learnt
    assert {int(member.score.weight.count_nonzero()) for member in trained.members} == {30}  # the paper's LSTM size


def test_a_saved_tracker_follows_words_that_it_never_saw(tracker, vocabulary, tmp_path):
    tracker.save(tmp_path)
    spelt = {"one": "ab", "two": "ba", "red": "abc", "blue": "cca", "yes": "ac", "no": "bc"}
    context = Context(replace(DOMAIN, lexicon=Lexicon.of({w: [p] for w, p in spelt.items()})), (0.5,) * 4)
    turn = Turn.of_word(DOMAIN, Act(HELLO), {"two": 0.9, "no": 0.1}, np.eye(4, dtype="f4")[[2, 1]])
    belief = load_tracker(tmp_path).start(context)(turn)
    assert belief == tracker.start(context)(turn)
    assert belief.slots["device"].get("tv", 0) < belief.slots["device"]["lamp"]  # "two" is the lamp's command


def test_phseq_weighs_each_words_phones_by_its_confidence():
    domain = replace(DOMAIN, lexicon=Lexicon.of({"one": ["ab"], "two": [["b", "sil", "b", "a"]]}))
    steps = PhSeq.sequence(Context(domain), Turn.of_word(DOMAIN, Act(HELLO), {"one": 0.75, "two": 0.25}))
    assert steps.tolist() == [[0, 0.75, 0.25], [0, 0, 1], [0, 0.25, 0]]


def test_features_combine_by_name_and_a_new_one_is_one_small_class(vocabulary, monkeypatch):
    monkeypatch.setattr(FEATURES, "_entries", dict(FEATURES._entries))

    class Doubt(Feature):
        name, width, shared = "Doubt", 1, True

        def extract(self, context, turns):
            return np.array([[1 - max(turn.heard.values())] for turn in turns], np.float32)

    assert filters_name("valphenc, general,PHSEQ") == "PhSeq-ValPhEnc"
    trained = train_filters("Doubt,ValAcc", vocabulary.train.dialogues[:20], LstmSettings(epochs=1), 0)
    assert trained.members[0].linear.in_features == General.width + 2


def test_sampled_values_stand_for_all_without_bias(vocabulary):
    dialogue, rng = vocabulary.train.dialogues[0], np.random.default_rng(0)
    ontology = dialogue.context.domain.ontology
    extracted = Extracted([General(Inventory((), ()))], [replace(dialogue, turns=dialogue.turns[:2])], labelled=True)
    batch = extracted.sampled(np.zeros(20_000, int), 3, rng)
    assert batch.sizes == [3, 4, 4]
    assert (batch.values[:, [0, 3, 7]] == ontology.places(dialogue.goal)).all()
    assert np.bincount(batch.values.ravel(), batch.log_weights[0].exp().flatten()) / 20_000 == pytest.approx(1, abs=0.1)


def test_a_gain_is_paired():
    cache = random_cache(skill=2, speakers=6)  # two speakers can show no gain
    dialogues = simulate_vocabulary(cache, SimulateSettings(dialogues=300, tuning_dialogues=12)).test.dialogues
    rules = [outcomes(dialogues, WangLemon().track(dialogues))]
    worse = [[each._replace(right=each.right & (np.arange(len(each.right)) != 2)[:, None]) for each in rules[0]]]
    figures = gain(worse, rules)
    assert figures["joint"] == pytest.approx(accuracy(worse)["joint"] - accuracy(rules)["joint"])
    assert figures["joint_interval"][0] < figures["joint"] < figures["joint_interval"][1] < 0
    assert gain(rules, rules)["joint_interval"] == [0, 0]
