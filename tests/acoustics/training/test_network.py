import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax

from acoustics.frontend.settings import FeatureSettings
from acoustics.hmm.graph import WordGraph
from acoustics.lexicon import Lexicon, lexicon_for
from acoustics.pooling import pool
from acoustics.settings import NetworkSettings, TrainSettings
from acoustics.training.augment import augmented
from acoustics.training.conversion import stored
from acoustics.training.examples import Example, Splicer
from acoustics.training.tdnn import Tdnn
from acoustics.training.word_loss import word_loss


@pytest.mark.parametrize(
    ("lexicon", "phones"),
    [(Lexicon.of({f"w{n}": [[f"p{n}"]] for n in range(44)}), 45), (lexicon_for(["yes"]), 40)],
    ids=["44 phones and silence", "CMUdict"],
)
def test_the_phone_set_decides_states_and_columns(lexicon, phones):
    network = stored(Tdnn(NetworkSettings(), FeatureSettings(), lexicon.states))
    output = network.outputs(network.inputs.of(np.ones((95, 40), "f4")))
    assert output.log_posteriors.shape == (95, 3 * phones)
    assert pool(np.exp(output.log_posteriors)).shape == (10, phones)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 60), min_size=2, max_size=4), st.integers(1, 4), st.lists(st.integers(0, 3), max_size=3))
def test_the_stored_network_gives_an_utterance_what_torch_gives_it_in_a_batch(lengths, stride, reaches):
    network = Tdnn(NetworkSettings(width=16, stride=stride, reaches=reaches), FeatureSettings(), 9)
    regions = [np.random.default_rng(n).normal(size=(n, 40)).astype("f4") for n in lengths]
    packed, alone = network.pack(regions), stored(network)
    batched = network.search_scores(network.log_posteriors(packed)).numpy(force=True)
    for region, (first, last) in zip(regions, packed.spans, strict=True):
        np.testing.assert_allclose(alone.outputs(alone.inputs.of(region)).scores, batched[first:last], atol=1e-4)


def test_the_word_loss_and_its_gradient_match_the_definition():
    graph = WordGraph.of(Lexicon.of({"x": [["a"]], "y": [["b"]], "z": [["a", "b"]]}))
    frames = np.random.default_rng(0).normal(size=(12, 9)).astype("f4")

    def defined(frames):
        return -log_softmax(0.3 * graph.scores(frames).astype(float) - [0, 2, 0])[1]

    losses, gradient = word_loss(graph, frames, np.array([[0, 12], [0, 12]]), np.array([1, -1]), 0.3, 2)
    assert losses == pytest.approx([defined(frames), 0])
    steps = 1e-3 * np.eye(frames.size, dtype="f4").reshape(-1, *frames.shape)
    numeric = [(defined(frames + step) - defined(frames - step)) / 2e-3 for step in steps]
    np.testing.assert_allclose(gradient.ravel(), numeric, atol=2e-3)


@given(st.integers(1, 80), st.integers(0, 1000), st.floats(0.1, 2))
def test_augmenting_keeps_frames_and_states_together(length, seed, strength):
    rng = np.random.default_rng(seed)
    path = np.arange(3, 3 + length)
    features = np.c_[rng.uniform(-13, 0, (length, 40)), path].astype("f4")
    example, settings = Example(features, path, "w", "s"), TrainSettings(augmentation=strength, disfluency=seed % 2)
    changed = augmented(example, [example._replace(features=features[::-1])], 40, settings, rng)
    spoken = changed.path > 0
    assert np.isfinite(changed.features).all()
    assert (changed.features[spoken, 40] == changed.path[spoken]).all()
    assert settings.disfluency or (np.diff(changed.path[spoken]) >= 0).all()


def test_a_spliced_word_has_the_asked_phones_in_the_speakers_voice():
    def example(phones, speaker, value):
        path = np.array([3 * phone + k for phone in (0, *phones, 0) for k in range(3)])
        return Example(np.full((len(path), 1), value), path, "w", speaker)

    splicer = Splicer([example([1, 2], "ann", 1), example([1, 2, 3], "bob", 2)])
    spoken = splicer.speak([2, 3, 1], "new", "ann", np.random.default_rng(0))
    assert (spoken.path[::3] // 3).tolist() == [0, 2, 3, 1, 0]
    assert spoken.features[::3, 0].tolist() == [1, 1, 2, 1, 1]
    assert splicer.speak([4], "new", "ann", np.random.default_rng(0)) is None
