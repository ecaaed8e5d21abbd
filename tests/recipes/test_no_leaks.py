"""One test for each rule in docs/no-leaks.md. Most change what must not matter, and look for any effect."""

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pytest
import soundfile

from acoustics.audio import read_audio
from acoustics.cache import Cache
from acoustics.decoding.folds import assign_folds, one_of_each_take, outside_folds, split_validation, take_weights
from acoustics.evaluation.figures import accuracy_interval
from acoustics.frontend.store import Label, Utterance
from acoustics.recognition.model import Model
from acoustics.training import adaptation
from acoustics.word_choice import best_cached_words
from phonetrack.parts import Parts
from recipes.pipeline import run_recipe
from recipes.recipe import load_recipe
from recipes.report import RESULTS
from recipes.stages.run import Run
from tests.toy import RATE, TARGETS, random_cache, say
from tracking.dialogue_files import read_sets
from tracking.evaluation.scoring import accuracy, outcomes
from tracking.settings import SimulateSettings
from tracking.simulation.speaker import RecordedSpeaker
from tracking.simulation.study import simulate_vocabulary
from tracking.trackers.rules import WangLemon

SETTINGS = SimulateSettings(dialogues=120, extra_dialogues=30, tuning_dialogues=12)


def rerun_with_other_audio(toy, tmp_path, names, last):
    shutil.copytree(toy, tmp_path / "corpus")
    rng = np.random.default_rng(1)
    for name in names:
        soundfile.write(tmp_path / f"corpus/{name}.wav", say("s e s a", rng)[0], RATE)
    run_recipe(load_recipe(tmp_path / "corpus/recipe.toml"), tmp_path / "run", last=last)
    return tmp_path / "run"


def known(context):
    """All that a tracker is told of a speaker. Contexts themselves compare equal whatever their examples."""
    examples = {w: [(it.row, it.heard, it.posteriors.tolist()) for it in own] for w, own in context.examples.items()}
    return context.domain, context.accuracy, examples


def assert_same_weights(first, second):
    for one, other in zip(first.network.weights.values(), second.network.weights.values(), strict=True):
        np.testing.assert_array_equal(one, other)


def test_a_fold_is_unseen_by_its_base_network_its_alignments_and_adaptation(toy, toy_run, tmp_path):
    training = [each for each in Run.open(toy_run).utterances if each.label.split == "train"]
    folds = assign_folds(training)
    held = {u.label.recording for u in training if u.label.speaker in TARGETS and folds[u.take] == 0}
    other = rerun_with_other_audio(toy, tmp_path, held, "adapt")
    assert (other / "align/fold-0.h5").read_bytes() == (toy_run / "align/fold-0.h5").read_bytes()
    assert (other / "align/fold-1.h5").read_bytes() != (toy_run / "align/fold-1.h5").read_bytes()
    bases = [Model.load(run / "train/model") for run in (toy_run, other)]
    assert_same_weights(*(base.general.folds[0] for base in bases))
    digests = {each.label.digest for each in training if each.label.recording in held}
    for speaker in TARGETS:
        assert not Model.load(toy_run / "adapt/model").ensemble(speaker).folds[0].seen & digests


def test_cached_training_takes_are_scored_by_the_network_that_never_saw_them(toy, toy_run):
    cache, model = Cache.read(toy_run / "cache/posteriors.h5"), Model.load(toy_run / "adapt/model")
    digests = {each.label.id: each.label.digest for each in Run.open(toy_run).utterances}
    for row in np.flatnonzero((cache.split == "train") & (cache.rate == 1)):
        own = model.ensemble(cache.speakers[cache.speaker[row]])
        (member,) = [each for each in own.folds if digests[cache.id[row]] not in each.seen]
        plain = {"calibration": own.calibration._replace(sharpening=1), "pronunciations": {}}
        alone = replace(model, general=replace(own, final=(member,), **plain))
        np.testing.assert_allclose(
            alone.hear(*read_audio(toy / f"{cache.id[row]}.wav")).scores, cache.scores[row], atol=2e-3
        )


def test_test_takes_reach_no_model_calibration_estimate_policy_or_training_dialogue(toy, toy_run, tmp_path):
    cache = Cache.read(toy_run / "cache/posteriors.h5")
    other = rerun_with_other_audio(toy, tmp_path, cache.id[(cache.split == "test") & (cache.rate == 1)], "track")
    changed = Cache.read(other / "cache/posteriors.h5")
    assert not np.allclose(changed.scores[cache.split == "test"], cache.scores[cache.split == "test"])
    for name in (
        "adapt/model/model.json",
        "adapt/model/weights.safetensors",
        "track/unseen/ValAcc-1/weights.safetensors",
        "track/few_seen/ValId-1/weights.safetensors",
    ):
        assert (other / name).read_bytes() == (toy_run / name).read_bytes()
    np.testing.assert_array_equal(changed.accuracy(), cache.accuracy())
    first, second = (read_sets(run / "simulate") for run in (toy_run, other))
    assert first[:2] == second[:2]
    for one, other in zip(first, second, strict=True):
        assert [known(each.context) for each in one.dialogues] == [known(each.context) for each in other.dialogues]


def test_words_are_chosen_from_training_takes_alone():
    cache = random_cache(skill=1.5)
    spoilt = replace(cache, scores=np.where((cache.split == "test")[:, None], -cache.scores, cache.scores))
    first, second = (best_cached_words(each, ["s0"], 10, ["yes"], cache.lexicon.words) for each in (cache, spoilt))
    assert first == second


def test_a_takes_microphones_and_copies_share_a_fold_and_count_once():
    labels = [
        Label(f"{word}{take}{microphone}{rate}", f"{word}{take}{microphone}", "ann", word, take, "train", rate, "")
        for word in "abcdefghijklmnopqrstuvwxyz"
        for take in (1, 2, 3, 4)
        for microphone in "xy"
        for rate in (0.9, 1)
    ]
    utterances = [Utterance(label, None, 0, 0) for label in labels]
    sides = [*outside_folds(utterances, ["ann"])], [*split_validation(utterances, np.random.default_rng(0))]
    for one, other in sides:
        assert one and other
        assert {each.take for each in one}.isdisjoint(each.take for each in other)
    assert take_weights(utterances).sum() == pytest.approx(26 * 4)
    assert len(one_of_each_take(utterances)) == 26 * 4
    assert (random_cache().accuracy()[1] == 2).all()  # its two training takes have two rates each


def test_an_adapted_fold_is_unchanged_by_the_takes_that_it_scores(toy, toy_run):
    run, base = Run.open(toy_run), Model.load(toy_run / "train/model")
    takes = [each for each in run.training if each.label.speaker == TARGETS[0]]
    folds = assign_folds(takes)
    spoilt = [
        replace(it, source=it.features()[::-1], start=0, stop=it.frames) if folds[it.take] == 0 else it for it in takes
    ]
    heard = []
    for own in (takes, spoilt):
        with TemporaryDirectory() as folder, patch.object(adaptation, "_better", lambda _, __, new, ___: (new, None)):
            ensemble = adaptation.adapt_speakers(base, own, Parts(Path(folder)))[0].ensemble(TARGETS[0])
        heard.append([ensemble.decode(takes[:1], [fold], base.search)[0].scores.tolist() for fold in (0, 1)])
    assert heard[0][0] == heard[1][0]
    assert heard[0][1] != heard[1][1]


def test_a_cached_score_is_what_the_file_gets_alone(toy, toy_run):
    cache, model = Cache.read(toy_run / "cache/posteriors.h5"), Model.load(toy_run / "adapt/model")
    for row in np.flatnonzero((cache.split == "test") & (cache.rate == 1)):
        alone = model.hear(*read_audio(toy / f"{cache.id[row]}.wav"), cache.speakers[cache.speaker[row]])
        np.testing.assert_allclose(alone.scores, cache.scores[row], atol=2e-3)
        np.testing.assert_allclose(alone.posteriors, cache.posteriors(row), atol=1e-4)


def test_no_take_is_in_both_training_and_test_dialogues():
    cache = random_cache()
    vocabulary = simulate_vocabulary(cache, SETTINGS)

    def used(dialogues):
        return {(cache.split[source.row], source.word) for each in dialogues for source in each.sources}

    assert {split for split, _ in used(vocabulary.train.dialogues + vocabulary.extra.dialogues)} == {"train"}
    assert {split for split, _ in used(vocabulary.test.dialogues)} == {"test"}
    for part in vocabulary[1:]:
        examples = [it for each in part.dialogues for own in each.context.examples.values() for it in own]
        assert {cache.split[it.row] for it in examples} == {"train"}
    assert {word for _, word in used(vocabulary.train.dialogues)} & {
        word for _, word in used(vocabulary.test.dialogues)
    } == {"yes", "no"}


@pytest.mark.parametrize("oracle", [False, True])
def test_a_training_dialogues_estimates_leave_out_its_takes_unless_they_are_an_oracle(oracle):
    cache = random_cache()
    vocabulary = simulate_vocabulary(cache, SETTINGS.updated({"oracle_accuracy": oracle}))
    unmoved = []
    for number, dialogue in enumerate(vocabulary.train.dialogues[:20]):
        sampled = [
            (cache.lexicon.words[word], take) in dialogue.takes
            for word, take in zip(cache.word, cache.take, strict=True)
        ]
        spoilt = replace(cache, scores=np.where(np.array(sampled)[:, None], -cache.scores, cache.scores))
        rng = np.random.default_rng([0, 1, 2, number])
        rng.integers(len(vocabulary.train.domain.ontology.goals))  # the goal is drawn first
        context = (
            RecordedSpeaker(spoilt, vocabulary.train.domain, dialogue.speaker, "train", oracle=oracle)
            .begin(rng)
            .context
        )
        unmoved.append(known(context) == known(dialogue.context))
    assert all(unmoved) != oracle


def test_no_take_is_replayed_while_another_remains(toy_run):
    vocabulary = simulate_vocabulary(random_cache(takes=(4, 3), skill=1.5), SETTINGS)
    assert sum(each.replayed for each in vocabulary.test.dialogues) > 0
    for dialogues, pool in ((vocabulary.test.dialogues, 3), (vocabulary.train.dialogues, 2)):
        for dialogue in dialogues:
            for word, uses in Counter(source.word for source in dialogue.sources).items():
                takes = [source.take for source in dialogue.sources if source.word == word]
                assert len(set(takes[:pool])) == min(uses, pool)
    assert 0 <= RESULTS.read_json(toy_run / "report/results.json")["dialogues"]["vocabularies"][0]["replayed"] < 1
    assert "of turns replay a take" in (toy_run / "report/index.html").read_text()


def test_intervals_do_not_narrow_with_copies_or_more_turns():
    right, takes = np.random.default_rng(0).random(60) < 0.7, np.arange(60)
    once = accuracy_interval(right, takes, takes % 3)
    assert accuracy_interval(np.tile(right, 7), np.tile(takes, 7), np.tile(takes % 3, 7)) == pytest.approx(once)
    dialogues = simulate_vocabulary(random_cache(), SETTINGS).test.dialogues
    tracked = outcomes(dialogues, WangLemon().track(dialogues))
    low, high = accuracy([tracked])["joint_interval"]
    assert high - low > 0.05
    assert accuracy([tracked * 10])["joint_interval"] == pytest.approx([low, high])
