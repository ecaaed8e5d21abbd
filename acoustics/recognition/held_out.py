"""Scoring stored utterances, each with networks that never saw its take."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from acoustics.cache import Row
from acoustics.frontend.store import Utterance
from acoustics.recognition.hearing import Hearing
from acoustics.recognition.model import Model
from phonetrack.progress import tracked
from phonetrack.storage import Format

FORMAT = Format("hearings", 1)


def hear_held_out(model: Model, utterances: Sequence[Utterance]) -> dict[Utterance, Hearing]:
    """Takes that the model trained on are cross-fitted. The others are heard as `Model.hear` would hear them."""
    by_speaker = defaultdict(list)
    for each in utterances:
        by_speaker[each.label.speaker].append(each)
    hearings: dict[Utterance, Hearing] = {}
    for speaker, own in tracked(by_speaker.items(), "speakers", len(by_speaker)):
        ensemble = model.ensemble(speaker)
        seen = {u.take for u in own if u.label.digest in ensemble.final[0].seen}
        trained, new = [u for u in own if u.take in seen], [u for u in own if u.take not in seen]
        hearings |= zip(trained, ensemble.cross_fitted(trained, model.listener, calibrated=True), strict=True)
        hearings |= zip(new, model.listener.hear_stored(ensemble.final, new, ensemble.calibration.final()), strict=True)
    return hearings


def cache_rows(hearings: Mapping[Utterance, Hearing]) -> list[Row]:
    labelled = ((each.label, heard) for each, heard in hearings.items())
    return [
        Row(it.id, it.speaker, it.word, it.take, it.rate, it.split, heard.scores, heard.background, heard.posteriors)
        for it, heard in labelled
    ]


def write_hearings(path: Path, hearings: Mapping[str, Hearing]) -> None:
    *columns, posteriors = zip(*hearings.values(), strict=True)
    with FORMAT.create_hdf5(path) as file:
        file.update({"id": list(hearings), **dict(zip(Hearing._fields, map(np.array, columns), strict=False))})
        file["values"], file["offsets"] = np.vstack(posteriors), np.cumsum([0, *map(len, posteriors)])


def read_hearings(path: Path) -> dict[str, Hearing]:
    with FORMAT.open_hdf5(path) as file:
        posteriors = np.split(file["values"][:], file["offsets"][1:-1])
        columns = (file[name][:] for name in Hearing._fields[:-1])
        return dict(zip(file["id"].asstr()[:], map(Hearing, *columns, posteriors), strict=True))
