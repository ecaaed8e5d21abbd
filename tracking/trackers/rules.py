"""Trackers that need no training."""

import numpy as np

from tracking.dialogue import Context, Kind, Turn
from tracking.ontology import NO, YES
from tracking.trackers.interface import Session, Tracker


class WangLemon(Tracker):
    """The rules of Wang and Lemon (2013): Casanueva et al.'s Baseline, which also collects their dialogues.

    A value's belief is the chance that at least one statement of it was heard right and no denial since.
    """

    def start(self, context: Context) -> Session:
        ontology = context.domain.ontology
        places = {word: place for place, word in enumerate(context.domain.commands)}
        belief = np.zeros(len(places))
        starts = [span.start for span in ontology.spans.values()]
        sizes = [len(values) for values in ontology.values.values()]

        def update(turn: Turn) -> np.ndarray:
            stated = np.zeros(len(places))
            for word, confidence in turn.heard.items():
                if word in places:
                    stated[places[word]] = confidence
            kept = np.ones(len(places))
            if turn.prompt.kind is Kind.CONFIRM:
                confirmed = ontology.pairs[str(turn.prompt.slot), str(turn.prompt.value)]
                stated[confirmed] += turn.heard.get(YES, 0)
                kept[confirmed] -= turn.heard.get(NO, 0)
            belief[:] = (1 - (1 - belief) * (1 - np.minimum(stated, 1))) * kept
            return belief / np.repeat(np.maximum(np.add.reduceat(belief, starts), 1), sizes)

        return update
