"""A run's time-scaled copies as real audio files, which other tools can read."""

import wave
from collections.abc import Iterator
from pathlib import Path

from lhotse import AudioSource, MonoCut, Recording
from lhotse.utils import fastcopy

from acoustics.audio import resampled
from acoustics.corpora.cuts import cut_segment
from acoustics.corpora.listing import TRAIN, digest_of
from acoustics.frontend.copies import scaled_id
from acoustics.frontend.settings import AS_SPOKEN, PerturbSettings
from acoustics.frontend.tempo import time_scale
from acoustics.kaldi_files import kaldi_ids
from phonetrack.errors import InputError
from phonetrack.file_names import FileNames
from phonetrack.workers import in_batches
from recipes.stages.run import Run


def write_audio(run: Run, folder: Path, *, originals: bool) -> Iterator[MonoCut]:
    """Write 16-bit WAV files of the time-scaled training takes, and yield their cuts with paths below `folder`.

    The recordings as spoken are yielded too. Without `originals`, those that other tools can read stay put.
    """
    if not all(cut.has_recording for cut in run.cuts):
        raise InputError("This run was made from Kaldi's features, so it has no audio to export.")
    perturb = PerturbSettings(**run.summary("perturb")) if run.has("perturb") else AS_SPOKEN
    rate = (
        run.summary("features")["sample_rate"]
        if run.has("features")
        else run.recipe.features.resolved(run.cuts).sample_rate
    )
    names = kaldi_ids({cut.id: cut.supervisions[0].speaker for cut in run.cuts})
    files = FileNames()
    paths = {
        (cut.id, speed): f"audio/{files.path_for(scaled_id(names[cut.id][0], speed), '.wav')}"
        for cut in run.cuts
        for speed in perturb.rates
    }
    (folder / "audio").mkdir()

    def copies(cut: MonoCut) -> Iterator[MonoCut]:
        said, segment = cut.supervisions[0], cut_segment(cut)
        if digest_of(segment.samples) != said.digest:
            raise InputError(f"The audio of '{cut.id}' has changed since the run. Give its `run` command again first.")
        samples = resampled(segment.samples.ravel(), cut.sampling_rate, rate)
        for speed in perturb.rates if said.split == TRAIN else (1,):
            if speed == 1 and not originals and (length := segment.file_length):
                yield fastcopy(
                    cut, recording=fastcopy(cut.recording, num_samples=length, duration=length / segment.rate)
                )
                continue
            scaled, name = time_scale(samples, rate, speed, perturb.method), scaled_id(cut.id, speed)
            path, seconds = paths[cut.id, speed], len(scaled) / rate
            pcm = (32768 * scaled).round().clip(-32768, 32767).astype("<i2")
            with (folder / path).open("wb") as file, wave.open(file, "wb") as writer:
                writer.setparams((1, pcm.itemsize, rate, len(pcm), "NONE", ""))
                writer.writeframes(pcm.data)
            custom = said.custom | {"rate": speed}
            label = fastcopy(said, id=name, recording_id=name, duration=seconds, channel=0, custom=custom)
            recording = Recording(name, [AudioSource("file", [0], path)], rate, len(scaled), seconds)
            yield MonoCut(name, 0, seconds, 0, [label], recording=recording)

    for written in in_batches(lambda some: [list(copies(cut)) for cut in some], list(run.cuts), "writing audio"):
        yield from written
