"""A run's corpus and results in the forms that Kaldi and lhotse read."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile
from lhotse import AudioSource, CutSet, MonoCut, Recording, RecordingSet, SupervisionSet
from lhotse.utils import fastcopy

from acoustics.audio import resampled
from acoustics.corpora.listing import TRAIN
from acoustics.frontend.extract import AS_SPOKEN, PerturbSettings, cut_samples
from acoustics.frontend.store import Utterance
from acoustics.frontend.tempo import scaled_id, time_scale
from acoustics.hmm.alignments import path_of, read_alignments
from acoustics.kaldi.data import write_data_directory, write_dictionary
from acoustics.kaldi.files import archive_writer, kaldi_ids
from acoustics.kaldi.states import state_table
from acoustics.lexicon import STATES_PER_PHONE
from acoustics.recognition.hearing import whole_frames
from acoustics.recognition.model import Model
from phonetrack.errors import InputError
from phonetrack.progress import tracked
from phonetrack.storage import new_folder
from phonetrack.workers import in_batches
from recipes.stages.run import Run


def export_kaldi(run: Run, out: Path) -> None:
    """Write to a new folder all that the run has made so far. docs/kaldi.md lists the files."""
    out = out.resolve()
    with new_folder(out) as draft:
        written = list(_write_audio(run, draft, originals=True))
        names = {cut.id: Path(cut.recording.sources[0].source).stem for cut in written}
        write_dictionary(draft / "data/local/dict", run.lexicon)
        for split in sorted({cut.supervisions[0].split for cut in written}):
            cuts = [cut for cut in written if cut.supervisions[0].split == split]
            write_data_directory(draft / "data" / split, cuts, names, out)
            if run.has("features"):
                utterances = [each for each in run.utterances if each.label.split == split and each.label.id in names]
                _write_archives(run, sorted(utterances, key=lambda each: names[each.label.id]), names, draft, out)
        if run.has("features"):
            settings = run.summary("features")
            options = f"--sample-frequency={settings['sample_rate']}\n--num-mel-bins={settings['bins']}\n--dither=0\n"
            (draft / "fbank.conf").write_text(options, encoding="utf-8")
        (draft / "states.txt").write_text(state_table(run.lexicon), encoding="utf-8")
        (draft / "phones.txt").write_text("".join(f"{p} {i}\n" for i, p in enumerate(run.lexicon.phones)), "utf-8")


def export_lhotse(run: Run, out: Path) -> None:
    """Write manifests to a new folder. Time-scaled copies of training takes become audio files of their own."""
    out = out.resolve()
    with new_folder(out) as draft:
        copies = list(_write_audio(run, draft, originals=False))
        for cut in copies:
            cut.recording.sources[0].source = str(out / cut.recording.sources[0].source)
        cuts = [*run.cuts, *copies]
        CutSet(cuts).to_file(draft / "cuts.jsonl.gz")
        RecordingSet.from_recordings(cut.recording for cut in cuts).to_file(draft / "recordings.jsonl.gz")
        labels = (cut.supervisions[0].with_offset(cut.start) for cut in cuts)
        SupervisionSet.from_segments(labels).to_file(draft / "supervisions.jsonl.gz")


def _write_audio(run: Run, folder: Path, *, originals: bool) -> Iterator[MonoCut]:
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


def _write_archives(run: Run, utterances: Sequence[Utterance], names: dict[str, str], draft: Path, out: Path) -> None:
    split = utterances[0].label.split
    alignments = {}
    for path in sorted(run.folder.glob("align/*.h5")) if run.has("align") else []:
        alignments |= read_alignments(path)
    stage = next((name for name in ("adapt", "train") if run.has(name)), None)
    model = Model.load(run.folder / stage / "model") if stage else None
    with ExitStack() as stack:
        writers = {}

        def write(folder: str, kind: str, each: Utterance, value: np.ndarray) -> None:
            if kind not in writers:
                (draft / folder / split).mkdir(parents=True, exist_ok=True)
                writer = archive_writer(draft / folder / split / kind, out / folder / split, integers=value.ndim == 1)
                writers[kind] = stack.enter_context(writer)
            writers[kind](names[each.label.id], value.tolist() if value.ndim == 1 else value.astype(np.float32))

        for each in tracked(utterances, f"writing {split}", len(utterances)):
            features = each.features()
            write("data", "feats", each, features)
            if each.label.recording in alignments:
                write("exp", "ali", each, path_of(each, alignments))
            if model and each.label.rate == 1:
                frames = whole_frames(model.ensemble(each.label.speaker).unseen(each.label.digest), features)
                states = np.exp(frames.log_posteriors)
                write("exp", "state_posteriors", each, states)
                write("exp", "phone_posteriors", each, states.reshape(len(states), -1, STATES_PER_PHONE).sum(axis=2))
                write("exp", "loglikes", each, frames.scores)
