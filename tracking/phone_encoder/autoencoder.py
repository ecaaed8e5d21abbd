"""The sequence-to-sequence autoencoder that gives a pronunciation a code of fixed length."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from acoustics.lexicon import Lexicon, Pronunciation
from phonetrack.errors import InputError, some_of
from phonetrack.outputs import new_folder
from phonetrack.storage import Format
from phonetrack.tensors import load_modules, one_core, save_modules, seeded

FORMAT = Format("phone-encoder", 1)
BUNDLED = Path(str(files("phonetrack_data") / "phone-encoder"))  # trained on CMUdict
LAYERS = 2


class PhoneEncoder(nn.Module):
    """The code is the last output of the encoder's upper layer. The decoder knows a word through it alone."""

    def __init__(self, phones: Sequence[str], size: int) -> None:
        """The first of `phones` is silence, which no word holds here: it marks the ends of one."""
        super().__init__()
        self.phones, self.size = tuple(phones), size
        self.figures: dict[str, Any] = {}  # of its training
        self.encoder = nn.LSTM(len(phones), size, LAYERS)
        self.start = nn.Linear(size, 2 * LAYERS * size)
        self.decoder = nn.LSTM(len(phones) + size, size, LAYERS)
        self.output = nn.Linear(size, len(phones))

    def by_length(self, pronunciations: Iterable[Pronunciation]) -> dict[int, Tensor]:
        """Phone numbers (length, words) for each length."""
        index, groups = {phone: number for number, phone in enumerate(self.phones)}, defaultdict(list)
        for phones in pronunciations:
            if unknown := [phone for phone in phones if phone not in index]:
                raise InputError(f"The phone encoder does not know {some_of(unknown)}. Train one on this lexicon.")
            numbers = [index[phone] for phone in phones if index[phone]]
            groups[len(numbers)].append(numbers)
        return {length: torch.tensor(groups[length]).T for length in sorted(groups)}

    def encode(self, words: Tensor) -> Tensor:
        return self.encoder(functional.one_hot(words, len(self.phones)).float())[0][-1]

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """The decoder's scores (length + 1, words, phones), given the right phones so far, and the right phones.

        It rebuilds a word from its end, so that the two networks can work as a stack.
        """
        code, wanted = self.encode(words), functional.pad(words.flip(0), (0, 0, 0, 1))
        before = functional.one_hot(wanted.roll(1, 0), len(self.phones))
        hidden, cell = self.start(code).view(-1, 2, LAYERS, self.size).permute(1, 2, 0, 3).contiguous()
        states, _ = self.decoder(torch.cat([before, code.expand(len(before), -1, -1)], dim=2), (hidden, cell))
        return self.output(states), wanted

    @torch.no_grad()
    @one_core()
    def codes(self, words: Sequence[str], lexicon: Lexicon) -> np.ndarray:
        """The code (words, size) of each word's first pronunciation."""
        return np.vstack([self.encode(*self.by_length(lexicon.entries[word][:1]).values()) for word in words])

    def save(self, folder: Path) -> None:
        with new_folder(folder) as draft:
            FORMAT.write_json(draft / "encoder.json", {"phones": self.phones, "size": self.size, **self.figures})
            save_modules([self], draft / "weights.safetensors")

    @classmethod
    def load(cls, folder: Path = BUNDLED) -> PhoneEncoder:
        description = FORMAT.read_json(folder / "encoder.json")
        with seeded(0):
            encoder = cls(description.pop("phones"), description.pop("size"))
        encoder.figures = description
        load_modules([encoder], folder / "weights.safetensors")
        return encoder
