"""The library's calls on whole corpora. They run what a recipe's stages run."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from lhotse import CutSet

from acoustics.cache import Cache
from acoustics.corpora.corpus import Corpus
from acoustics.corpora.labels import respelt
from acoustics.corpora.listing import TRAIN, Entry, Fault, digest_of, entry_audio, entry_matrix
from acoustics.frontend.extract import AS_SPOKEN, FeatureSettings, PerturbSettings, extract_features, feature_bytes
from acoustics.frontend.store import Utterance, read_features
from acoustics.recognition import settings as presets
from acoustics.recognition.adaptation import Adaptation, adapt_speakers
from acoustics.recognition.base import align_folds, train_base
from acoustics.recognition.commands import Commands, assess_commands
from acoustics.recognition.folds import by_speaker
from acoustics.recognition.held_out import cache_rows, hear_held_out
from acoustics.recognition.model import Model, Recognition
from acoustics.recognition.self_training import FEWEST_RECORDINGS, NotAdapted, self_trained
from acoustics.recognition.settings import RecogniserSettings
from acoustics.recognition.times import Times, cut_times
from acoustics.recognition.vocabulary import with_lexicon
from phonetrack.errors import InputError, some_of, unknown_name
from phonetrack.names import name_key
from phonetrack.outputs import require_space
from phonetrack.parts import Parts
from phonetrack.workers import in_batches

log = logging.getLogger("phonetrack")


def train(corpus: Corpus, *, preset: str = "default", changes: Mapping[str, Any] | None = None) -> Model:
    """Train on the corpus's training takes. `changes` overrides the preset, as in {"train": {"epochs": 5}}."""
    settings = RecogniserSettings().updated(presets.preset(preset)).updated(changes or {})
    cuts = _training_cuts(corpus)
    settings = settings.updated({"features": settings.features.resolved(cuts).model_dump()})
    with _stored_features(cuts, settings.features, settings.perturb) as (utterances, kept):
        speakers = {each.label.speaker for each in utterances}
        alignments = align_folds(utterances, speakers, corpus.lexicon, settings, kept / "align")
        return train_base(utterances, speakers, alignments, corpus.lexicon, settings, kept / "train")[0]


def adapt(model: Model, corpus: Corpus, *, changes: Mapping[str, Any] | None = None) -> tuple[Model, list[Adaptation]]:
    """A new model, retrained for each speaker on their training takes. It knows the corpus's words too."""
    for name in sorted((changes or {}).keys() - {"adapt", "perturb", "seed"}):
        raise InputError(f"Adapting cannot change '{name}'. It takes the settings adapt.*, perturb.* and seed.")
    model = replace(model, settings=model.settings.updated(changes or {}))
    cuts, settings = _training_cuts(corpus), model.settings
    with _stored_features(cuts, settings.features, settings.perturb) as (utterances, kept):
        return adapt_speakers(with_lexicon(model, corpus.lexicon, utterances), utterances, kept / "adapt")


def align(model: Model, corpus: Corpus) -> Iterator[Times]:
    """The word and phone times of every recording."""
    cuts = list(corpus.require_usable().cuts)
    return in_batches(lambda batch: cut_times(model, batch), cuts, "aligning")


def commands(model: Model, corpus: Corpus, speaker: str, *, best: int = 10, keep: Sequence[str] = ()) -> Commands:
    """Assess a speaker's training takes, and choose their `best` words, among them those to `keep`."""
    cuts = _training_cuts(corpus)
    own = [cut for cut in cuts if name_key(cut.supervisions[0].speaker) == name_key(speaker)]
    if not own:
        raise unknown_name("speaker with training takes", speaker, {cut.supervisions[0].speaker for cut in cuts})
    with _stored_features(CutSet(own), model.settings.features, AS_SPOKEN) as (utterances, _):
        return assess_commands(model, utterances, best, keep)


def held_out_cache(model: Model, corpus: Corpus) -> Cache:
    """The corpus's training takes, each scored by a network that never saw it. Takes that all saw are left out."""
    with _stored_features(_training_cuts(corpus), model.settings.features, AS_SPOKEN) as (utterances, _):
        speakers = by_speaker(utterances)
        seen_by_all = {take for name, own in speakers.items() for take in model.ensemble(name).folds_of(own)[1]}
        hearings = hear_held_out(model, [each for each in utterances if each.take not in seen_by_all])
        rows = cache_rows([each.label for each in hearings], hearings.values())
        return Cache.of(rows, model.lexicon, dict.fromkeys(speakers, ""))


def recognize_all(
    model: Model,
    entries: Sequence[Entry],
    *,
    speaker: str | None = None,
    words: Sequence[str] | None = None,
    alone: bool = False,
    digests: dict[Entry, str] | None = None,
) -> Iterator[tuple[Entry, Recognition | Fault]]:
    """Recognise the entries of a `list_corpus` in order. Their words are never looked at.

    Unless `alone`, a speaker who is new to the model and has many recordings is heard by networks adapted to those.
    `digests` is filled with the hash of each recording that is read.
    """
    columns = model.columns(words)
    entries = respelt([replace(each, speaker=speaker) for each in entries] if speaker else entries, model.lexicon)
    strangers = defaultdict(list)
    for entry in entries:
        if entry.speaker and model.ensemble(entry.speaker) is model.general:
            strangers[entry.speaker].append(entry)

    def readable(own: Sequence[Entry]) -> Iterator[np.ndarray]:
        found = in_batches(lambda some: [_features(it, model.settings.features, {}) for it in some], own, "reading")
        return (each for each in found if not isinstance(each, Fault))

    adapted = {}
    for name, own in strangers.items():
        if len(own) >= FEWEST_RECORDINGS and not alone:
            try:
                adapted[name] = replace(model, general=self_trained(model, readable(own), columns))
            except NotAdapted as reason:
                log.info("Not adapted to %s without labels: %s.", name, reason)
    for how, names in (
        ("by its general networks", strangers.keys() - adapted),
        ("after adapting without labels", adapted),
    ):
        if names:
            log.info("New to the model, and heard %s: %s.", how, some_of(sorted(names)))

    def recognised(entry: Entry) -> Recognition | Fault:
        if isinstance(features := _features(entry, model.settings.features, {} if digests is None else digests), Fault):
            return features
        result = model.decide(model.hear_features(features, entry.speaker), columns)
        if own := adapted.get(entry.speaker):
            # Networks that learnt from their own guesses accept those, right or wrong. So they cannot lift a rejection.
            better = own.decide(own.hear_features(features), columns)
            return better._replace(rejected=better.rejected or result.rejected)
        return result

    return zip(entries, in_batches(lambda batch: map(recognised, batch), entries, "recognising"), strict=True)


def _features(entry: Entry, settings: FeatureSettings, digests: dict[Entry, str]) -> np.ndarray | Fault:
    read = entry_audio(entry) if entry.matrix is None else entry_matrix(entry)
    if isinstance(read, Fault):
        return read
    if isinstance(read, np.ndarray):
        digests[entry] = digest_of(read)
        return settings.of_matrix(read).astype(np.float32)
    digests[entry] = digest_of(read.samples)
    return settings.of_audio(read.samples, read.rate)


def _training_cuts(corpus: Corpus) -> CutSet:
    if not (cuts := [cut for cut in corpus.require_usable().cuts if cut.supervisions[0].split == TRAIN]):
        raise InputError("The corpus has no usable training takes.")
    return CutSet(cuts)


@contextmanager
def _stored_features(
    cuts: CutSet, settings: FeatureSettings, perturb: PerturbSettings
) -> Iterator[tuple[list[Utterance], Parts]]:
    """Features in a private temporary folder, where other parts of the work may go too."""
    with TemporaryDirectory(prefix="phonetrack-", ignore_cleanup_errors=True) as folder:
        needed = feature_bytes(sum(cut.duration for cut in cuts), settings, perturb)
        require_space(Path(folder), needed, "Free some, or name a larger disk in the variable TMPDIR.")
        kept = Parts(Path(folder))
        yield read_features(extract_features(cuts, kept / "features", settings, perturb)), kept
