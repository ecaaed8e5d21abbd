"""A run's corpus as manifests that plain lhotse loads."""

from pathlib import Path

from lhotse import CutSet, RecordingSet, SupervisionSet
from lhotse.utils import fastcopy

from phonetrack.outputs import new_folder
from recipes.exports.audio import write_audio
from recipes.stages.run import Run


def export_lhotse(run: Run, out: Path, *, groups: bool = False) -> None:
    """Write manifests to a new folder. Time-scaled copies of training takes become audio files of their own."""
    out = out.resolve()
    with new_folder(out) as draft:
        cuts = []
        for cut in write_audio(run, draft, originals=False):
            said, source = cut.supervisions[0], cut.recording.sources[0]
            custom = {key: value for key, value in said.custom.items() if groups or key != "group"}
            recording = fastcopy(cut.recording, sources=[fastcopy(source, source=str(out / source.source))])
            cuts.append(fastcopy(cut, recording=recording, supervisions=[fastcopy(said, custom=custom)]))
        CutSet(cuts).to_file(draft / "cuts.jsonl.gz")
        RecordingSet.from_recordings(cut.recording for cut in cuts).to_file(draft / "recordings.jsonl.gz")
        labels = (cut.supervisions[0].with_offset(cut.start) for cut in cuts)
        SupervisionSet.from_segments(labels).to_file(draft / "supervisions.jsonl.gz")
