import numpy as np
import pytest
import torch
from torchaudio.compliance import kaldi

from acoustics.audio import read_audio
from acoustics.corpora.corpus import read_corpus
from acoustics.frontend.extract import extract_features
from acoustics.frontend.filterbank import filterbank, mfcc
from acoustics.frontend.settings import FeatureSettings, PerturbSettings
from acoustics.frontend.store import read_features
from acoustics.frontend.tempo import scale_cut
from phonetrack.parts import Parts


def assert_matches_torchaudio(samples, rate, bins):
    scaled = torch.from_numpy(samples)[None] * 32768
    ours = filterbank(samples, rate, bins=bins)
    np.testing.assert_allclose(ours, kaldi.fbank(scaled, sample_frequency=rate, num_mel_bins=bins), atol=5e-3)
    np.testing.assert_allclose(mfcc(ours), kaldi.mfcc(scaled, sample_frequency=rate, num_mel_bins=bins), atol=2e-2)


@pytest.mark.parametrize("rate", [8000, 16000, 22050])
@pytest.mark.parametrize("bins", [23, 40])
@pytest.mark.parametrize("length", [559, 560, 4001, 50000])
def test_noise_matches_torchaudio(rate, bins, length):
    assert_matches_torchaudio(np.random.default_rng(length).normal(0.05, 0.1, length).astype("f4"), rate, bins)


def test_digital_silence_matches_torchaudio():
    assert_matches_torchaudio(np.zeros(1000, "f4"), 16000, 40)


def test_real_speech_matches_torchaudio(speech):
    for path in sorted(speech.rglob("*.flac"))[::400]:
        assert_matches_torchaudio(*read_audio(path), 40)


def test_audio_shorter_than_a_window_has_no_frames():
    assert filterbank(np.ones(399, "f4"), 16000).shape == (0, 40)


def test_stored_features_are_those_of_lhotses_lazy_cuts(toy, tmp_path):
    cuts = read_corpus(toy / "table.csv", toy / "lexicon.txt").cuts
    files = extract_features(cuts, Parts(tmp_path), FeatureSettings().resolved(cuts), PerturbSettings())
    stored = {each.label.id: each for each in read_features(files)}
    assert len(stored) == 5 * len(cuts)
    for cut in list(cuts)[::17]:
        for rate in (0.8, 0.9, 1, 1.1, 1.2):
            scaled = scale_cut(cut, rate)
            expected = filterbank(scaled.load_audio()[0], 16000)
            np.testing.assert_allclose(stored[scaled.id].features(), expected, atol=0.01)
