"""Training a new recogniser."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from acoustics.decoding.ensemble import Ensemble
from acoustics.decoding.folds import FOLDS, one_of_each_take, outside_folds, split_validation
from acoustics.decoding.recogniser import Recogniser
from acoustics.decoding.search import Member
from acoustics.frontend.store import Utterance
from acoustics.hmm.alignments import Alignments, align_in_shards
from acoustics.kaldi.alignments import import_alignments
from acoustics.lexicon import Lexicon
from acoustics.settings import RecogniserSettings
from acoustics.training.checkpoint import Epoch
from acoustics.training.conversion import graph_of, new_network, stored
from acoustics.training.english_start import english_recordings, start_from_english
from acoustics.training.examples import Example
from acoustics.training.flat_start import Aligner, training_sample
from acoustics.training.networks import Network
from acoustics.training.own_pronunciations import with_pronunciations
from acoustics.training.realignment import network_alignments
from acoustics.training.trainer import Trainer
from phonetrack.errors import InputError
from phonetrack.parts import Parts
from phonetrack.workers import anywhere, in_parallel

# The final networks go on from the folds' networks, for this share of their epochs and learning rate.
FINAL_EPOCHS, FINAL_RATE = 0.5, 0.7
STATISTICS_RECORDINGS = 2000


def align_folds(
    utterances: Sequence[Utterance],
    targets: Collection[str],
    lexicon: Lexicon,
    settings: RecogniserSettings,
    kept: Parts,
) -> list[Alignments]:
    """For each fold, flat-start alignments that owe nothing to that fold's takes of the `targets`."""
    parts = outside_folds(utterances, targets)
    if not all(parts):
        raise InputError("Training needs at least two takes by one speaker.")
    if source := settings.align.alignments:
        table = Path(settings.align.table) if settings.align.table else None
        found = import_alignments(Path(source), table, utterances, lexicon)
        return [
            {u.label.recording: found[u.label.recording] for u in part if u.label.recording in found} for part in parts
        ]
    samples = [training_sample(part, settings.align) for part in parts]
    aligners = list(anywhere(lambda sample: Aligner(sample, lexicon, settings.features.bins, settings.align), samples))
    return [align_in_shards(aligners[fold].align, parts[fold], kept / str(fold)) for fold in range(FOLDS)]


def train_base(
    utterances: Sequence[Utterance],
    targets: Collection[str],
    alignments: Sequence[Alignments],
    lexicon: Lexicon,
    settings: RecogniserSettings,
    kept: Parts | None = None,
) -> tuple[Recogniser, list[list[Epoch]]]:
    """A model in which every take of the `targets` is unseen by one fold's network, and those networks' epochs.

    With `kept`, training saves its state there and goes on from any that it finds.
    """
    parts, graph = outside_folds(utterances, targets), graph_of(new_network(settings, lexicon.states))
    digests = {each.label.digest for each in utterances}
    seen_before = english_recordings() & digests if settings.starts_from_english else frozenset()

    def train(fold: int) -> tuple[Member, Member, list[Epoch]]:
        rng, own = np.random.default_rng([settings.seed, fold]), kept and kept / str(fold)
        training, validation = split_validation(parts[fold], rng)
        network = measured_network(training, alignments[fold], lexicon, settings, rng)
        history = Trainer(network, lexicon, settings.features, settings.train, rng).fit(
            training, alignments[fold], validation, own and own / "fold"
        )
        member = Member(first := stored(network, graph), seen_before).trained_on(first, parts[fold])
        if settings.train.realign:
            paths = network_alignments(network, utterances, lexicon, own and own / "alignments")
        else:
            paths = {name: path for each in (*alignments, alignments[fold]) for name, path in each.items()}
        changes = {
            "epochs": max(round(FINAL_EPOCHS * len(history)), 1),
            "learning_rate": FINAL_RATE * settings.train.learning_rate,
            "realign": False,
        }
        Trainer(network, lexicon, settings.features, settings.train.updated(changes), rng).fit(
            utterances, paths, kept=own and own / "final"
        )
        return member.trained_on(stored(network, graph), utterances), member, history

    final, folds, histories = zip(*in_parallel(train, range(FOLDS)), strict=True)
    model = Recogniser(lexicon, settings, Ensemble(final, folds))
    return _calibrated(model, [u for u in utterances if u.label.speaker in targets]), list(histories)


def measured_network(
    utterances: Sequence[Utterance],
    alignments: Alignments,
    lexicon: Lexicon,
    settings: RecogniserSettings,
    rng: np.random.Generator,
) -> Network:
    network = new_network(settings, lexicon.states, int(rng.integers(2**32)))
    aligned = [each for each in utterances if each.label.rate == 1 and each.label.recording in alignments]
    sample = [aligned[index] for index in rng.permutation(len(aligned))[:STATISTICS_RECORDINGS]]
    network.measure([Example.of(each, alignments, settings.features.bins) for each in sample])
    network.load_pretrained()
    if settings.starts_from_english:
        start_from_english(network, lexicon)
    return network


def _calibrated(model: Recogniser, utterances: Sequence[Utterance]) -> Recogniser:
    """Calibrate for anyone on all speakers' held-out takes, and from there for each speaker on their own."""
    originals = one_of_each_take(utterances)
    decodings = model.general.cross_fitted(originals, model.search)
    general = model.general.calibrated(originals, decodings, model.lexicon)
    speakers = {}
    for speaker in sorted({each.label.speaker for each in originals}):
        own = [index for index, each in enumerate(originals) if each.label.speaker == speaker]
        takes, heard = [originals[i] for i in own], [decodings[i] for i in own]
        speakers[speaker] = with_pronunciations(general.calibrated(takes, heard, model.lexicon), takes, heard, model)
    return replace(model, general=replace(general, calibration=general.calibration.for_strangers()), speakers=speakers)
