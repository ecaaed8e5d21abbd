"""The search against brute force, which lists every path."""

import itertools
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acoustics.hmm.graph import IMPOSSIBLE, NEVER, Costs, WordGraph, phone_loop_score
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


def moves(phones, costs):
    """Each move's places, its cost, and whether it pauses. The start is -1, and the end is `None`."""
    last = len(phones) - 1

    def passing(place):
        return 0 if phones[place] == "sil" else costs.drop if last > 3 else NEVER

    yield from [(-1, 0, 0, False), (-1, 1, 0, False), (-1, 2, passing(1), False)]
    yield from [(last, None, 0, False), (last - 1, None, 0, False), (last - 2, None, passing(last - 1), False)]
    for place in range(last):
        for paused in (False, True) if phones[place] != "sil" and place < last - 1 else (False,):
            cost = costs.pause * paused
            yield place, place + 1, cost, paused
            if place + 2 <= last:
                yield place, place + 2, cost + passing(place + 1), paused
            for again in range(max(place - 2, 1), place + 1) if paused else ():
                if phones[again] != "sil":
                    yield place, again, cost + costs.repeat, paused


def best_by_recursion(variant, scores, costs):
    phones = ("sil", *variant, "sil")
    allowed = list(moves(phones, costs))

    def heard(place, position, t):
        price = costs.swap if phones[place] != "sil" else costs.stray if place in (0, len(phones) - 1) else NEVER
        return max(scores[t, 3 * PHONES.index(phones[place]) + position], scores[t].max() - price)

    @cache
    def within(place, position, t):
        """The best score from frame t on, which is spent in this state."""
        if t == len(scores):
            return -np.inf
        onward = within(place, position + 1, t + 1) if position < 2 else after(place, t + 1)
        return heard(place, position, t) + max(within(place, position, t + 1), onward)

    @cache
    def after(place, t):
        options = [-np.inf]
        for _, target, cost, paused in (move for move in allowed if move[0] == place and move[2] < NEVER):
            for end in range(t + 1, len(scores) + 1) if paused else [t]:
                rest = within(target, 0, end) if target is not None else 0 if end == len(scores) else -np.inf
                options.append(scores[t:end, 0].sum() - cost + rest)
        return max(options)

    return after(-1, 0)


@given(
    st.lists(st.lists(st.sampled_from("ab"), min_size=1, max_size=4) | pronunciation, min_size=1, max_size=2),
    st.builds(Costs, *[st.sampled_from([0.0, 0.5, 2.0, NEVER])] * 5),
    st.integers(1, 24),
    st.integers(0, 1000),
)
def test_disfluent_paths_score_as_their_definition_says(words, costs, frames, seed):
    scores = 2 * np.random.default_rng(seed).normal(size=(frames, 9)).astype("f4")
    graph = WordGraph.of(Lexicon.of({str(number): [word] for number, word in enumerate(words)}, PHONES), costs=costs)
    for number, (word, found) in enumerate(zip(words, graph.scores(scores), strict=True)):
        expected, path = best_by_recursion(word, scores, costs), graph.align(scores, number)
        assert found == (pytest.approx(expected, abs=1e-3) if expected > -np.inf else IMPOSSIBLE)
        if expected > -np.inf:  # the path's frames give that score, and what the costs took from it
            paid = total(scores, path) - found
            assert paid > -1e-3 if any(0 < cost < NEVER for cost in costs) else paid == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("said", "cost"),
    [("a sil b a", 1), ("a sil a b a", 1 + 8), ("a b sil a b a", 1 + 8), ("a a", 20), ("b sil a b a", 3 * 4)],
    ids=["pause", "repeated sound", "false start", "dropped sound", "stray sound"],
)
def test_each_disfluency_has_its_cost(said, cost):
    path = [3 * PHONES.index(phone) + position * (phone != "sil") for phone in said.split() for position in range(3)]
    scores = np.full((len(path), 9), -100, "f4")
    scores[np.arange(len(path)), path] = 0
    scores[:, 1:3] = scores[:, :1]  # silence's states are tied, as a network's are
    graph = WordGraph.of(Lexicon.of({"x": ["aba"]}, PHONES), costs=Costs(pause=1, repeat=8, drop=20, stray=4))
    assert graph.scores(scores)[0] == -cost
    assert (graph.align(scores, 0) // 3).tolist() == [state // 3 for state in path]


@given(frame_scores.filter(lambda scores: 3 <= len(scores) <= 11))
def test_the_phone_loop_is_the_best_of_all_phone_sequences(scores):
    sequences = (each for length in (1, 2, 3) for each in itertools.product(PHONES, repeat=length))
    best = max(total(scores, path) for phones in sequences for path in paths_through(phones, len(scores)))
    assert phone_loop_score(scores) == pytest.approx(best, abs=1e-4)
