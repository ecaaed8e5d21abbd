"""Training, adapting and assessing on a whole corpus. These run what a recipe's stages run, in a temporary folder."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lhotse import CutSet

from acoustics.cache import Cache
from acoustics.corpora.corpus import Corpus, check_listing, read_corpus
from acoustics.corpora.cuts import list_cuts
from acoustics.corpora.listing import TRAIN
from acoustics.decoding.folds import by_speaker
from acoustics.decoding.held_out import cache_rows, decode_held_out
from acoustics.evaluation.commands import Commands, assess_commands
from acoustics.frontend.extract import extract_features, feature_bytes
from acoustics.frontend.settings import AS_SPOKEN, FeatureSettings, PerturbSettings
from acoustics.frontend.store import Utterance, read_features
from acoustics.recognition.model import Model
from acoustics.settings import NETWORKS, RecogniserSettings, preset
from acoustics.training.adaptation import Adaptation, adapt_speakers
from acoustics.training.base import align_folds, train_base
from acoustics.training.new_phones import with_lexicon
from acoustics.vocabulary import extended_lexicon, joined_lexicon
from phonetrack.errors import InputError, unknown_name
from phonetrack.names import name_key
from phonetrack.outputs import require_space
from phonetrack.parts import Parts

ADAPTING = {"adapt", "perturb", "seed"}  # the groups of settings that adapting takes


def as_corpus(corpus: Corpus | CutSet, model: Model | None = None) -> Corpus:
    """A `CutSet` is checked with the words of `model`, or without one of CMUdict."""
    if isinstance(corpus, Corpus):
        return corpus
    if model is None:
        return read_corpus(corpus)
    listing = list_cuts(corpus)
    return check_listing(listing, extended_lexicon(model.lexicon, listing.words))


def train(corpus: Corpus, preset_name: str, changes: Mapping[str, Any]) -> Model:
    settings = RecogniserSettings().updated(preset(preset_name)).updated(changes)
    NETWORKS.named(settings.network.kind)
    cuts = _training_cuts(corpus)
    settings = settings.updated({"features": settings.features_of(cuts).model_dump()})
    with _stored_features(cuts, settings.features, settings.perturb) as (utterances, kept):
        speakers = {each.label.speaker for each in utterances}
        alignments = align_folds(utterances, speakers, corpus.lexicon, settings, kept / "align")
        return Model.of(train_base(utterances, speakers, alignments, corpus.lexicon, settings)[0])


def adapt(model: Model, corpus: Corpus, changes: Mapping[str, Any]) -> tuple[Model, list[Adaptation]]:
    for name in sorted(changes.keys() - ADAPTING):
        raise InputError(f"Adapting cannot change '{name}'. It takes the settings adapt.*, perturb.* and seed.")
    model = replace(model, settings=model.settings.updated(changes))
    NETWORKS.stored(model.settings.network.kind)
    with _stored_features(_training_cuts(corpus), model.settings.features, model.settings.perturb) as (takes, kept):
        return adapt_speakers(with_lexicon(model, corpus.lexicon, takes), takes, kept / "adapt")


def commands(model: Model, corpus: Corpus, speaker: str, best: int, keep: Sequence[str]) -> Commands:
    cuts = _training_cuts(corpus)
    own = [cut for cut in cuts if name_key(cut.supervisions[0].speaker) == name_key(speaker)]
    if not own:
        raise unknown_name("speaker with training takes", speaker, {cut.supervisions[0].speaker for cut in cuts})
    with _stored_features(CutSet(own), model.settings.features, AS_SPOKEN) as (utterances, _):
        words = (
            model if model.lexicon.entries else replace(model, lexicon=joined_lexicon(model.lexicon, corpus.lexicon))
        )
        return assess_commands(words, utterances, best, keep)


def held_out_cache(model: Model, corpus: Corpus) -> Cache:
    """The corpus's training takes, each scored by a network that never saw it. Takes that all saw are left out."""
    with _stored_features(_training_cuts(corpus), model.settings.features, AS_SPOKEN) as (utterances, _):
        speakers = by_speaker(utterances)
        seen_by_all = {take for name, own in speakers.items() for take in model.ensemble(name).folds_of(own)[1]}
        decodings = decode_held_out(model, [each for each in utterances if each.take not in seen_by_all])
        rows = cache_rows([each.label for each in decodings], decodings.values())
        return Cache.of(rows, model.lexicon, dict.fromkeys(speakers, ""))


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
