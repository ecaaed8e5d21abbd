"""Dialogues for models of your own."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from tracking.dialogue_files import Part, read_sets
from tracking.trackers.features import Inventory
from tracking.trackers.lstm.command_features import General, PostSeq

Item = dict[str, Tensor]


class DialogueDataset(Dataset[Item]):
    """A dialogue file, or one `part` of every vocabulary in a folder. It holds no open file, so workers can share it.

    An item has `general` (turns, values, 9), `posteriors` (turns, 20, phones), `spoken` (turns), `accuracy`
    (values) and `goal` (slots), the places of the true values. `dialogues` has the dialogues themselves.
    """

    def __init__(self, path: str | Path, part: Part = "train") -> None:
        self.dialogues = [dialogue for each in read_sets(Path(path), [part]) for dialogue in each.dialogues]
        self._general = General(Inventory((), ()))

    def __len__(self) -> int:
        return len(self.dialogues)

    def __getitem__(self, index: int) -> Item:
        dialogue = self.dialogues[index]
        context, turns = dialogue.context, dialogue.turns
        arrays = {
            "general": self._general.extract(context, turns),
            "posteriors": PostSeq.padded(context, turns),
            "spoken": np.ones(len(turns), bool),
            "accuracy": np.array(context.accuracy, np.float32),
            "goal": np.array(context.domain.ontology.places(dialogue.goal)),
        }
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    @staticmethod
    def collate(items: Sequence[Item]) -> Item:
        """For a DataLoader: dialogues first, padded with zeros, where `spoken` is false."""
        return {name: pad_sequence([item[name] for item in items], batch_first=True) for name in items[0]}
