"""Retraining a recogniser for one speaker."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from acoustics.decoding.ensemble import Ensemble
from acoustics.decoding.folds import by_speaker, one_of_each_take
from acoustics.decoding.recogniser import Recogniser
from acoustics.decoding.search import Member
from acoustics.frontend.store import Utterance
from acoustics.lexicon import Lexicon
from acoustics.settings import NETWORKS, RecogniserSettings
from acoustics.training.conversion import trainable
from acoustics.training.own_pronunciations import with_pronunciations
from acoustics.training.realignment import network_alignments
from acoustics.training.trainer import Trainer
from phonetrack.names import find_name
from phonetrack.parts import Parts
from phonetrack.progress import tracked
from phonetrack.tensors import weights_of
from phonetrack.weights import read_weights, write_weights

# So that words with no takes are not forgotten, weights go back toward the base's by this times those words' share.
RETREAT = 0.45
WEIGHTS = "weights.safetensors"


class Adaptation(NamedTuple):
    """Accuracies are on the speaker's takes, each scored by a network that never saw it."""

    speaker: str
    takes: int
    before: float | None  # None if no take could be held out
    after: float | None
    kept_base: bool
    single_takes: bool = False
    among: int = 0  # how many words competed

    def __str__(self) -> str:
        if self.before is None or self.after is None:
            return f"{self.speaker}: adapted on {self.takes} takes, none of which could be held out."
        verdict = " That is no better, so the base is kept." if self.kept_base else ""
        if self.single_takes and not self.kept_base:
            verdict = " With one take a word, that is for words with none; those given gain more."
        elif self.after < self.before and not self.kept_base:
            verdict = " Judged by the confidences that is within chance, so it is adapted."
        change = f"{self.before:.1%} before adapting on {self.takes} takes, {self.after:.1%} after"
        return f"{self.speaker}: held-out accuracy {change}, among all {self.among} words of the model.{verdict}"


class _Job(NamedTuple):
    """One member to retrain."""

    member: Member
    takes: list[Utterance]
    seed: tuple[int, ...]


def adapt_speakers[R: Recogniser](model: R, utterances: Sequence[Utterance], kept: Parts) -> tuple[R, list[Adaptation]]:
    """A new model with its own networks for each speaker of `utterances`, wherever those are better."""
    own = dict(sorted(by_speaker(utterances).items()))
    starts = {speaker: _starting_point(model, speaker, takes) for speaker, takes in own.items()}
    jobs = [each for speaker, takes in own.items() for each in _jobs(starts[speaker], takes, model.settings.seed)]
    members = iter(_retrained(jobs, model.lexicon, model.settings, kept))
    speakers = {name: ensemble for name, ensemble in model.speakers.items() if not find_name(name, own)}
    reports = []
    for speaker, start in tracked(starts.items(), "comparing", len(starts)):
        folds, final = (tuple(next(members) for _ in each) for each in (start.folds, start.final))
        speakers[speaker], report = _better(model, start, replace(start, final=final, folds=folds), own[speaker])
        reports.append(report)
    return replace(model, speakers=speakers), reports


def _starting_point(model: Recogniser, speaker: str, utterances: Sequence[Utterance]) -> Ensemble:
    """If we have all that the speaker's own networks learnt from, they start afresh from the general ones."""
    current = model.ensemble(speaker)
    afresh = current.final[0].seen - model.general.final[0].seen <= {each.label.digest for each in utterances}
    return model.general if afresh else current


def _jobs(start: Ensemble, utterances: list[Utterance], seed: int) -> list[_Job]:
    """For the members of the folds, and then for the final ones."""
    folds, name = start.folds_of(utterances)[0], utterances[0].label.speaker.encode()
    return [
        _Job(member, [each for each in utterances if folds[each.take] != number], (seed, number, *name))
        for number, member in enumerate((*start.folds, *start.final))
    ]


def _retrained(jobs: Sequence[_Job], lexicon: Lexicon, settings: RecogniserSettings, kept: Parts) -> list[Member]:
    kind = NETWORKS.stored(settings.network.kind)

    def retrain(job: _Job, folder: Path) -> None:
        assert kind  # a cluster's worker imports a user's network as it unpickles this function
        before = job.member.network.weights
        network = trainable(before, settings)
        if alignments := network_alignments(network, job.takes, lexicon):
            rng = np.random.default_rng(job.seed)
            Trainer(network, lexicon, settings.features, settings.adapt, rng).fit(job.takes, alignments)
            back = np.float32(RETREAT * (1 - len({each.label.word for each in job.takes}) / len(lexicon.words)))
            weights = weights_of(network)
            trained = [name for name, each in network.named_parameters() if each.requires_grad]
            moved = {name: weights[name] + back * (before[name] - weights[name]) for name in trained}
            frozen = {name for name, each in network.named_parameters() if not each.requires_grad}
            write_weights(folder / WEIGHTS, {name: weights[name] for name in weights.keys() - frozen} | moved)

    def loaded(job: _Job, folder: Path) -> Member:
        if not (folder / WEIGHTS).exists():
            return job.member
        weights = {**job.member.network.weights, **read_weights(folder / WEIGHTS)}
        return job.member.trained_on(replace(job.member.network, weights=weights), job.takes)

    portable = [each._replace(member=each.member.portable) for each in jobs]
    return list(map(loaded, jobs, kept.compute(retrain, portable, "adapting"), strict=True))


def _better(
    model: Recogniser, start: Ensemble, adapted: Ensemble, utterances: list[Utterance]
) -> tuple[Ensemble, Adaptation]:
    """The adapted networks or the speaker's current ones, calibrated."""
    speaker = utterances[0].label.speaker
    current, (folds, seen_by_all) = model.ensemble(speaker), start.folds_of(utterances)
    held_out = one_of_each_take([each for each in utterances if each.take not in seen_by_all])
    if not held_out:
        return adapted, Adaptation(speaker, len(folds), None, None, kept_base=False)
    before, after = _evaluated(current, held_out, model), _evaluated(adapted, held_out, model)
    # A few takes measure accuracy coarsely, so the base stays only if the confidences do not disagree.
    # With single takes, the folds are tested on words they were not given and gain far less than the whole will.
    single = len(folds) < 1.5 * len({word for _, word, _ in folds})
    # Keeping the base would also give up the words that it never heard. In both cases, harm must be beyond chance.
    novel = any(word not in current.final[0].words for _, word, _ in folds)
    harm = after.brier - before.brier
    doubt = (single or novel) * 2 * harm.std() / np.sqrt(len(harm))
    worse = bool(after.accuracy <= before.accuracy and harm.mean() > doubt)
    report = Adaptation(speaker, len(folds), before.accuracy, after.accuracy, worse, single, len(model.lexicon.words))
    return (before if worse else after).ensemble, report


class _Evaluation(NamedTuple):
    ensemble: Ensemble  # calibrated
    accuracy: float
    brier: np.ndarray  # of each utterance


def _evaluated(ensemble: Ensemble, utterances: list[Utterance], model: Recogniser) -> _Evaluation:
    decodings = ensemble.cross_fitted(utterances, model.search)
    ensemble = ensemble.calibrated(utterances, decodings, model.lexicon)
    ensemble = with_pronunciations(ensemble, utterances, decodings, model)
    confidence = softmax([ensemble.calibration.scale * decoding.scores for decoding in decodings], axis=1)
    words = [model.lexicon.index[each.label.word] for each in utterances]
    accuracy = np.mean(confidence.argmax(axis=1) == words)
    confidence[np.arange(len(words)), words] -= 1
    return _Evaluation(ensemble, float(accuracy), (confidence**2).sum(axis=1))
