"""lhotse cuts in memory: listing a `CutSet` as a corpus, and reading a cut's audio."""

from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
from lhotse import CutSet, Recording
from lhotse.augmentation import AudioTransform
from lhotse.cut import Cut, MixedCut, MonoCut, PaddingCut

from acoustics.audio import loudest_channel, read_segment
from acoustics.audio.segment import Segment
from acoustics.corpora.lhotse import list_cut_items
from acoustics.corpora.listing import Entry, Fault, FaultKind, Listing, command_entry


def list_cuts(cuts: CutSet, *, allow_commands: bool = False) -> Listing:
    """List each supervision. A cut with lazy transforms or mixing keeps them, and lhotse loads its audio.

    Such a cut is the same take as any other that was made from the same stretch of the same recording.
    """
    listing, plain = Listing(), []
    for cut in cuts:
        if _is_plain(cut):
            plain.append(cut.to_dict())
        elif not cut.has_recording and cut.has_features and cut.features.storage_type == "kaldiio":
            listing.entries.append(
                _labelled(cut, Entry(Path(cut.features.storage_path), cut.id, matrix=int(cut.features.storage_key)))
            )
        elif not cut.has_recording or isinstance(cut, PaddingCut):
            listing.faults.append(Fault(FaultKind.MISSING, cut.id, "the cut has no audio"))
        else:
            for source in (source for part in _sounds(cut) for source in part.recording.sources):
                if source.type == "command":
                    command_entry(source.source, f"The source of '{cut.id}'", Path(), allow_commands, cut.id)
            parts = cut.trim_to_supervisions(keep_overlapping=False) if len(cut.supervisions) > 1 else [cut]
            listing.entries += map(_transformed_entry, parts)
    listing.entries += list_cut_items(plain, Path("cuts").absolute(), "", allow_commands)
    return listing


def _is_plain(cut: Cut) -> bool:
    """Whether its audio is a stretch of files, or of commands' output, as they are."""
    recording: Recording | None = vars(cut).get("recording")
    return (
        recording is not None
        and not recording.transforms
        and all(it.type in ("file", "command") for it in recording.sources)
    )


def _sounds(cut: Cut) -> Iterator[Cut]:
    if isinstance(cut, MixedCut):
        yield from (sound for track in cut.tracks for sound in _sounds(track.cut))
    elif vars(cut).get("recording"):
        yield cut


def _transformed_entry(cut: Cut) -> Entry:
    """Its path and times are those of the speech before any transform."""
    speech = max(_sounds(cut), key=lambda sound: len(sound.supervisions))
    said = speech.supervisions[0] if speech.supervisions else None
    start, duration = (speech.start + said.start, said.duration) if said else (speech.start, speech.duration)
    for each in reversed(speech.recording.transforms or []):
        transform = AudioTransform.from_dict(each) if isinstance(each, dict) else each
        start, duration = transform.reverse_timestamps(start, duration, speech.sampling_rate)
    source = speech.recording.sources[0].source
    path = Path(source).absolute() if isinstance(source, str) else Path(sha256(source).hexdigest())
    return _labelled(speech, Entry(path, cut.id, start=start, end=start + duration, cut=cut))


def _labelled(cut: Cut, entry: Entry) -> Entry:
    if not cut.supervisions:
        return entry
    said = cut.supervisions[0]
    take, split, group = (str((said.custom or {}).get(name, "")) for name in ("take", "split", "group"))
    return replace(entry, speaker=said.speaker or "", word=said.text or "", take=take, split=split, group=group)


def cut_segment(cut: Cut) -> Segment:
    """A cut's audio. A plain one is read without the overhead and the quiet repairs of `cut.load_audio`."""
    if not (isinstance(cut, MonoCut) and _is_plain(cut)):
        samples = cut.load_audio().T
        return Segment(samples[:, [loudest_channel(samples)]].astype(np.float32), cut.sampling_rate, None)
    source = cut.recording.sources[0]
    path, command = (cut.id, source.source) if source.type == "command" else (source.source, "")
    segment = read_segment(Path(path), cut.start, cut.end, command)
    return segment._replace(samples=segment.samples[:, cut.channel : cut.channel + 1])


def cut_samples(cut: Cut) -> np.ndarray:
    return cut_segment(cut).samples.ravel()
