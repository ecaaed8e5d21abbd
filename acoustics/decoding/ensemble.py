"""The networks that recognise one speaker, or anyone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from acoustics.decoding.calibration import Calibration, unexplained_share
from acoustics.decoding.folds import FOLDS, Take, assign_folds
from acoustics.decoding.search import Decoding, Member, WordSearch
from acoustics.frontend.store import Utterance
from acoustics.lexicon import Lexicon
from acoustics.lexicon_files import Pronunciation


@dataclass(frozen=True)
class Ensemble:
    """`final` members saw every training take and do the recognising.

    Each of `folds` saw all but one fold. They give honest scores for the training takes themselves, and
    so calibration, accuracy estimates and training dialogues.
    """

    final: tuple[Member, ...]
    folds: tuple[Member, ...]
    calibration: Calibration = field(default_factory=Calibration)
    # The speaker's own, beside the lexicon's. They were learnt from all takes, so only the final members use them.
    pronunciations: Mapping[str, Pronunciation] = field(default_factory=dict)

    def unseen(self, digest: str) -> tuple[Member, ...]:
        """The best members that never saw a recording, or the final ones if all did."""
        fresh = [members for members in (self.final, *zip(self.folds)) if digest not in members[0].seen]
        return fresh[0] if fresh else self.final

    def folds_of(self, utterances: Sequence[Utterance]) -> tuple[dict[Take, int], set[Take]]:
        """For each take a fold whose member never saw it; and the takes that have none."""
        folds, seen_by_all = assign_folds(utterances), set()
        unseen = {take: set(range(FOLDS)) for take in folds}
        for each in utterances:
            unseen[each.take] -= {k for k, member in enumerate(self.folds) if each.label.digest in member.seen}
        for take, free in unseen.items():
            if not free:
                seen_by_all.add(take)
            elif folds[take] not in free:
                folds[take] = min(free)
        return folds, seen_by_all

    def cross_fitted(self, utterances: Sequence[Utterance], search: WordSearch) -> list[Decoding]:
        """Each utterance as the member of its fold decodes it, with unscaled scores."""
        folds, _ = self.folds_of(utterances)
        unscaled = replace(self, calibration=self.calibration._replace(scale=1))
        return unscaled.decode(utterances, [folds[each.take] for each in utterances], search)

    def decode(
        self, utterances: Sequence[Utterance], folds: Sequence[int | None], search: WordSearch
    ) -> list[Decoding]:
        """Each utterance as the member of the given fold decodes it, or with None as the final members do."""
        heard = {}
        for fold in set(folds):
            members = self.final if fold is None else self.folds[fold : fold + 1]
            own = [each for each, chosen in zip(utterances, folds, strict=True) if chosen == fold]
            calibration = self.calibration.final() if fold is None else self.calibration
            words = search.with_pronunciations(self.pronunciations if fold is None else {})
            heard[fold] = iter(words.decode_stored(members, own, calibration))
        return [next(heard[fold]) for fold in folds]

    def held_out_folds(self, utterances: Sequence[Utterance]) -> list[int | None]:
        """For `decode`: takes that the final members trained on are cross-fitted, and the others go to those."""
        seen = {each.take for each in utterances if each.label.digest in self.final[0].seen}
        folds, _ = self.folds_of([each for each in utterances if each.take in seen])
        return [folds.get(each.take) for each in utterances]

    @property
    def portable(self) -> Ensemble:
        final, folds = (tuple(each.portable for each in own) for own in (self.final, self.folds))
        return replace(self, final=final, folds=folds)

    def calibrated(self, utterances: Sequence[Utterance], decodings: Sequence[Decoding], lexicon: Lexicon) -> Ensemble:
        """Calibrate on the unscaled `cross_fitted` decodings of `utterances`, one of each take."""
        if not utterances:
            return self
        calibration = self.calibration.refitted(
            np.array([decoding.scores for decoding in decodings]),
            np.array([unexplained_share(each.scores.max(), each.background, each.silence) for each in decodings]),
            np.array([lexicon.index[each.label.word] for each in utterances]),
        )
        return replace(self, calibration=calibration)
