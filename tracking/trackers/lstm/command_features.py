"""Inputs of the value filters for dialogues in which each value has one spoken command."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from acoustics.cache import shortened
from phonetrack.errors import InputError, some_of
from tracking.dialogue import AFFIRM, CONFIRM, HELLO, IMPLY, INFORM, NEGATE, REQUEST, Act, Context, Turn
from tracking.trackers.features import Feature, Inventory, each_turn

MOST_STEPS = 20
ENCODING = 15


class General(Feature):
    """The confidences of the value's command, of yes and of no, and the prompt as this value sees it."""

    name = "General"
    width = 9
    needs_commands = False
    CONFIDENCE, CONFIRMED = 0, 8  # columns

    def noticed(self, context: Context, turn: Turn) -> Iterable[tuple[str, str]]:
        acts = [*(a for a in turn.mass if a.name == INFORM), *(a for a in turn.system if a.name in (CONFIRM, IMPLY))]
        return [act[1:] for act in acts]

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        pairs, spans = context.domain.ontology.pairs, context.domain.ontology.spans
        out = np.zeros((len(turns), len(pairs), self.width), np.float32)
        for row, turn in zip(out, turns, strict=True):
            for act, confidence in turn.mass.items():
                if act.name == INFORM and act[1:] in pairs:
                    row[pairs[act[1:]], 0] = confidence
            row[:, 1:3] = turn.mass.get(Act(AFFIRM), 0), turn.mass.get(Act(NEGATE), 0)
            # One of: hello; a request of another slot or of mine; a confirmation in another slot, in mine, of me.
            for name, first in ((HELLO, 3), (REQUEST, 4), (CONFIRM, 6)):
                if acts := [act for act in turn.system if act.name == name]:
                    prompt = np.full(len(row), first)
                    for act in (each for each in acts if each.slot in spans):
                        prompt[spans[act.slot]] = first + 1
                    prompt[[pairs[act[1:]] for act in acts if name == CONFIRM and act[1:] in pairs]] = first + 2
                    row[np.arange(len(row)), prompt] = 1
        return out


class ValAcc(Feature):
    """How often this speaker's command for the value is recognised."""

    name = "ValAcc"
    width = 1

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        if len(context.accuracy) != len(context.domain.ontology.pairs):
            raise InputError("ValAcc needs an accuracy estimate for each command.")
        return each_turn(np.array(context.accuracy, np.float32)[:, None], turns)


class PhoneSequence(Feature):
    """A turn's sequence of phone vectors, encoded by a GRU that trains with the filters."""

    shared = True
    width = ENCODING

    def __init__(self, inventory: Inventory) -> None:
        super().__init__(inventory)
        self.encoder = nn.GRU(len(inventory.phones), ENCODING)

    @staticmethod
    def sequence(context: Context, turn: Turn) -> np.ndarray:
        """(steps, the phones of the domain's lexicon), with no row of zeros."""
        raise NotImplementedError

    @classmethod
    def padded(cls, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        """(turns, MOST_STEPS, phones), filled out with zeros."""
        out = np.zeros((len(turns), MOST_STEPS, len(context.domain.lexicon.phones)), np.float32)
        for row, turn in zip(out, turns, strict=True):
            steps = shortened(cls.sequence(context, turn), MOST_STEPS)
            row[: len(steps)] = steps
        return out

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        own, theirs = self.inventory.phones, context.domain.lexicon.phones
        if own == theirs:
            return self.padded(context, turns)
        if unknown := [phone for phone in theirs if phone not in own]:
            raise InputError(f"This {self.name} tracker was trained without the phones {some_of(unknown)}.")
        return self.padded(context, turns) @ np.equal.outer(theirs, own).astype(np.float32)

    def forward(self, extracted: Tensor) -> Tensor:
        lengths = (extracted.sum(dim=2) > 0).sum(dim=1).clamp(min=1)
        states, _ = self.encoder(extracted[:, : int(lengths.max())].transpose(0, 1))
        return states[lengths - 1, torch.arange(len(lengths))]


class PhSeq(PhoneSequence):
    """The phones of the N-best words, one-hot, weighted by their confidences and summed position by position."""

    name = "PhSeq"

    @staticmethod
    def sequence(context: Context, turn: Turn) -> np.ndarray:
        lexicon = context.domain.lexicon
        spelt = {word: lexicon.phone_numbers[word] for word in turn.heard}
        steps = np.zeros((max(map(len, spelt.values()), default=0), len(lexicon.phones)), np.float32)
        for word, numbers in spelt.items():
            steps[np.arange(len(numbers)), numbers] += turn.heard[word]
        return steps


class PostSeq(PhoneSequence):
    """The pooled phone posteriors of what the user said."""

    name = "PostSeq"

    @staticmethod
    def sequence(context: Context, turn: Turn) -> np.ndarray:
        if turn.posteriors is None:
            raise InputError("PostSeq needs the phone posteriors of every turn.")
        return turn.posteriors


class ValPhEnc(Feature):
    """The phone autoencoder's code for the value's command."""

    name = "ValPhEnc"

    def __init__(self, inventory: Inventory) -> None:
        super().__init__(inventory)
        assert inventory.encoder is not None
        self.width, self._encode = inventory.encoder.size, inventory.encoder.codes
        self._codes: dict[tuple[object, ...], np.ndarray] = {}

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        commands, lexicon = context.domain.commands, context.domain.lexicon
        if (spoken := tuple(lexicon.entries[word] for word in commands)) not in self._codes:
            self._codes[spoken] = self._encode(commands, lexicon)
        return each_turn(self._codes[spoken], turns)


class ValId(Feature):
    """Which word the value's command is, one-hot. A word that training never met has no column."""

    name = "ValId"

    def __init__(self, inventory: Inventory) -> None:
        super().__init__(inventory)
        self.width, self._numbers = len(inventory.commands), {w: n for n, w in enumerate(inventory.commands)}

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        return each_turn(np.array([self._numbers.get(word, self.width) for word in context.domain.commands]), turns)

    def forward(self, extracted: Tensor) -> Tensor:
        return nn.functional.embedding(extracted, torch.eye(self.width + 1, self.width))
