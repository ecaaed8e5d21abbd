from dataclasses import replace

import numpy as np
import pytest

from acoustics.lexicon import lexicon_for
from phonetrack.errors import InputError
from tests.toy import random_cache
from tracking.beliefs import Belief
from tracking.dialogue import CONFIRM, REQUEST, Act, Context
from tracking.dialogue_files import read_sets, write_set
from tracking.ontology import Domain, Ontology, TooFewWords, draw_domains
from tracking.ontology_files import bundled_ontologies, read_ontology
from tracking.policies.interface import EXECUTE
from tracking.policies.thresholds import ThresholdPolicy
from tracking.settings import SimulateSettings
from tracking.simulation.speaker import shared_words
from tracking.simulation.study import simulate_vocabulary
from tracking.simulation.user import Expertise, reply

HOME = Ontology(("device", "action"), (("tv", "on"), ("lamp", "off")))
SMALL = SimulateSettings(dialogues=36, extra_dialogues=6, tuning_dialogues=6)


def test_the_bundled_ontologies_have_the_stated_sizes():
    home, small = bundled_ontologies()
    assert ([len(values) for values in home.values.values()], len(home.goals)) == ([4, 17, 15], 63)
    assert [len(values) for values in small.values.values()] == [3, 8, 8]


@pytest.mark.parametrize(("words", "commands"), [(74, 36), (73, 19), (40, 19)])
def test_the_largest_ontology_that_fits_is_taken(words, commands):
    vocabulary = simulate_vocabulary(random_cache(words=words, speakers=1), SMALL)
    assert len(vocabulary.train.domain.commands) == commands
    assert set(vocabulary.train.domain.words) & set(vocabulary.test.domain.words) == {"yes", "no"}


def test_too_few_words_are_refused_with_the_number_needed():
    with pytest.raises(TooFewWords, match="need 38 words"):
        simulate_vocabulary(random_cache(words=39, speakers=1), SMALL)


@pytest.mark.parametrize("seed", range(10))
def test_domains_hold_no_homophones(seed):
    words = ["yes", "no", "know", "to", "two", "for", "four", "right", "write", "up", "down", "on", "off", "go"]
    a, b = draw_domains([HOME], words, lexicon_for(words), np.random.default_rng(seed))
    drawn = {*a.words, *b.words}
    assert not any(pair <= drawn for pair in ({"no", "know"}, {"to", "two"}, {"for", "four"}, {"right", "write"}))


@pytest.mark.parametrize(
    ("belief", "prompt"),
    [
        ([0.2, 0.1, 0.9, 0], Act(REQUEST, "device")),
        ([0.1, 0.5, 0, 0], Act(CONFIRM, "device", "lamp")),
        ([0.9, 0, 0, 0], Act(REQUEST, "action")),
        ([0.9, 0, 0, 0.8], EXECUTE),
    ],
)
def test_the_policy_follows_its_thresholds(belief, prompt):
    decide = ThresholdPolicy(0.3, 0.7).start(Context(Domain(HOME)), np.random.default_rng(0))
    assert decide(Belief.of_values(HOME, np.array(belief))) == prompt


def test_users_slip_as_often_as_their_expertise_says():
    domain, rng = Domain(HOME, ("a", "b", "c", "d"), lexicon_for([])), np.random.default_rng(0)

    def share(prompt, word, expertise):
        return np.mean([reply(prompt, ("lamp", "off"), domain, expertise, rng) == word for _ in range(2000)])

    assert share(Act(CONFIRM, "device", "lamp"), "yes", Expertise(0, 0)) == 1
    assert share(Act(CONFIRM, "device", "tv"), "no", Expertise(0, 0)) == 1
    assert share(Act(REQUEST, "action"), "d", Expertise(0.1, 0.2)) == pytest.approx(0.7, abs=0.03)
    assert share(Act(REQUEST, "action"), "b", Expertise(0, 0.2)) == pytest.approx(0.2, abs=0.03)


def test_dialogues_survive_their_file(tmp_path):
    cache = random_cache()
    vocabulary = simulate_vocabulary(cache, SMALL)
    cache.write(tmp_path / "cache.h5")
    for each in vocabulary[1:]:
        write_set(tmp_path, each, cache, "cache.h5")
    assert read_sets(tmp_path) == list(vocabulary[1:])
    ours, stored = (sets[0].dialogues[0].context.examples for sets in (vocabulary[1:], read_sets(tmp_path)))
    assert [own[0][:2] for own in ours.values()] == [own[0][:2] for own in stored.values()]
    random_cache(seed=1).write(tmp_path / "cache.h5")
    with pytest.raises(InputError, match="another cache"):
        read_sets(tmp_path)


def test_uaspeechs_one_uncommon_word_in_both_splits_is_no_command():
    cache = random_cache(words=100, speakers=1)
    once = replace(cache, take=np.where((cache.word == 7) & (cache.split == "train"), 0, cache.take))
    assert set(shared_words(cache, ["s0"])) - set(shared_words(once, ["s0"])) == {cache.lexicon.words[7]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('slots = ["a"]\ngoal = ["x"]', "Did you mean 'goals'"),
        ('slots = ["a", "b"]\ngoals = ["x", "y"]', "one value for each"),
        ('goals = ["x", "y"]', "slot names"),
        ('slots = ["a"]\ngoals = ["tv", "fan"]\n[commands]\nvt = "x"', "Did you mean 'tv'"),
        ('slots = ["a"]\ngoals = ["tv", "fan"]\n[commands]\ntv = "fan"', "the same commands"),
        ("slots = [a]", "not valid TOML"),
    ],
)
def test_bad_ontologies_are_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "o.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_ontology(tmp_path / "o.toml")
