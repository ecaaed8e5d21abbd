"""Alignments: the state of every frame of a recording. Time-scaled copies stretch their recording's."""

from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path

import numpy as np

from acoustics.frontend.copies import stretched
from acoustics.frontend.speech import speech_region
from acoustics.frontend.store import Utterance
from acoustics.lexicon import STATES_PER_PHONE
from phonetrack.parts import Parts
from phonetrack.storage import Format, whole
from phonetrack.workers import in_batches

FORMAT = Format("alignments", 1)
SHARD = 2048  # recordings

Alignments = dict[str, np.ndarray]  # by recording id
RegionAligner = Callable[[list[tuple[Utterance, np.ndarray]]], list[np.ndarray]]


def align_recordings(utterances: Sequence[Utterance], bins: int, align: RegionAligner) -> Alignments:
    """Align the speech regions of the utterances at rate 1, and call the rest silence.

    A recording through which its word has no path is left out.
    """

    def batch(some: Sequence[Utterance]) -> list[np.ndarray | None]:
        regions, firsts = zip(*(speech_region(each.features(), bins) for each in some), strict=True)
        paths = align(list(zip(some, regions, strict=True)))
        return [
            np.pad(path, (first, each.frames - first - len(path))) if len(path) else None
            for each, path, first in zip(some, paths, firsts, strict=True)
        ]

    originals = [each for each in utterances if each.label.rate == 1]
    paths = in_batches(batch, originals, "")
    return {each.label.recording: path for each, path in zip(originals, paths, strict=True) if path is not None}


def align_in_shards(
    align: Callable[[Sequence[Utterance]], Alignments], utterances: Sequence[Utterance], kept: Parts
) -> Alignments:
    def write(some: Sequence[Utterance], folder: Path) -> None:
        write_alignments(folder / "alignments.h5", align(some))

    folders = kept.compute(
        write, list(batched((each for each in utterances if each.label.rate == 1), SHARD)), "aligning"
    )
    return {name: path for each in folders for name, path in read_alignments(each / "alignments.h5").items()}


def path_of(utterance: Utterance, alignments: Alignments) -> np.ndarray:
    return stretched(alignments[utterance.label.recording], utterance.frames)


def phone_bounds(path: np.ndarray) -> np.ndarray:
    """The first frame of each phone on a path of states, and the number of frames."""
    before, after = path[:-1], path[1:]
    other_phone = before // STATES_PER_PHONE != after // STATES_PER_PHONE
    same_again = (after < before) & (after >= STATES_PER_PHONE)
    return np.concatenate([[0], np.flatnonzero(other_phone | same_again) + 1, [len(path)]])


def write_alignments(path: Path, alignments: Alignments) -> None:
    paths = [np.zeros(0, np.int16), *alignments.values()]
    names = np.array(list(alignments), np.dtypes.StringDType())
    FORMAT.write_hdf5(
        path, {"recordings": names, "states": np.hstack(paths), "offsets": np.cumsum(list(map(len, paths)))}
    )


def read_alignments(path: Path) -> Alignments:
    with FORMAT.open_hdf5(path) as file:
        paths = np.split(file["states"][:], file["offsets"][1:])[:-1]
        return dict(zip(whole(file["recordings"]), paths, strict=True))
