"""A run's corpus, features, alignments and posteriors for Kaldi."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from acoustics.decoding.search import whole_frames
from acoustics.frontend.copies import scaled_id
from acoustics.frontend.store import Utterance
from acoustics.hmm.alignments import Alignments, path_of, read_alignments
from acoustics.kaldi.data import write_data_directory, write_dictionary
from acoustics.kaldi.states import state_table
from acoustics.kaldi_files import archive_writer, kaldi_ids, plain_name
from acoustics.lexicon import STATES_PER_PHONE
from acoustics.recognition.model import Model
from phonetrack.outputs import new_folder
from phonetrack.workers import in_batches
from recipes.exports.audio import write_audio
from recipes.stages.run import Run


def export_kaldi(run: Run, out: Path) -> None:
    """Write to a new folder all that the run has made so far. docs/kaldi.md lists the files."""
    out = out.resolve()
    plain_name(out)
    with new_folder(out) as draft:
        written = list(write_audio(run, draft, originals=True))
        ids = kaldi_ids({cut.id: cut.supervisions[0].speaker for cut in run.cuts})
        rates = {cut.supervisions[0].rate for cut in written}
        every = {scaled_id(name, rate): scaled_id(own[0], rate) for name, own in ids.items() for rate in rates}
        names = {cut.id: every[cut.id] for cut in written}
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


def _write_archives(run: Run, utterances: Sequence[Utterance], names: dict[str, str], draft: Path, out: Path) -> None:
    split = utterances[0].label.split
    alignments: Alignments = {}
    for path in run.files("align", ".h5") if run.has("align") else []:
        alignments |= read_alignments(path)
    stage = next((name for name in ("adapt", "train") if run.has(name)), None)
    model = Model.load(run.folder / stage / "model") if stage else None

    def matrices(each: Utterance) -> dict[str, np.ndarray]:
        """By the archive that each belongs in."""
        found = {"feats": each.features()}
        if each.label.recording in alignments:
            found["ali"] = path_of(each, alignments)
        if model and each.label.rate == 1:
            frames = whole_frames(model.ensemble(each.label.speaker).unseen(each.label.digest), found["feats"])
            states = found["state_posteriors"] = np.exp(frames.log_posteriors)
            found["phone_posteriors"] = states.reshape(len(states), -1, STATES_PER_PHONE).sum(axis=2)
            found["loglikes"] = frames.scores
        return found

    with ExitStack() as stack:
        writers = {}
        computed = in_batches(lambda batch: map(matrices, batch), utterances, f"writing {split}")
        for each, found in zip(utterances, computed, strict=True):
            for kind, matrix in found.items():
                if kind not in writers:
                    folder = Path("data" if kind == "feats" else "exp", split)
                    (draft / folder).mkdir(parents=True, exist_ok=True)
                    writers[kind] = stack.enter_context(archive_writer(draft / folder / kind, out / folder))
                writers[kind](names[each.label.id], matrix)
