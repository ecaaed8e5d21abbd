"""`import scores`, with a made-up recogniser of the toy corpus."""

import csv

import numpy as np
import pytest

from acoustics.cache import Cache
from phonetrack.numerics import softmax
from tests.toy import WORDS, write_table

HEADER = ("recording", "word", "score")


@pytest.fixture
def scored(toy):
    """For each row of the corpus, scores that are calibrated as they are."""
    rng = np.random.default_rng(0)
    with (toy / "table.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [(row, 2 * rng.normal(size=len(WORDS)) + 4 * (np.array(list(WORDS)) == row["word"])) for row in rows]


@pytest.fixture
def imported(cli, toy, tmp_path):
    def run(scored, *options, out="cache"):
        lines = [
            (row["path"], word.upper(), score) for row, own in scored for word, score in zip(WORDS, own, strict=False)
        ]
        table = write_table(tmp_path / "scores.csv", lines, HEADER)
        arguments = [table, toy / "table.csv", "--lexicon", toy / "lexicon.txt", "--out", tmp_path / out, *options]
        status, notes, err = cli("import", "scores", *arguments)
        return (Cache.read(tmp_path / out / "posteriors.h5"), notes) if status == 0 else (None, err)

    return run


def test_scores_on_any_scale_and_probabilities_give_the_same_calibrated_cache(imported, scored):
    forms = (lambda own: own, lambda own: 300 * own - 5000, softmax)
    caches = [imported([(row, form(own)) for row, own in scored], out=str(n))[0] for n, form in enumerate(forms)]
    for cache in caches:
        np.testing.assert_allclose(softmax(cache.scores), softmax(caches[0].scores), atol=2e-3)
    assert len(cache.id) == len(scored)
    training = [(own, list(WORDS).index(row["word"])) for row, own in scored if row["split"] == "train"]
    likeliest = max(
        np.arange(0.2, 3, 0.01), key=lambda k: sum(np.log(softmax(k * own)[said]) for own, said in training)
    )
    listed = np.delete(cache.scores[0], cache.lexicon.index["tea"])
    assert np.ptp(listed) / np.ptp(scored[0][1]) == pytest.approx(likeliest, rel=0.05)  # it has a weak prior


def test_test_takes_do_not_calibrate(imported, scored):
    first = imported(scored, "--trained-on", "none", out="a")[0]
    second = imported([(row, own * (9 if row["split"] == "test" else 1)) for row, own in scored], out="b")[0]
    np.testing.assert_array_equal(first.scores[first.split == "train"], second.scores[second.split == "train"])


def test_scores_that_look_trained_on_are_refused_until_those_takes_are_named(imported, scored, toy, tmp_path):
    said = [np.array(list(WORDS)) == row["word"] for row, _ in scored]
    leaky = [
        (row, own + right * (20 if row["split"] == "train" else -2))
        for (row, own), right in zip(scored, said, strict=True)
    ]
    assert "--trained-on" in imported(leaky)[1]
    rows = [(toy / row["path"], row["speaker"], row["word"]) for row, _ in scored if row["split"] == "train"]
    cache, notes = imported(
        leaky, "--trained-on", write_table(tmp_path / "trained.csv", rows, ("path", "speaker", "word"))
    )
    assert set(cache.id) == {row["path"].removesuffix(".wav") for row, _ in scored if row["split"] == "test"}
    assert "Left out 80 recordings" in notes


def test_posteriors_are_put_in_our_phones_order_and_pooled(imported, scored, tmp_path):
    frames = np.repeat(np.eye(2), [15, 5], axis=0)
    np.savez(tmp_path / "p.npz", phones=["s", "SIL"], **{row["path"]: frames for row, _ in scored})
    cache, _ = imported(scored, "--posteriors", tmp_path / "p.npz")
    np.testing.assert_allclose(cache.posteriors(3)[:, [cache.lexicon.phones.index("s"), 0]], [[1, 0], [0.5, 0.5]])
    np.savez(tmp_path / "p.npz", phones=["s", "zh"])
    assert "It has zh" in imported(scored, "--posteriors", tmp_path / "p.npz", out="other")[1]


def test_costs_and_cells_that_are_no_numbers_are_refused(imported, scored):
    assert "negate" in imported([(row, -own) for row, own in scored])[1]
    assert "line 2: the column 'score' needs a number" in imported([(row, ["high"]) for row, _ in scored])[1]
    assert "No row" in imported([({"path": "other.wav"}, own) for _, own in scored])[1]
