"""The word error of recognised recordings, with those that trained the model counted apart."""

from collections.abc import Sequence
from typing import NamedTuple

from acoustics.corpora.labels import by_speaker_and_word
from acoustics.corpora.listing import Entry
from acoustics.corpora.recordings import Usable, read_recordings
from acoustics.decoding.recogniser import Recogniser
from phonetrack.workers import in_batches


class Scored(NamedTuple):
    entry: Entry  # with the word that was said
    digest: str
    heard: str


def describe_word_error(model: Recogniser, results: Sequence[Scored], among: Sequence[str]) -> str:
    """`among` are the words that competed."""

    def figure(some: Sequence[Scored]) -> str:
        errors = sum(each.heard != each.entry.word for each in some)
        return f"{errors} of {len(some)} ({100 * errors / len(some):.2f}%)"

    lines = [f"Word error: {figure(results)}, among {len(among)} words."]
    if outside := sum(each.entry.word not in among for each in results):
        lines.append(f"{outside} recordings are of other words than those, and count as errors.")
    trained = _of_training_takes(model, results)
    if others := [each for each in results if trained and each.entry not in trained]:
        lines.append(f"The model trained on the takes of {len(trained)} recordings. On the others: {figure(others)}.")
    elif trained:
        lines.append("The model trained on all of these takes, so this says nothing of new ones.")
    return "\n".join(lines)


def _of_training_takes(model: Recogniser, results: Sequence[Scored]) -> set[Entry]:
    """The recordings that the model saw, and those that are another microphone or a copy of one that it saw."""
    seen = {name: model.ensemble(name).final[0].seen for name in {each.entry.speaker for each in results}}
    trained = {each.entry for each in results if each.digest in seen[each.entry.speaker]}

    def with_whole_takes(entries: list[Entry]) -> list[Entry]:
        numbered, found, _ = read_recordings(entries, model.lexicon)
        digests = [each.digest if isinstance(each, Usable) else "" for each in found]
        takes = {each.take for each, digest in zip(numbered, digests, strict=True) if digest in seen[each.speaker]}
        return [entry for entry, each in zip(entries, numbered, strict=True) if each.take in takes]

    groups = by_speaker_and_word([each.entry for each in results])
    mixed = [own for own in groups if not trained.isdisjoint(own) and not trained.issuperset(own)]
    return trained.union(*in_batches(lambda some: map(with_whole_takes, some), mixed, "", 4))
