"""Inputs of the value filters for real calls, in which people speak whole sentences."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from tracking.dialogue import AFFIRM, CANT_HELP, DENY, INFORM, NEGATE, REQUEST, Act, Context, Turn
from tracking.ontology import DONT_CARE, Ontology
from tracking.trackers.features import Feature, Inventory

SYSTEM_ACTS = (INFORM, CANT_HELP, "select", "impl-conf", "offer")
USER_ACTS = (DENY, "confirm", AFFIRM, NEGATE)
CUES, HASHES = 32, 2**14  # the most that one value has in one turn, and how many there may be
SMALL = 0.3  # cues are many and rare, so they are made to learn more slowly than the other inputs


class Acts(Feature):
    """What General leaves out of the dialogue acts, and which kind of value this is. Calls always have it."""

    name = "Acts"
    needs_commands = False
    width = 2 * (len(SYSTEM_ACTS) + len(USER_ACTS)) + 9

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        ontology, names = context.domain.ontology, (*SYSTEM_ACTS, *USER_ACTS)
        out = np.zeros((len(turns), len(ontology.pairs), self.width), np.float32)
        out[..., 0], out[..., 1] = ([value == kind for _, value in ontology.pairs] for kind in ("", DONT_CARE))
        for row, turn in zip(out, turns, strict=True):
            system = [(act, 1.0) for act in turn.system if act.name in SYSTEM_ACTS]
            for act, share in (*system, *(item for item in turn.mass.items() if item[0].name in USER_ACTS)):
                if act[1:] in ontology.pairs:
                    row[ontology.pairs[act[1:]], 9 + names.index(act.name)] = share
                if act.slot in ontology.spans:
                    row[ontology.spans[act.slot], 9 + len(names) + names.index(act.name)] += share
            for act, share in turn.mass.items():
                if act.slot in ontology.spans and act.name in (INFORM, REQUEST):
                    row[ontology.spans[act.slot], 2 + (act.name == REQUEST)] += share
                if act.name == INFORM and act[1:] in ontology.pairs:
                    row[ontology.pairs[act[1:]], 4] = share**0.25  # faint guesses differ more than their sizes say
            row[:, 5:8] = [
                turn.mass.get(act, 0) for act in (Act("reqalts"), Act(INFORM, "this", DONT_CARE), Act("restart"))
            ]
            row[:, 8] = 1 / max(sum(act.name == CANT_HELP for act in turn.system), 1)
        return out


@lru_cache(maxsize=8)
def _spotter(ontology: Ontology) -> tuple[re.Pattern[str], dict[str, list[tuple[str, str]]]]:
    """A pattern for the values of an ontology, the longest first, and the pairs that each one is."""
    pairs = defaultdict(list)
    for slot, value in ontology.pairs:
        pairs[value.lower()].append((slot, value))
    choices = "|".join(map(re.escape, sorted(pairs, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"\b({choices})(?:ly|s)?\b"), dict(pairs)


class Words(Feature):
    """The recogniser's N-best sentences: how strongly they hold the value, and the words around it.

    Cues are hashed. Most name no value or slot, so what is learnt of one value carries over to new ones.
    """

    name = "Words"
    needs_commands = False
    width = 4 + 16

    def __init__(self, inventory: Inventory) -> None:
        super().__init__(inventory)
        self.embedding = nn.EmbeddingBag(HASHES, self.width - 4, mode="sum", padding_idx=0)
        nn.init.zeros_(self.embedding.weight)

    def noticed(self, context: Context, turn: Turn) -> Iterable[tuple[str, str]]:
        ontology = context.domain.ontology
        pattern, pairs = _spotter(ontology)
        yield from ((slot, DONT_CARE) for slot in ontology.slots if (slot, DONT_CARE) in ontology.pairs)
        yield from (pair for text in turn.heard for value in pattern.findall(text.lower()) for pair in pairs[value])

    def extract(self, context: Context, turns: Sequence[Turn]) -> np.ndarray:
        """For each value: four figures, the hashes of its cues, and their weights."""
        ontology = context.domain.ontology
        out = np.zeros((len(turns), len(ontology.pairs), 4 + 2 * CUES), np.float32)
        for row, turn in zip(out, turns, strict=True):
            cues: list[dict[str, float]] = [defaultdict(float) for _ in ontology.pairs]
            grams = self._spot(context, turn, row, cues)
            self._spread(ontology, turn, grams, cues)
            for cell, own in zip(row, cues, strict=True):
                strongest = sorted(own, key=own.__getitem__, reverse=True)[:CUES]
                cell[4 : 4 + len(strongest)] = [1 + zlib.crc32(cue.encode()) % (HASHES - 1) for cue in strongest]
                cell[4 + CUES : 4 + CUES + len(strongest)] = [own[cue] for cue in strongest]
        return out

    @staticmethod
    def _spot(context: Context, turn: Turn, row: np.ndarray, cues: list[dict[str, float]]) -> dict[str, float]:
        """Note the values in the sentences, and return the weight of each word and pair of words."""
        ontology = context.domain.ontology
        pattern, pairs = _spotter(context.whole or ontology)
        grams: dict[str, float] = defaultdict(float)
        total = sum(turn.heard.values()) or 1
        for rank, (text, confidence) in enumerate(turn.heard.items()):
            share, parts = confidence / total, pattern.split(f"< {text.lower()} >")
            for before, value, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
                left, right = " ".join(before.split()[-1:]), " ".join(after.split()[:1])
                for slot, place in ((pair[0], ontology.pairs[pair]) for pair in pairs[value]):
                    row[place, 0] += share
                    row[place, 1] = max(row[place, 1], 1 / (1 + rank))
                    row[ontology.spans[slot], 2] += share
                    for cue in (f"{left} _", f"_ {right}", f"{slot}: {left} _", f"{slot}: _ {right}"):
                        cues[place][cue] += share**0.5 / len(turn.heard) ** 0.5
            words = " _ ".join(parts[::2]).split()
            for gram in dict.fromkeys([*words[1:-1], *map(" ".join, pairwise(words))]):
                grams[gram] += share
        row[:, 3] = max(turn.heard.values(), default=0)
        return grams

    @staticmethod
    def _spread(ontology: Ontology, turn: Turn, grams: dict[str, float], cues: list[dict[str, float]]) -> None:
        """Give the whole sentence's words to "don't care", and to the values that are in play in this turn."""
        strongest = sorted(grams.items(), key=lambda item: -item[1])[:CUES]
        asked = {act.slot for act in turn.system if act.name in (REQUEST, "select", "expl-conf")}
        informed = {act[1:] for act in turn.mass if act.name == INFORM}
        for (slot, value), own in zip(ontology.pairs, cues, strict=True):
            if value == DONT_CARE:
                own.update((f"{'asked' if slot in asked else slot}|{gram}", weight / 2) for gram, weight in strongest)
            elif own or (slot, value) in informed:
                own.update((f"|{gram}", weight / 4) for gram, weight in strongest if " " not in gram)
                own[f"={value}"] = 0.5

    def forward(self, extracted: Tensor) -> Tensor:
        figures, hashes, weights = extracted.flatten(0, 1).split([4, CUES, CUES], dim=1)
        bags = self.embedding(hashes.long(), per_sample_weights=SMALL * weights)
        return torch.cat([figures, bags], dim=1).unflatten(0, extracted.shape[:2])
