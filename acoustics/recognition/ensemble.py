"""The networks that listen to one speaker, or to anyone."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from acoustics.frontend.store import Utterance
from acoustics.lexicon import Lexicon
from acoustics.recognition.calibration import Calibration, misfit
from acoustics.recognition.folds import FOLDS, Take, assign_folds, take_weights
from acoustics.recognition.hearing import Hearing, Listener, Member

# The final networks had twice the takes of those that calibrate, and may be surer: by this share with one take a
# word, by half as much with two, and so on.
SHARPENING = 0.4


@dataclass(frozen=True)
class Ensemble:
    """`final` members saw every training take and do the recognising.

    Each of `folds` saw all but one fold. They give honest scores for the training takes themselves, and
    so calibration, accuracy estimates and training dialogues.
    """

    final: tuple[Member, ...]
    folds: tuple[Member, ...]
    calibration: Calibration = field(default_factory=Calibration)

    def unseen(self, digest: str) -> tuple[Member, ...]:
        """The best members that never saw a recording, or the final ones if all did."""
        fresh = [members for members in (self.final, *zip(self.folds)) if digest not in members[0].seen]
        return fresh[0] if fresh else self.final

    def folds_of(self, utterances: Sequence[Utterance]) -> tuple[dict[Take, int], set[Take]]:
        """For each take a fold whose member never saw it; and the takes that have none."""
        folds, flattered = assign_folds(utterances), set()
        unseen = {take: set(range(FOLDS)) for take in folds}
        for each in utterances:
            unseen[each.take] -= {k for k, member in enumerate(self.folds) if each.label.digest in member.seen}
        for take, free in unseen.items():
            if not free:
                flattered.add(take)
            elif folds[take] not in free:
                folds[take] = min(free)
        return folds, flattered

    def cross_fitted(
        self, utterances: Sequence[Utterance], listener: Listener, *, calibrated: bool = False
    ) -> list[Hearing]:
        """Each utterance as the member of its fold hears it, with unscaled scores unless `calibrated`."""
        folds, _ = self.folds_of(utterances)
        calibration = self.calibration if calibrated else self.calibration._replace(scale=1)
        heard = [
            iter(listener.hear_stored([member], [u for u in utterances if folds[u.take] == k], calibration))
            for k, member in enumerate(self.folds)
        ]
        return [next(heard[folds[each.take]]) for each in utterances]

    def calibrated(self, utterances: Sequence[Utterance], hearings: Sequence[Hearing], lexicon: Lexicon) -> "Ensemble":
        """Calibrate on the unscaled `cross_fitted` hearings of `utterances`."""
        if not utterances:
            return self
        calibration = self.calibration.refitted(
            np.array([hearing.scores for hearing in hearings]),
            np.array([misfit(each.scores.max(), each.background, each.silence) for each in hearings]),
            np.array([lexicon.index[each.label.word] for each in utterances]),
            take_weights(utterances),
        )
        takes = {each.take for each in utterances if each.label.digest in self.final[0].seen}
        sharpening = 1 + SHARPENING * len({take[:2] for take in takes}) / max(len(takes), 1)
        return replace(self, calibration=calibration._replace(sharpening=sharpening))
