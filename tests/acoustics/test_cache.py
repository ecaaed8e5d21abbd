import h5py
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from acoustics.cache import Cache, Row, shortened, write_cache
from acoustics.lexicon import Lexicon
from acoustics.pooling import pool
from tests.toy import TARGETS, UNHEARD, WORDS, random_cache


@given(st.integers(1, 45), st.integers(1, 6))
def test_pooling_matches_plain_loops(frames, phones):
    states = np.random.default_rng(frames).dirichlet(np.ones(3 * phones), frames)
    expected = [
        [np.mean([sum(frame[3 * p : 3 * p + 3]) for frame in states[first : first + 10]]) for p in range(phones)]
        for first in range(0, frames, 10)
    ]
    np.testing.assert_allclose(pool(states), expected, atol=1e-6)


@given(st.integers(1, 70))
def test_shortening_averages_and_drops_no_step(steps):
    short = shortened(np.eye(steps, dtype="f4"), 20)
    assert len(short) == min(steps, 20)
    np.testing.assert_allclose(short.sum(axis=1), 1, atol=1e-6)
    assert ((short > 0).sum(axis=0) == 1).all()


def test_a_take_weighs_one_and_test_takes_weigh_nothing():
    right, wrong = np.array([1, 0]), np.array([0, 1])
    takes = [
        (1, "train", right),
        (1, "train", right),
        (1, "train", right),
        (1, "train", wrong),
        (2, "train", wrong),
        (3, "test", right),
    ]
    rows = [Row("", "s", "a", take, 1, split, scores, 0, np.ones((1, 2))) for take, split, scores in takes]
    correct, total = Cache.of(rows, Lexicon.of({"a": [["p"]], "b": [["p", "p"]]})).accuracy()
    assert (correct.tolist(), total.tolist()) == ([[0.75, 0]], [[2, 0]])


def test_pieces_join_into_the_whole_wherever_they_are_cut(tmp_path):
    whole = random_cache(words=3)
    labels = zip(
        whole.id, np.take(whole.speakers, whole.speaker), np.take(whole.lexicon.words, whole.word), strict=True
    )
    rows = [
        Row(*label, whole.take[n], whole.rate[n], whole.split[n], whole.scores[n], 0, whole.posteriors(n))
        for n, label in enumerate(labels)
    ]
    pieces = [Cache.of(rows[first : first + 7], whole.lexicon) for first in range(0, len(rows), 7)]
    write_cache(tmp_path / "joined.h5", pieces, len(rows), len(whole.values))
    np.testing.assert_equal(vars(Cache.read(tmp_path / "joined.h5")), vars(whole))
    with h5py.File(tmp_path / "joined.h5") as file:
        np.testing.assert_allclose([file["accuracy/correct"], file["accuracy/total"]], whole.accuracy())


def test_the_file_is_as_documented_to_h5py_alone(toy_run):
    words, rows = len(WORDS | UNHEARD), len(TARGETS) * len(WORDS) * 4 * 2
    with h5py.File(toy_run / "cache/posteriors.h5") as file:
        assert dict(file.attrs) == {"format": "phonetrack-cache", "version": 1}
        assert file["speakers"].asstr()[:].tolist() == sorted(TARGETS)
        assert file["phones"].asstr()[:].tolist() == ["sil", "a", "e", "i", "o", "s"]
        assert {name: len(column) for name, column in file["utterances"].items()} == dict.fromkeys(
            ("id", "speaker", "word", "take", "rate", "split"), rows
        )
        assert (file["scores"].shape, file["background"].shape) == ((rows, words), (rows,))
        assert (file["background"][:] >= file["scores"][:].max(axis=1) - 1e-3).all()
        assert file["accuracy/total"][:].sum() == len(TARGETS) * len(WORDS) * 2
        assert file["accuracy/correct"].shape == (len(TARGETS), words)
        values, offsets = file["posteriors/values"][:], file["posteriors/offsets"][:]
    assert (len(offsets), offsets[0], offsets[-1]) == (rows + 1, 0, len(values))
    np.testing.assert_allclose(values.sum(axis=1), 1, atol=1e-4)
