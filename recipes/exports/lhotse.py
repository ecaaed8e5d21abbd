"""A run's corpus as manifests that plain lhotse loads."""

from pathlib import Path

from lhotse import CutSet, RecordingSet, SupervisionSet

from phonetrack.storage import new_folder
from recipes.exports.audio import write_audio
from recipes.stages.run import Run


def export_lhotse(run: Run, out: Path) -> None:
    """Write manifests to a new folder. Time-scaled copies of training takes become audio files of their own."""
    out = out.resolve()
    with new_folder(out) as draft:
        copies = list(write_audio(run, draft, originals=False))
        for cut in copies:
            cut.recording.sources[0].source = str(out / cut.recording.sources[0].source)
        cuts = [*run.cuts, *copies]
        CutSet(cuts).to_file(draft / "cuts.jsonl.gz")
        RecordingSet.from_recordings(cut.recording for cut in cuts).to_file(draft / "recordings.jsonl.gz")
        labels = (cut.supervisions[0].with_offset(cut.start) for cut in cuts)
        SupervisionSet.from_segments(labels).to_file(draft / "supervisions.jsonl.gz")
