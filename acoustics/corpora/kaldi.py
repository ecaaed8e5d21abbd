"""Kaldi data directories."""

import re
from dataclasses import replace
from pathlib import Path

from acoustics.audio import ARCHIVE_PLACE
from acoustics.corpora.listing import SPLITS, Entry, Fault, FaultKind, Listing, command_entry, located
from acoustics.kaldi_files import Line, read_table
from phonetrack.errors import InputError

SPEED_PREFIX = re.compile(r"^sp\d\.\d+-")  # of the copies from perturb_data_dir_speed.sh


def data_directories(folder: Path) -> dict[str, Path]:
    """By split: `folder` itself if it is a data directory, or else its `train`, `test`, `dev` and their like."""
    for choice in ({"": folder}, *({s: parent / s for s in SPLITS} for parent in (folder, folder / "data"))):
        if found := {s: p for s, p in choice.items() if (p / "wav.scp").exists() or (p / "feats.scp").exists()}:
            return found
    return {}


def list_kaldi(directories: dict[str, Path], *, features: bool, allow_commands: bool) -> Listing:
    """List utterances from `wav.scp` and `segments`, labelled by `text` and `utt2spk`.

    Utterances that `utt2uniq` ties together are one take. `feats.scp` stands in for the audio if `features`
    asks for it, or if there is no `wav.scp`.
    """
    listing = Listing()
    features = features or not all((folder / "wav.scp").exists() for folder in directories.values())
    if features:
        listing.notes.append("Using Kaldi's features from feats.scp in place of audio.")
    for split, folder in directories.items():
        text, speakers, takes = (_optional(folder / name) for name in ("text", "utt2spk", "utt2uniq"))
        if not takes and any(map(SPEED_PREFIX.match, text)):
            takes = {name: SPEED_PREFIX.sub("", name) for name in text}
        sources = _matrices(folder) if features else _segments(folder, allow_commands)
        for name, source in sources.items():
            if isinstance(source, Fault):
                listing.faults.append(source)
                continue
            take = takes.get(name, "")
            # Kaldi gives a perturbed copy a speaker of its own, who must not end up across the split.
            speaker = speakers.get(take) or speakers.get(name, "")
            entry = replace(source, id=name, speaker=speaker, word=text.get(name, ""), take=take, split=split)
            listing.entries.append(entry)
        for name in sorted((text.keys() | speakers.keys()) - sources.keys()):
            table = folder / ("text" if name in text else "utt2spk")
            listing.faults.append(Fault(FaultKind.MISSING, str(table), f"'{name}' has no audio"))
    return listing


def _optional(path: Path) -> dict[str, str]:
    return {key: line.value for key, line in read_table(path).items()} if path.exists() else {}


def _segments(folder: Path, allow_commands: bool) -> dict[str, Entry | Fault]:
    recordings: dict[str, Entry] = {}
    for name, (value, place) in read_table(folder / "wav.scp").items():
        if value.endswith("|"):
            recordings[name] = command_entry(value[:-1].strip(), place, folder / "wav.scp", allow_commands, name)
        elif inside := ARCHIVE_PLACE.fullmatch(value):
            recordings[name] = Entry(Path(f"{located(inside[1], folder)}:{inside[2]}"), name)
        else:
            recordings[name] = Entry(located(value, folder), name)
    if not (folder / "segments").exists():
        return dict(recordings)
    return {name: _segment(line, recordings) for name, line in read_table(folder / "segments").items()}


def _segment(line: Line, recordings: dict[str, Entry]) -> Entry | Fault:
    fields = re.fullmatch(r"(\S+)\s+(\d+\.?\d*|\.\d+)\s+(-1(?:\.0*)?|\d+\.?\d*|\.\d+)(?:\s+(\d+))?", line.value)
    if not fields:
        raise InputError(f"{line.place} should read: utterance recording start end")
    start, end = float(fields[2]), float(fields[3])
    if fields[1] not in recordings:
        return Fault(FaultKind.MISSING, line.place, f"wav.scp has no recording '{fields[1]}'")
    if 0 <= end <= start:
        return Fault(FaultKind.AUDIO, line.place, "the segment ends before it starts")
    channels = (int(fields[4]),) if fields[4] else ()
    return replace(recordings[fields[1]], start=start, end=end if end > 0 else None, channels=channels)


def _matrices(folder: Path) -> dict[str, Entry | Fault]:
    entries: dict[str, Entry | Fault] = {}
    for name, (value, place) in read_table(folder / "feats.scp").items():
        if not (fields := re.fullmatch(r"([^|]+):(\d+)", value)):
            raise InputError(
                f"{place} is a command or a range, not archive:offset, and was not read. Make a plain one with "
                "`copy-feats scp:feats.scp ark,scp:plain.ark,plain.scp`."
            )
        entries[name] = Entry(located(fields[1], folder), name, matrix=int(fields[2]))
    return entries
