"""Retraining a recogniser for one speaker."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from acoustics.frontend.store import Utterance
from acoustics.network.decoding import network_alignments
from acoustics.network.training import Trainer
from acoustics.recognition.ensemble import Ensemble
from acoustics.recognition.folds import FOLDS, take_weights
from acoustics.recognition.hearing import Member
from acoustics.recognition.model import Model
from phonetrack.progress import tracked
from phonetrack.workers import in_parallel

# So that words with no takes are not forgotten, weights go back toward the base's by this times those words' share.
RETREAT = 0.45


class Adaptation(NamedTuple):
    """Accuracies are on the speaker's takes, each scored by a network that never saw it."""

    speaker: str
    takes: int
    before: float | None  # None if no take could be held out
    after: float | None
    kept_base: bool
    single_takes: bool = False

    def __str__(self) -> str:
        if self.before is None or self.after is None:
            return f"{self.speaker}: adapted on {self.takes} takes, none of which could be held out."
        verdict = " That is no better, so the base is kept." if self.kept_base else ""
        if self.single_takes and not self.kept_base:
            verdict = " With one take a word, that is for words with none; those given gain more."
        elif self.after < self.before and not self.kept_base:
            verdict = " Judged by the confidences that is within chance, so it is adapted."
        change = f"{self.before:.1%} before adapting on {self.takes} takes, {self.after:.1%} after"
        return f"{self.speaker}: held-out accuracy {change}.{verdict}"


def adapt_speakers(model: Model, utterances: Sequence[Utterance]) -> tuple[Model, list[Adaptation]]:
    """A new model with its own networks for each speaker of `utterances`, wherever those are better."""
    by_speaker = defaultdict(list)
    for each in utterances:
        by_speaker[each.label.speaker].append(each)
    given = {speaker.lower() for speaker in by_speaker}
    speakers = {name: own for name, own in model.speakers.items() if name.lower() not in given}
    reports = []
    for speaker in tracked(sorted(by_speaker), "adapting", len(by_speaker)):
        speakers[speaker], report = _adapt(model, speaker, by_speaker[speaker])
        reports.append(report)
    return replace(model, speakers=speakers), reports


def _adapt(model: Model, speaker: str, utterances: list[Utterance]) -> tuple[Ensemble, Adaptation]:
    current = start = model.ensemble(speaker)
    if current.final[0].seen <= model.general.final[0].seen | {each.label.digest for each in utterances}:
        start = model.general  # we have all that the speaker's networks learnt from, so they start afresh
    folds, flattered = start.folds_of(utterances)

    def retrained(job: tuple[int, Member, list[Utterance]]) -> Member:
        stream, member, takes = job
        network = copy.deepcopy(member.network)
        if not (alignments := network_alignments(network, takes, model.lexicon)):
            return member
        rng = np.random.default_rng([model.settings.seed, stream, *speaker.encode()])
        Trainer(network, model.lexicon, model.settings.features, model.settings.adapt, rng).fit(takes, alignments)
        given = len({each.label.word for each in takes}) / len(model.lexicon.words)
        network.retreat(member.network, RETREAT * (1 - given))
        return member.having_learnt(network, takes)

    jobs = [(k, start.folds[k], [u for u in utterances if folds[u.take] != k]) for k in range(FOLDS)]
    jobs += [(FOLDS + k, member, utterances) for k, member in enumerate(start.final)]
    members = tuple(in_parallel(retrained, jobs))
    adapted = Ensemble(members[FOLDS:], members[:FOLDS], start.calibration)

    held_out = [each for each in utterances if each.label.rate == 1 and each.take not in flattered]
    if not held_out:
        return adapted, Adaptation(speaker, len(folds), None, None, kept_base=False)
    before, after = _judged(current, held_out, model), _judged(adapted, held_out, model)
    # A few takes measure accuracy coarsely, so the base stays only if the confidences do not disagree.
    # With single takes, the folds are tested on words they were not given and gain far less than the whole will.
    single = len(folds) < 1.5 * len({word for _, word, _ in folds})
    # Keeping the base would also give up the words that it never heard. In both cases, harm must be beyond chance.
    novel = any(word not in current.final[0].words for _, word, _ in folds)
    harm, weights = after.brier - before.brier, take_weights(held_out)
    doubt = (single or novel) * 2 * harm.std() / np.sqrt(weights.sum())
    worse = bool(after.accuracy <= before.accuracy and np.average(harm, weights=weights) > doubt)
    report = Adaptation(speaker, len(folds), before.accuracy, after.accuracy, worse, single)
    return (before if worse else after).ensemble, report


class _Judgement(NamedTuple):
    ensemble: Ensemble  # calibrated
    accuracy: float
    brier: np.ndarray  # of each utterance


def _judged(ensemble: Ensemble, utterances: list[Utterance], model: Model) -> _Judgement:
    hearings = ensemble.cross_fitted(utterances, model.listener)
    ensemble = ensemble.calibrated(utterances, hearings, model.lexicon)
    confidence = softmax([ensemble.calibration.scale * hearing.scores for hearing in hearings], axis=1)
    words, weights = [model.lexicon.index[each.label.word] for each in utterances], take_weights(utterances)
    accuracy = np.average(confidence.argmax(axis=1) == words, weights=weights)
    confidence[np.arange(len(words)), words] -= 1
    return _Judgement(ensemble, float(accuracy), (confidence**2).sum(axis=1))
