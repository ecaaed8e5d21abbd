import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from acoustics.word_choice import accuracy_among, best_words


@given(st.integers(0, 1000))
def test_one_of_each_confusable_pair_is_chosen(seed):
    rng = np.random.default_rng(seed)
    pair, said = rng.permutation(8) // 2, np.repeat(np.arange(8), 3)
    scores, weights = 9 * (pair[said, None] == pair) + rng.normal(size=(24, 8)), np.ones(24)
    chosen = best_words(scores, said, weights, 4, keep=[5])
    assert 5 in chosen
    assert sorted(pair[chosen]) == [0, 1, 2, 3]
    assert accuracy_among(scores, said, weights, chosen).tolist() == [12, 12]
