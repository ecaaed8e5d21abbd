import numpy as np
from scipy.stats import norm

from acoustics.frontend.filterbank import filterbank
from acoustics.frontend.store import Label, Utterance
from acoustics.hmm.alignments import phone_bounds
from acoustics.lexicon import Lexicon
from acoustics.settings import AlignSettings
from acoustics.training.flat_start import Aligner
from acoustics.training.gmm import Mixtures, moments
from tests.toy import RATE, WORDS, say


def test_a_flat_start_finds_the_true_phone_boundaries():
    rng = np.random.default_rng(0)
    lexicon = Lexicon.of({word: [phones.split()] for word, phones in WORDS.items()})
    utterances, truth = [], {}
    for number, word in enumerate(list(WORDS) * 8):
        samples, truth[str(number)] = say(WORDS[word], rng)
        features = filterbank(samples, RATE)
        label = Label(str(number), str(number), "s", word, number, "train", 1, "")
        utterances.append(Utterance(label, features, 0, len(features)))
    alignments = Aligner(utterances, lexicon, 40, AlignSettings()).align(utterances)
    # Frame t is centred on sample 160 t + 200.
    errors = np.concatenate([phone_bounds(alignments[k])[1:-1] - (truth[k] - 120) / 160 for k in truth])
    assert np.abs(errors).mean() < 3


def test_likelihoods_are_those_of_the_best_gaussian():
    rng = np.random.default_rng(0)
    weights, means, variances = (rng.dirichlet([1, 1], 3), rng.normal(size=(3, 2, 4)), rng.uniform(0.5, 2, (3, 2, 4)))
    frames = rng.normal(size=(5, 4)).astype("f4")
    densities = norm.logpdf(frames[:, None, None], means, np.sqrt(variances)).sum(axis=3) + np.log(weights)
    found = Mixtures(weights, means, variances).log_likelihoods(moments(frames), np.arange(3))
    np.testing.assert_allclose(found, densities.max(axis=2), atol=1e-4)


def test_a_phone_said_twice_is_two_phones():
    assert phone_bounds(np.array([0, 1, 2, 0, 3, 4, 5, 3, 4, 4, 5, 0])).tolist() == [0, 4, 7, 11, 12]
