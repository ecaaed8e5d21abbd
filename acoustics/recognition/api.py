"""The library's calls on whole corpora. Each takes a `Corpus` or any lhotse `CutSet`.

torch and lhotse load only in the calls that need them, and not to recognise or align the entries of a listing.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from acoustics.corpora.labels import checked_labels
from acoustics.corpora.listing import Entry, Fault, Listing, describe_faults, require_no_fatal
from acoustics.decoding.recogniser import Recognition
from acoustics.decoding.times import Times
from acoustics.recognition.corpus_recognition import align_entries, log, recognize_entries
from acoustics.recognition.model import Model
from phonetrack.errors import InputError, needing_the_full_install

if TYPE_CHECKING:
    from lhotse import CutSet

    from acoustics.corpora.corpus import Corpus
    from acoustics.evaluation.commands import Commands
    from acoustics.training.adaptation import Adaptation


@needing_the_full_install()
def train(corpus: Corpus | CutSet, *, preset: str = "default", changes: Mapping[str, Any] | None = None) -> Model:
    """Train on the corpus's training takes. `changes` overrides the preset, as in {"train": {"epochs": 5}}."""
    from acoustics.recognition import corpus_training as training

    return training.train(training.as_corpus(corpus), preset, changes or {})


@needing_the_full_install()
def adapt(
    model: Model, corpus: Corpus | CutSet, *, changes: Mapping[str, Any] | None = None
) -> tuple[Model, list[Adaptation]]:
    """A new model, retrained for each speaker on their training takes. It knows the corpus's words too."""
    from acoustics.recognition import corpus_training as training

    return training.adapt(model, training.as_corpus(corpus, model), changes or {})


@needing_the_full_install()
def commands(
    model: Model, corpus: Corpus | CutSet, speaker: str, *, best: int = 10, keep: Sequence[str] = ()
) -> Commands:
    """Assess a speaker's training takes, and choose their `best` words, among them those to `keep`."""
    from acoustics.recognition import corpus_training as training

    return training.commands(model, training.as_corpus(corpus, model), speaker, best, keep)


def recognize_all(
    model: Model,
    entries: Sequence[Entry] | Corpus | CutSet,
    *,
    speaker: str | None = None,
    words: Sequence[str] | None = None,
    alone: bool = False,
) -> Iterator[tuple[Entry, Recognition | Fault]]:
    """Recognise a corpus, or the entries of a `list_corpus`, in order. Their words are never looked at,
    except that without `words` they are what `english` chooses among.

    Unless `alone`, a speaker who is new to the model and has many recordings is heard by networks adapted to those.
    """
    listed = entries if isinstance(entries, Sequence) else _listing(entries).entries
    return ((entry, result) for entry, result, _ in recognize_entries(model, listed, speaker, words, alone))


def align(model: Model, corpus: Listing | Corpus | CutSet) -> Iterator[Times]:
    """The word and phone times of every usable recording. The others are logged."""
    listing = _listing(corpus)
    model = model.for_words(listing.words)
    listing = checked_labels(listing, model.lexicon, dev=True)
    require_no_fatal(listing.faults)
    faults, count = list(listing.faults), 0
    for result in align_entries(model, listing.entries):
        if isinstance(result, Fault):
            faults.append(result)
        else:
            count += 1
            yield result
    if not count:
        raise InputError(describe_faults(faults) or "The corpus lists no recordings.")
    for message in filter(None, [*listing.notes, describe_faults(faults)]):
        log.warning("%s", message)


def _listing(corpus: Listing | Corpus | CutSet) -> Listing:
    if isinstance(corpus, Listing):
        return corpus
    from acoustics.corpora.corpus import Corpus
    from acoustics.corpora.cuts import list_cuts

    if isinstance(corpus, Corpus):  # whose commands were allowed when it was read
        return list_cuts(corpus.require_usable().cuts, allow_commands=True)
    return list_cuts(corpus)
