"""The search against brute force, which lists every path."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acoustics.hmm.graph import IMPOSSIBLE, WordGraph, phone_loop_score
from acoustics.lexicon import Lexicon

PHONES = ("sil", "a", "b")
part = st.lists(st.sampled_from("ab"), min_size=1, max_size=2)
pronunciation = part | st.builds(lambda first, second: [first[0], "sil", *second], part, part)
lexicons = st.dictionaries(st.sampled_from("xyz"), st.lists(pronunciation, min_size=1, max_size=2), min_size=1)
frame_scores = st.builds(
    lambda frames, seed: np.random.default_rng(seed).normal(size=(frames, 9)).astype("f4"),
    st.integers(1, 13),
    st.integers(0, 1000),
)


def paths_through(phones, frames):
    states = [3 * PHONES.index(phone) + position for phone in phones for position in range(3)]
    for cuts in itertools.combinations(range(1, frames), len(states) - 1):
        yield tuple(np.repeat(states, np.diff([0, *cuts, frames])))


def word_paths(variants, frames):
    for variant in variants:
        options = [[(), ("sil",)] if phone == "sil" else [(phone,)] for phone in ("sil", *variant, "sil")]
        for choice in itertools.product(*options):
            yield from paths_through(sum(choice, ()), frames)


def total(scores, path):
    return scores[np.arange(len(scores)), path].sum()


@given(lexicons, frame_scores)
def test_word_scores_and_alignments_are_those_of_the_best_path(entries, scores):
    lexicon = Lexicon.of(entries, PHONES)
    graph = WordGraph.of(lexicon)
    for number, (variants, found) in enumerate(zip(lexicon.entries.values(), graph.scores(scores), strict=True)):
        paths, aligned = set(word_paths(variants, len(scores))), tuple(graph.align(scores, number))
        if not paths:
            assert (found, aligned) == (IMPOSSIBLE, ())
            continue
        best = max(total(scores, path) for path in paths)
        assert found == pytest.approx(best, abs=1e-4)
        assert aligned in paths
        assert total(scores, aligned) == pytest.approx(best, abs=1e-4)


@given(frame_scores.filter(lambda scores: 3 <= len(scores) <= 11))
def test_the_phone_loop_is_the_best_of_all_phone_sequences(scores):
    sequences = (each for length in (1, 2, 3) for each in itertools.product(PHONES, repeat=length))
    best = max(total(scores, path) for phones in sequences for path in paths_through(phones, len(scores)))
    assert phone_loop_score(scores) == pytest.approx(best, abs=1e-4)
