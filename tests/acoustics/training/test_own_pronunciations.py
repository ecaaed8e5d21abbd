import numpy as np
import pytest

from acoustics.lexicon import Lexicon
from acoustics.training.own_pronunciations import own_pronunciation

LEXICON = Lexicon.of({"stop": ["stop"], "top": ["top"], "tea": ["ti"]})


def take(said):
    """Frame scores of a clear take, in which a space is a pause."""
    phones = [0 if letter == " " else LEXICON.phones.index(letter) for letter in f" {said} "]
    path = np.repeat([3 * phone + position for phone in phones for position in range(3)], 3)
    scores = np.full((len(path), LEXICON.states), -8, "f4")
    scores[np.arange(len(path)), path] = 0
    scores[:, :3] = scores[:, :3].max(axis=1, keepdims=True)
    return scores


@pytest.mark.parametrize(
    ("takes", "learnt"),
    [
        (["stip", "st ip"], "stip"),
        (["sto", "sto"], "sto"),
        (["stip", "stip", "stop"], "stip"),
        (["stop", "stop"], ""),
        (["stip", "stop"], ""),  # once may be chance
        (["top", "top"], ""),  # that is another word
        (["i", "i"], ""),  # too little of the word is left
    ],
)
def test_what_most_takes_have_in_common_is_learnt(takes, learnt):
    assert "".join(own_pronunciation(LEXICON, "stop", list(map(take, takes)))) == learnt
