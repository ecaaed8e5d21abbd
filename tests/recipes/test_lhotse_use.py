"""lhotse's own tools on a run's manifests and on our front end, and its cuts in our library."""

import lhotse
import numpy as np
import pytest
from lhotse.dataset import K2SpeechRecognitionDataset, SimpleCutSampler

from acoustics.audio import read_audio
from acoustics.corpora.corpus import read_corpus
from acoustics.frontend.filterbank import filterbank
from acoustics.frontend.lhotse_features import FrontEnd
from acoustics.frontend.tempo import time_scale
from acoustics.recognition import api
from acoustics.recognition.model import Model
from tests.toy import RATE


@pytest.fixture(scope="module")
def cuts(toy_run):
    return lhotse.load_manifest(toy_run / "manifests/cuts.jsonl.gz").to_eager()


def test_a_runs_cuts_hold_each_rate_with_the_features_of_their_audio(cuts):
    assert {cut.supervisions[0].rate for cut in cuts} == {0.9, 1}
    for cut in list(cuts)[::23]:
        lhotse.validate(cut, read_data=True)
        np.testing.assert_allclose(cut.load_features(), cut.compute_features(FrontEnd()), atol=0.02)


def test_lhotses_sampler_and_data_set_work_on_them(cuts):
    batch = K2SpeechRecognitionDataset()[next(iter(SimpleCutSampler(cuts, max_cuts=5)))]
    assert batch["inputs"].shape[::2] == (5, 40)
    assert len(batch["supervisions"]["text"]) == 5


def test_the_extractor_gives_our_filterbank(toy):
    path = next(toy.glob("*.wav"))
    ours = filterbank(*read_audio(path))
    theirs = lhotse.Recording.from_file(path).to_cut().compute_features(FrontEnd())
    np.testing.assert_allclose(theirs[: len(ours)], ours, atol=0.02)


def test_the_library_takes_cuts_with_lazy_transforms(toy, toy_model):
    cuts = read_corpus(toy / "table.csv", toy / "lexicon.txt").cuts.subset(first=8)
    model = Model.load(toy_model)
    plain, slower = (list(api.align(model, each)) for each in (cuts, cuts.perturb_speed(0.9).perturb_volume(0.5)))
    assert len(plain) == 8
    for before, after in zip(plain, slower, strict=True):
        assert after.word.label == before.word.label
        assert after.phones[-1].end == pytest.approx(before.phones[-1].end / 0.9, abs=0.01)


@pytest.mark.parametrize(("method", "pitch"), [("speed", 440), ("wsola", 400)])
def test_speed_moves_the_pitch_and_tempo_keeps_it(method, pitch):
    tone = np.sin(2 * np.pi * 400 * np.arange(RATE) / RATE).astype("f4")
    faster = time_scale(tone, RATE, 1.1, method)
    assert len(faster) == pytest.approx(RATE / 1.1, abs=2)
    assert np.abs(np.fft.rfft(faster, RATE)).argmax() == pytest.approx(pitch, abs=2)
