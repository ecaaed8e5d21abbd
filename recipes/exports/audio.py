"""A run's time-scaled copies as real audio files, which other tools can read."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from lhotse import AudioSource, MonoCut, Recording
from lhotse.utils import fastcopy

from acoustics.audio import resampled
from acoustics.corpora.listing import TRAIN
from acoustics.frontend.copies import scaled_id
from acoustics.frontend.extract import AS_SPOKEN, PerturbSettings, cut_samples
from acoustics.frontend.tempo import time_scale
from acoustics.kaldi.files import kaldi_ids
from phonetrack.errors import InputError
from phonetrack.workers import in_batches
from recipes.stages.run import Run


def write_audio(run: Run, folder: Path, *, originals: bool) -> Iterator[MonoCut]:
    """Write 16-bit WAV files of the time-scaled training takes, and yield their cuts with paths below `folder`."""
    if not all(cut.has_recording for cut in run.cuts):
        raise InputError("This run was made from Kaldi's features, so it has no audio to export.")
    perturb = PerturbSettings(**run.summary("perturb")) if run.has("perturb") else AS_SPOKEN
    rate = (
        run.summary("features")["sample_rate"]
        if run.has("features")
        else run.recipe.features.resolved(run.cuts).sample_rate
    )
    names = kaldi_ids({cut.id: cut.supervisions[0].speaker for cut in run.cuts})
    (folder / "audio").mkdir()

    def copies(cut: MonoCut) -> Iterator[MonoCut]:
        said, samples = cut.supervisions[0], resampled(cut_samples(cut), cut.sampling_rate, rate)
        for speed in perturb.rates:
            if not (originals if speed == 1 else said.split == TRAIN):
                continue
            scaled, name = time_scale(samples, rate, speed, perturb.method), scaled_id(cut.id, speed)
            path, seconds = f"audio/{scaled_id(names[cut.id][0], speed)}.wav", len(scaled) / rate
            soundfile.write(folder / path, (32768 * scaled).round().clip(-32768, 32767).astype(np.int16), rate)
            custom = said.custom | {"rate": speed}
            label = fastcopy(said, id=name, recording_id=name, duration=seconds, channel=0, custom=custom)
            recording = Recording(name, [AudioSource("file", [0], path)], rate, len(scaled), seconds)
            yield MonoCut(name, 0, seconds, 0, [label], recording=recording)

    for written in in_batches(lambda some: [list(copies(cut)) for cut in some], list(run.cuts), "writing audio"):
        yield from written
