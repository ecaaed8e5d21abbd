"""Scoring stored utterances, each with networks that never saw its take."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from pathlib import Path

import numpy as np

from acoustics.cache import Cache, Row, write_cache
from acoustics.decoding.ensemble import Ensemble
from acoustics.decoding.folds import by_speaker
from acoustics.decoding.recogniser import Recogniser
from acoustics.decoding.search import Decoding
from acoustics.frontend.store import Label, Utterance
from acoustics.lexicon import Lexicon
from phonetrack.parts import Parts
from phonetrack.progress import tracked
from phonetrack.storage import Format, whole

FORMAT = Format("hearings", 1)
SHARD = 2048  # utterances

_Shard = tuple[Ensemble, Sequence[Utterance], Sequence[int | None]]


def decode_held_out(model: Recogniser, utterances: Sequence[Utterance]) -> dict[Utterance, Decoding]:
    """Takes that the model trained on are cross-fitted. The others are heard as `Recogniser.hear` would hear them."""
    decodings: dict[Utterance, Decoding] = {}
    for ensemble, some, folds in _shards(model, utterances):
        decodings |= zip(some, ensemble.decode(some, folds, model.search), strict=True)
    return decodings


def store_held_out(model: Recogniser, utterances: Sequence[Utterance], kept: Parts) -> list[Path]:
    """`decode_held_out` into files."""
    search = model.search

    def write(shard: _Shard, folder: Path) -> None:
        ensemble, some, folds = shard
        *columns, posteriors = zip(*ensemble.decode(some, folds, search), strict=True)
        datasets = {"id": [each.label.id for each in some], **dict(zip(Decoding._fields, columns, strict=False))}
        steps = {"values": np.vstack(posteriors), "offsets": np.cumsum([0, *map(len, posteriors)])}
        FORMAT.write_hdf5(folder / "hearings.h5", datasets | steps)

    return [folder / "hearings.h5" for folder in kept.compute(write, list(_shards(model, utterances)), "decoding")]


def cache_stored(
    path: Path, stored: Sequence[Path], labels: Mapping[str, Label], lexicon: Lexicon, groups: Mapping[str, str]
) -> None:
    """Write a cache from the files of `store_held_out`, one at a time. `labels` are by id."""

    def size(source: Path) -> tuple[int, int]:
        with FORMAT.open_hdf5(source) as file:
            return len(file["id"]), len(file["values"])

    def piece(source: Path) -> Cache:
        with FORMAT.open_hdf5(source) as file:
            posteriors = np.split(file["values"][:], file["offsets"][1:-1])
            decodings = map(Decoding, *(file[name][:] for name in Decoding._fields[:-1]), posteriors, strict=True)
            own = [labels[name] for name in whole(file["id"])]
            return Cache.of(cache_rows(own, decodings), lexicon, {it.speaker: groups.get(it.speaker, "") for it in own})

    rows, steps = np.sum(list(map(size, stored)), axis=0)
    write_cache(path, map(piece, tracked(stored, "caching", len(stored))), rows, steps)


def cache_rows(labels: Iterable[Label], decodings: Iterable[Decoding]) -> list[Row]:
    return [
        Row(
            it.id,
            it.speaker,
            it.word,
            it.take,
            it.rate,
            it.split,
            own.scores,
            own.background,
            own.posteriors,
            own.least_score,
        )
        for it, own in zip(labels, decodings, strict=True)
    ]


def _shards(model: Recogniser, utterances: Sequence[Utterance]) -> Iterator[_Shard]:
    for speaker, own in by_speaker(utterances).items():
        ensemble = model.ensemble(speaker)
        for some, folds in zip(batched(own, SHARD), batched(ensemble.held_out_folds(own), SHARD), strict=True):
            yield ensemble.portable, some, folds
