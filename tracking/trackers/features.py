"""The inputs of the value filters. To add one, subclass `Feature` and give it a `name`."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from acoustics.cache import shortened
from acoustics.lexicon import Lexicon
from phonetrack.errors import InputError, unknown_name
from tracking.dialogue import Context, Kind, Turn
from tracking.ontology import NO, YES

MOST_STEPS = 20
ENCODING = 15


class Feature(nn.Module):
    """`extract` runs once for a dialogue. `forward` runs in every batch, and may have weights to train."""

    known: ClassVar[dict[str, type["Feature"]]] = {}
    name: ClassVar[str]
    width: int

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            Feature.known[cls.name] = cls

    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__()

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        """An array with a row for each turn, which depends on that turn alone."""
        raise NotImplementedError

    def forward(self, extracted: Tensor) -> Tensor:
        """From stacked rows to (rows, values, width). An input that all filters share has 1 for values."""
        return extracted


def feature_names(description: str) -> list[str]:
    """The features of a tracker named like 'ValAcc-PostSeq' or 'valacc,postseq'. All have General's."""
    known = {name.lower(): name for name in Feature.known}
    names = [General.name]
    for part in description.replace(",", "-").split("-"):
        if part.strip().lower() not in known:
            raise unknown_name("tracker feature", part, Feature.known)
        names.append(known[part.strip().lower()])
    return list(dict.fromkeys(names))


class General(Feature):
    """The confidences of the value's command, of yes and of no, and the prompt as this value sees it."""

    name = "General"
    width = 9

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        ontology = context.domain.ontology
        out = np.zeros((len(turns), len(ontology.pairs), self.width), np.float32)
        for row, turn in zip(out, turns, strict=True):
            row[:, 0] = [turn.heard.get(word, 0) for word in context.domain.commands]
            row[:, 1:3] = turn.heard.get(YES, 0), turn.heard.get(NO, 0)
            # One of: hello; a request of another slot or of mine; a confirmation in another slot, in mine, of me.
            kind, slot, value = turn.prompt
            prompt = np.full(len(row), {Kind.HELLO: 3, Kind.REQUEST: 4, Kind.CONFIRM: 6}[kind])
            if slot is not None:
                prompt[ontology.spans[slot]] += 1
                if value is not None:
                    prompt[ontology.pairs[slot, value]] += 1
            row[np.arange(len(row)), prompt] = 1
        return out


class ValAcc(Feature):
    """How often this speaker's command for the value is recognised."""

    name = "ValAcc"
    width = 1

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        if len(context.accuracy) != len(context.domain.commands):
            raise InputError("ValAcc needs an accuracy estimate for each command.")
        return np.tile(np.array(context.accuracy, np.float32)[:, None], (len(turns), 1, 1))


class PhoneSequence(Feature):
    """A turn's sequence of phone vectors, encoded by a GRU that trains with the filters."""

    width = ENCODING

    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__(lexicon)
        self.encoder = nn.GRU(len(lexicon.phones), ENCODING, batch_first=True)

    def sequence(self, context: Context, turn: Turn) -> np.ndarray:
        """(steps, phones), with no row of zeros."""
        raise NotImplementedError

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        out = np.zeros((len(turns), MOST_STEPS, self.encoder.input_size), np.float32)
        for row, turn in zip(out, turns, strict=True):
            steps = shortened(self.sequence(context, turn), MOST_STEPS)
            row[: len(steps)] = steps
        return out

    def forward(self, extracted: Tensor) -> Tensor:
        lengths = (extracted.sum(dim=2) > 0).sum(dim=1).clamp(min=1)
        states, _ = self.encoder(extracted[:, : int(lengths.max())])
        return states[torch.arange(len(states)), lengths - 1, None]


class PostSeq(PhoneSequence):
    """The pooled phone posteriors of what the user said."""

    name = "PostSeq"

    def sequence(self, context: Context, turn: Turn) -> np.ndarray:
        if turn.posteriors is None:
            raise InputError("PostSeq needs the phone posteriors of every turn.")
        return turn.posteriors
