"""The LSTM value-filter tracker of Casanueva et al. (2016)."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from acoustics.lexicon import Lexicon
from phonetrack.storage import Format, new_folder
from phonetrack.tensors import load_modules, save_modules, use_own_cores
from tracking.dialogue import Context, Dialogue, Turn
from tracking.ontology import Ontology
from tracking.trackers.features import Feature
from tracking.trackers.interface import Session, Tracker

FORMAT = Format("lstm-tracker", 1)
LINEAR, HIDDEN = 20, 30
INPUT_DROPOUT, DROPOUT = 0.2, 0.5
DIALOGUES_AT_ONCE = 64

Memory = tuple[Tensor, Tensor]


class Batch(NamedTuple):
    """Dialogues of one ontology. Their turns are rows, in the order in which `spoken` is true."""

    ontology: Ontology
    inputs: list[Tensor]  # for each feature
    spoken: Tensor  # (turns, dialogues): false past a dialogue's end

    @classmethod
    def of(cls, ontology: Ontology, extracted: Sequence[list[np.ndarray]]) -> "Batch":
        lengths = np.array([len(arrays[0]) for arrays in extracted])
        spoken = np.arange(lengths.max())[:, None] < lengths
        turn, dialogue = np.nonzero(spoken)
        order = (np.cumsum(lengths) - lengths)[dialogue] + turn
        inputs = [torch.from_numpy(np.concatenate(arrays)[order]) for arrays in zip(*extracted, strict=True)]
        return cls(ontology, inputs, torch.from_numpy(spoken))

    def padded(self, rows: Tensor) -> Tensor:
        """From (rows, ...) to (turns, dialogues, ...)."""
        if self.spoken.all():
            return rows.unflatten(0, self.spoken.shape)
        return rows.new_zeros(*self.spoken.shape, *rows.shape[1:]).index_put((self.spoken,), rows)


class ValueFilters(nn.Module):
    """One filter, run for every value with that value's inputs. A softmax in each slot joins their scores."""

    def __init__(self, names: Sequence[str], lexicon: Lexicon) -> None:
        super().__init__()
        self.names, self.lexicon = list(names), lexicon
        self.features = [Feature.known[name](lexicon) for name in names]
        self.encoders = nn.ModuleList(self.features)
        self.linear = nn.Linear(sum(feature.width for feature in self.features), LINEAR)
        self.lstm = nn.LSTM(LINEAR, HIDDEN)
        self.score = nn.Linear(HIDDEN, 1)

    def extract(self, context: Context, turns: Sequence[Turn]) -> list[np.ndarray]:
        return [feature.extract(context, turns) for feature in self.features]

    def forward(
        self, batch: Batch, memory: Memory | None = None, dropout: np.random.Generator | None = None
    ) -> tuple[Tensor, Memory]:
        """Log beliefs (turns, dialogues, values), and the memory to go on from."""
        values = len(batch.ontology.pairs)
        parts = [
            feature(rows).expand(-1, values, -1) for feature, rows in zip(self.features, batch.inputs, strict=True)
        ]
        inputs = _dropped(self.linear(_dropped(torch.cat(parts, dim=2), INPUT_DROPOUT, dropout)), DROPOUT, dropout)
        states, memory = self.lstm(batch.padded(inputs).flatten(1, 2), memory)
        # Equation 1 squashes this score with a sigmoid, which would cap the ratio of two beliefs at e.
        scores = self.score(_dropped(states, DROPOUT, dropout)).view(*batch.spoken.shape, values)
        slots = [scores[..., span].log_softmax(dim=2) for span in batch.ontology.spans.values()]
        return torch.cat(slots, dim=2), memory


def _dropped(values: Tensor, rate: float, rng: np.random.Generator | None) -> Tensor:
    """Dropout from random bytes: several times as fast as torch's, and safe beside other threads."""
    if rng is None:
        return values
    draws = rng.bit_generator.random_raw(-(-values.numel() // 8)).view(np.uint8)[: values.numel()]
    limit = round(256 * rate)
    return values * torch.from_numpy((draws >= limit) * np.float32(256 / (256 - limit))).view(values.shape)


class LstmTracker(Tracker):
    """The mean belief of several trained `ValueFilters` with the same features."""

    def __init__(self, members: Sequence[ValueFilters]) -> None:
        self.members = list(members)

    def save(self, folder: Path) -> None:
        first = self.members[0]
        description = {
            "features": first.names,
            "members": len(self.members),
            "phones": first.lexicon.phones,
            "lexicon": first.lexicon.entries,
        }
        with new_folder(folder) as draft:
            FORMAT.write_json(draft / "tracker.json", description)
            save_modules(self.members, draft / "weights.safetensors")

    @classmethod
    def load(cls, folder: Path) -> "LstmTracker":
        description = FORMAT.read_json(folder / "tracker.json")
        lexicon = Lexicon.of(description["lexicon"], description["phones"])
        members = [ValueFilters(description["features"], lexicon) for _ in range(description["members"])]
        load_modules(members, folder / "weights.safetensors")
        return cls(members)

    def start(self, context: Context) -> Session:
        memories: list[Memory | None] = [None] * len(self.members)

        def update(turn: Turn) -> np.ndarray:
            batch = Batch.of(context.domain.ontology, [self.members[0].extract(context, [turn])])
            return self._beliefs(batch, memories)[0, 0]

        return update

    def track(self, dialogues: Sequence[Dialogue]) -> list[np.ndarray]:
        beliefs: dict[int, np.ndarray] = {}
        for ontology in dict.fromkeys(each.context.domain.ontology for each in dialogues):
            order = [i for i, each in enumerate(dialogues) if each.context.domain.ontology == ontology]
            order.sort(key=lambda i: len(dialogues[i].turns))
            for first in range(0, len(order), DIALOGUES_AT_ONCE):
                chosen = order[first : first + DIALOGUES_AT_ONCE]
                extracted = [self.members[0].extract(dialogues[i].context, dialogues[i].turns) for i in chosen]
                found = self._beliefs(Batch.of(ontology, extracted), [None] * len(self.members))
                beliefs |= {i: found[: len(dialogues[i].turns), column] for column, i in enumerate(chosen)}
        return [beliefs[i] for i in range(len(dialogues))]

    @torch.no_grad()
    def _beliefs(self, batch: Batch, memories: list[Memory | None]) -> np.ndarray:
        """Beliefs (turns, dialogues, values). Each member's memory is moved on in place."""
        beliefs = []
        use_own_cores()
        for index, member in enumerate(self.members):
            log_beliefs, memories[index] = member(batch, memories[index])
            beliefs.append(log_beliefs.exp().numpy())
        return np.mean(beliefs, axis=0)
