"""The LSTM value-filter tracker of Casanueva et al. (2016)."""

from collections.abc import Mapping, Sequence
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from phonetrack.errors import InputError
from phonetrack.outputs import new_folder
from phonetrack.progress import tracked
from phonetrack.registry import is_users_name
from phonetrack.storage import Format
from phonetrack.tensors import load_modules, one_core, save_modules, seeded
from phonetrack.workers import in_parallel, stop_if_cancelled
from tracking.beliefs import Belief
from tracking.dialogue import Context, Dialogue, Turn
from tracking.ontology import Ontology
from tracking.phone_encoder.autoencoder import PhoneEncoder
from tracking.trackers.catalogue import FEATURES
from tracking.trackers.features import Inventory
from tracking.trackers.interface import DESCRIPTION, Session, Sessions, Tracker, TrainingJob
from tracking.trackers.lstm.batches import Extracted
from tracking.trackers.lstm.training import DIALOGUES_AT_ONCE, fit_filters
from tracking.trackers.lstm.value_filters import PADDED, ValueFilters, require_suitable
from tracking.trackers.settings import LstmSettings

FORMAT = Format("lstm-tracker", 1)
ENCODER_FOLDER = "phone-encoder"


class LstmTracker(Tracker):
    """The mean belief of several trained `ValueFilters` with the same features."""

    def __init__(self, members: Sequence[ValueFilters], validation_loss: Sequence[float]) -> None:
        self.members = list(members)
        self.validation_loss = list(validation_loss)  # after each epoch, in nats for each slot and turn

    @classmethod
    def train(cls, job: TrainingJob) -> LstmTracker:
        def trained(repeat: int) -> LstmTracker:
            seed = int(np.random.default_rng([job.seed, job.vocabulary, repeat]).integers(2**32))
            return train_filters(
                job.features, job.dialogues, job.settings, seed, validation=job.validation, encoder=job.encoder
            )

        repeats = job.repeats or range(job.settings.seeds)
        return cls.combined(list(tracked(in_parallel(trained, repeats), "seeds" * (len(repeats) > 1), len(repeats))))

    @classmethod
    def combined(cls, trackers: Sequence[LstmTracker]) -> LstmTracker:
        losses = np.mean([each.validation_loss for each in trackers], axis=0).tolist()
        return cls([member for each in trackers for member in each.members], losses)

    def save(self, folder: Path) -> None:
        first = self.members[0]
        phones, commands, encoder = first.inventory
        description = {"features": first.names, "members": len(self.members), "phones": phones, "commands": commands}
        with new_folder(folder) as draft:
            FORMAT.write_json(draft / DESCRIPTION, description | {"validation_loss": self.validation_loss})
            save_modules(self.members, draft / "weights.safetensors")
            if encoder:
                encoder.save(draft / ENCODER_FOLDER)

    @classmethod
    def load(cls, folder: Path) -> LstmTracker:
        description = FORMAT.read_json(folder / DESCRIPTION)
        for name in (each for each in description["features"] if not (is_users_name(each) or FEATURES.find(each))):
            raise InputError(
                f"{folder} uses the feature '{name}'. Import the module that defines it, as --import does."
            )
        encoder = PhoneEncoder.load(folder / ENCODER_FOLDER) if (folder / ENCODER_FOLDER).exists() else None
        inventory = Inventory(tuple(description["phones"]), tuple(description["commands"]), encoder)
        with seeded(0):  # new layers draw random numbers, which a thread that trains beside us must not lose
            members = [ValueFilters(description["features"], inventory) for _ in range(description["members"])]
        load_modules(members, folder / "weights.safetensors")
        return cls(members, description["validation_loss"])

    def start(self, context: Context) -> Session:
        update = self.start_many([context])
        return lambda turn: update({0: turn})[0]

    def start_many(self, contexts: Sequence[Context]) -> Sessions:
        ontology = contexts[0].domain.ontology
        if not ontology.goals or any(each.domain.ontology != ontology for each in contexts):
            return self._retracing(contexts)
        memories = torch.zeros(len(self.members), 2, len(contexts), len(ontology.pairs), PADDED)

        def update(turns: Mapping[int, Turn]) -> list[Belief]:
            own = memories[:, :, list(turns)]
            beliefs = self._beliefs([Dialogue(contexts[number], (turn,)) for number, turn in turns.items()], own)
            memories[:, :, list(turns)] = own
            return [each[0] for each in beliefs]

        return update

    def _retracing(self, contexts: Sequence[Context]) -> Sessions:
        """In a call any turn may bring a new value, whose filter must then run from the beginning."""
        so_far = [Dialogue(context, ()) for context in contexts]

        def update(turns: Mapping[int, Turn]) -> list[Belief]:
            for number, turn in turns.items():
                so_far[number] = Dialogue(contexts[number], (*so_far[number].turns, turn))
            return [beliefs[-1] for beliefs in self.track([so_far[number] for number in turns])]

        return update

    def track(self, dialogues: Sequence[Dialogue]) -> list[list[Belief]]:
        beliefs: dict[int, list[Belief]] = {}
        for slots in {each.context.domain.ontology.slots for each in dialogues}:
            order = [i for i, each in enumerate(dialogues) if each.context.domain.ontology.slots == slots]
            order.sort(key=lambda i: len(dialogues[i].turns))
            for chosen in batched(order, DIALOGUES_AT_ONCE):
                stop_if_cancelled()
                beliefs |= zip(chosen, self._beliefs([dialogues[i] for i in chosen]), strict=True)
        return [beliefs[i] for i in range(len(dialogues))]

    @torch.no_grad()
    @one_core()
    def _beliefs(self, dialogues: Sequence[Dialogue], memories: Tensor | None = None) -> list[list[Belief]]:
        """`memories` (members, 2, dialogues, values, units) are moved on in place."""
        require_suitable(self.members[0].names, dialogues[0].context)
        extracted = Extracted(self.members[0].features, dialogues)
        batch, total = extracted.whole(np.arange(len(dialogues))), torch.zeros((), dtype=torch.float64)
        for index, member in enumerate(self.members):
            own = None if memories is None else memories[index].view(2, 1, -1, PADDED)
            log_beliefs, memory = member(batch, None if own is None else (own[0], own[1]))
            total = total + log_beliefs.exp()
            if own is not None:
                own[:] = torch.stack(memory)
        shares = (total / len(self.members)).numpy().transpose(1, 0, 2)
        return [
            [_belief(ontology, row) for row in own[:length, places >= 0]]
            for ontology, own, length, places in zip(
                extracted.ontologies, shares, extracted.lengths, batch.values, strict=True
            )
        ]


def _belief(ontology: Ontology, row: np.ndarray) -> Belief:
    belief = Belief.of_values(ontology, row)
    if ontology.goals:
        return belief
    return Belief({slot: {value: p for value, p in own.items() if value and p} for slot, own in belief.slots.items()})


def train_filters(
    features: str,
    dialogues: Sequence[Dialogue],
    settings: LstmSettings,
    seed: int,
    *,
    validation: Sequence[Dialogue] = (),
    encoder: PhoneEncoder | None = None,
) -> LstmTracker:
    """Train from one seed, on dialogues with the same slots. `features` is a name such as 'ValAcc-PostSeq'.

    Without `validation` dialogues a share of `dialogues` is held out. ValPhEnc uses `encoder`, or `encoder_for`.
    """
    return LstmTracker(*fit_filters(features, dialogues, settings, seed, validation, encoder))
