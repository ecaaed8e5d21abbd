"""Rooms and talk are made from mel energies. The same things done to the samples are the answer."""

import numpy as np
import pytest

from acoustics.frontend.filterbank import filterbank
from acoustics.training import surroundings
from tests.toy import RATE, say


def test_a_tail_is_that_of_convolving_with_a_room():
    rng, time = np.random.default_rng(0), np.arange(RATE) / RATE
    burst = rng.normal(size=RATE).astype("f4") * (time < 0.2)
    response = rng.normal(size=RATE) * 10 ** (-3 * time / 0.6)
    heard = np.convolve(burst, response / np.linalg.norm(response))[:RATE].astype("f4")
    tail = surroundings._tail(np.exp(filterbank(burst, RATE)), np.full(40, 10 ** (-6 * 0.01 / 0.6), "f4"))
    np.testing.assert_allclose(
        np.log(tail[5:].sum(axis=1)), np.log(np.exp(filterbank(heard, RATE))[5:].sum(axis=1)), atol=0.6
    )


@pytest.mark.parametrize("decibels", [5, 20])
def test_another_voice_is_as_far_below_as_its_samples_would_be(decibels):
    rng = np.random.default_rng(0)
    word, other = (say(phones, rng)[0].astype("f4") for phones in ("a o a", "i e i"))
    quiet = other * np.quantile(word**2, 0.9) ** 0.5 / np.quantile(other**2, 0.9) ** 0.5 * 10 ** (-decibels / 20)
    energies = [np.exp(filterbank(each.astype("f4"), RATE)) for each in (word, other, quiet)]
    found = surroundings.below(energies[1], energies[0], decibels)
    assert 10 * np.log10(found.sum() / energies[2].sum()) == pytest.approx(0, abs=2)
