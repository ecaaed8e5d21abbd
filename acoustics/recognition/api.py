"""The library's calls from a corpus to a model. They run what a recipe's stages run."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from acoustics.corpora.corpus import Corpus
from acoustics.corpora.importers import list_corpus
from acoustics.corpora.listing import TRAIN, Entry, Fault, entry_audio
from acoustics.frontend.extract import extract_features
from acoustics.frontend.store import Utterance, read_features
from acoustics.recognition import settings as presets
from acoustics.recognition.base import align_folds, train_base
from acoustics.recognition.model import Model, Recognition
from acoustics.recognition.settings import RecogniserSettings
from phonetrack.errors import InputError, some_of
from phonetrack.text import plain_word
from phonetrack.workers import in_batches


def train(corpus: Corpus, *, preset: str = "default", changes: Mapping[str, Any] | None = None) -> Model:
    """Train on the corpus's training takes. `changes` overrides the preset, as in {"train": {"epochs": 5}}."""
    settings = RecogniserSettings().updated(presets.preset(preset)).updated(changes or {})
    settings = settings.updated({"features": settings.features.resolved(corpus.cuts).model_dump()})
    with training_features(corpus, settings) as utterances:
        speakers = {each.label.speaker for each in utterances}
        alignments = align_folds(utterances, speakers, corpus.lexicon, settings)
        return train_base(utterances, speakers, alignments, corpus.lexicon, settings)[0]


def recognize_all(
    model: Model, paths: Iterable[Path], *, speaker: str | None = None, words: Sequence[str] | None = None
) -> Iterator[tuple[Entry, Recognition | Fault]]:
    """Recognise audio files and corpora in order, each recording as if it were alone."""
    model.columns(words)
    listed = [entry for path in paths for entry in list_corpus(path).entries]
    entries = [replace(each, speaker=speaker or each.speaker, word=plain_word(each.word)) for each in listed]
    if strangers := sorted(
        name for name in {e.speaker for e in entries} if name and model.ensemble(name) is model.general
    ):
        logging.getLogger("phonetrack").info(
            "New to the model, and heard by its general networks: %s.", some_of(strangers)
        )

    def recognised(entry: Entry) -> Recognition | Fault:
        if isinstance(audio := entry_audio(entry), Fault):
            return audio
        return model.recognize(audio.samples, audio.rate, speaker=entry.speaker, words=words)

    return zip(entries, in_batches(lambda batch: map(recognised, batch), entries, "recognising"), strict=True)


@contextmanager
def training_features(corpus: Corpus, settings: RecogniserSettings) -> Iterator[list[Utterance]]:
    """The features of the training takes, in a private temporary file."""
    cuts = corpus.require_usable().cuts.filter(lambda cut: cut.supervisions[0].split == TRAIN).to_eager()
    if not len(cuts):
        raise InputError("The corpus has no usable training takes.")
    with TemporaryDirectory(prefix="phonetrack-") as folder:
        extract_features(cuts, Path(folder, "features.h5"), settings.features, settings.perturb)
        yield read_features(Path(folder, "features.h5"))
