"""Finding words in a stream. Bursts of noise stand for words, at known times."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recipes.live.listener import Mono
from recipes.live.word_finder import RATE, WordFinder


def stream(*parts, seed=0):
    """Each part is a level and its seconds."""
    rng = np.random.default_rng(seed)
    return np.concatenate([0.001 * level * rng.normal(size=int(seconds * RATE)) for level, seconds in parts]).astype(
        "f4"
    )


def spans(samples, size=RATE // 3):
    finder = WordFinder()
    words = [word for start in range(0, len(samples), size) for word in finder.push(samples[start : start + size])]
    return [(word.start, word.start + len(word.samples) / RATE) for word in (*words, *finder.finish())]


def assert_holds(found, words):
    assert len(found) == len(words)
    for (start, end), (first, last) in zip(found, words, strict=True):
        assert first - 1 < start <= first < last <= end < last + 1.3


SLOW = (1, 1), (100, 0.02), (1, 2), (30, 0.5), (1, 1), (30, 0.5), (1, 2), (30, 0.3), (1, 3)
SLOW_WORDS = [(3.02, 5.02), (7.02, 7.32)]


@settings(max_examples=15)
@given(st.sampled_from([1e-3, 1, 20]), st.integers(100, 40_000))
def test_a_slow_word_stays_whole_and_a_click_is_none_at_any_level_and_block_size(gain, size):
    assert_holds(spans(gain * stream(*SLOW), size), SLOW_WORDS)


def test_a_word_that_the_stream_ends_in_is_found():
    assert_holds(spans(stream((1, 2), (30, 0.5))), [(2, 2.5)])


def test_a_muted_microphone_does_not_make_the_room_sound_like_speech():
    assert_holds(
        spans(stream((0, 5), (3, 2), (60, 0.5), (3, 2), (0, 9), (3, 1), (60, 0.5), (3, 2))), [(7, 7.5), (19.5, 20)]
    )


def test_a_fan_that_starts_is_no_word_and_does_not_hide_one():
    assert_holds(spans(stream((1, 3), (20, 15), (200, 0.6), (20, 3))), [(18, 18.6)])


@pytest.mark.parametrize("decibels", [25, 20, 12])
def test_words_are_found_over_talk_that_never_stops(decibels):
    talk = stream(*[(100 * 10 ** (-decibels / 20), 0.2), (0.3, 0.1)] * 70, seed=1)
    words = stream((0, 10), (100, 0.4), (0, 0.8), (70, 0.3), (0, 3), (100, 0.5), (0, 6))
    found = spans(talk[: len(words)] + words[: len(talk)])
    assert_holds([span for span in found if span[1] > 10], [(10, 11.5), (14.5, 15)])


def test_the_loudest_channel_is_followed_at_any_rate():
    tone = np.sin(np.arange(3 * 44100) * 2 * np.pi * 440 / 44100).astype("f4")
    mono, blocks = Mono(), np.c_[0 * tone, tone, -tone].reshape(-1, 441, 3)
    samples = np.concatenate([mono(block, 44100) for block in blocks])
    np.testing.assert_allclose(samples[800:], np.sin(np.arange(800, len(samples)) * 2 * np.pi * 440 / RATE), atol=1e-3)
