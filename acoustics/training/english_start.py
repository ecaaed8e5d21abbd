"""Starting a new network from the bundled English one, whose hidden layers serve other languages too."""

import json
from functools import cache

import numpy as np
import torch

from acoustics.english import english_folder
from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from acoustics.training.networks import Network
from phonetrack.weights import read_weights


@cache
def _english() -> tuple[dict[str, np.ndarray], list[str], frozenset[str]]:
    description = json.loads((english_folder() / "model.json").read_bytes())
    weights = {
        key.partition(".")[2]: own for key, own in read_weights(english_folder() / "weights.safetensors").items()
    }
    return weights, description["phones"], frozenset(description["recordings"].split())


def english_recordings() -> frozenset[str]:
    """The digests of the recordings that it trained on."""
    return _english()[2]


@torch.no_grad()
def start_from_english(network: Network, lexicon: Lexicon) -> None:
    """Copy its layers. Of the last one, only the rows of phones that `lexicon` shares with English are copied."""
    weights, phones, _ = _english()
    state = network.state_dict()
    # Capitals may be another alphabet's, but a wrong start is soon unlearnt.
    shared = [(place, phones.index(phone)) for place, phone in enumerate(lexicon.phones) if phone in phones]
    for name, values in weights.items():
        own, english = state[name], torch.tensor(values)
        if name.startswith("head."):
            own, english = (each.unflatten(0, (network.stride, -1, STATES_PER_PHONE)) for each in (own, english))
            for place, source in shared:
                own[:, place] = english[:, source]
        elif name == "deviation":
            own[: len(english)] = english
        elif name != "log_prior" and own.shape == english.shape:
            own.copy_(english)
    network.freeze_for_retraining()
