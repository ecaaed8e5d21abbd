import numpy as np
import pytest
import torch
from scipy.spatial.distance import cosine

from acoustics.lexicon import Lexicon, lexicon_for, whole_dictionary
from phonetrack.errors import InputError
from tracking.phone_encoder.autoencoder import PhoneEncoder
from tracking.phone_encoder.training import EncoderSettings, held_out_split, rebuilt, train_encoder


def greedy(encoder, word):
    """Decode from the code alone, one phone at a time."""
    (numbers,) = encoder.by_length([word]).values()
    code, phones = encoder.encode(numbers), [0]
    memory = tuple(encoder.start(code).view(2, 2, 1, -1))
    while len(phones) <= len(word) + 1:
        state, memory = encoder.decoder(torch.cat([torch.eye(len(encoder.phones))[phones[-1:]], code], 1)[None], memory)
        phones.append(int(encoder.output(state).argmax()))
    return tuple(encoder.phones[number] for number in phones[::-1])


def test_the_bundled_encoder_rebuilds_nine_in_ten_held_out_words():
    encoder = PhoneEncoder.load()
    _, held_out = held_out_split(whole_dictionary(), np.random.default_rng(encoder.figures["settings"]["seed"]))
    figures, sample = rebuilt(encoder, held_out), held_out[:200]
    assert (encoder.size, figures["total"]) == (20, encoder.figures["held_out"]["total"])
    assert figures["exact"] >= 0.9 * figures["total"]
    assert sum(greedy(encoder, word) == ("sil", *word, "sil") for word in sample) == rebuilt(encoder, sample)["exact"]


def test_like_words_have_near_codes():
    words = ["right", "light", "paragraph"]
    right, light, paragraph = PhoneEncoder.load().codes(words, lexicon_for(words))
    assert cosine(right, light) < cosine(right, paragraph)


def test_a_small_dictionary_in_other_phones_gets_an_encoder_of_its_own():
    rng = np.random.default_rng(0)
    lexicon = Lexicon.of({f"w{n}": [rng.choice(list("aeiptk"), rng.integers(2, 5)).tolist()] for n in range(300)})
    figures = train_encoder(lexicon, EncoderSettings(steps=300, batch=64)).figures["held_out"]
    assert figures["exact"] >= 0.8 * figures["total"] > 0
    with pytest.raises(InputError, match="does not know"):
        PhoneEncoder.load().codes(["w0"], lexicon)
