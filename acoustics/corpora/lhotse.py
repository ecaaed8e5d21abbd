"""lhotse manifests from elsewhere. They are read as plain JSON, since lhotse would run their commands."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from acoustics.corpora.listing import SPLITS, Entry, Fault, FaultKind, Listing, command_entry, is_litter, located
from phonetrack.errors import InputError

Item = dict[str, Any]
SUFFIXES = (".jsonl", ".jsonl.gz", ".json", ".json.gz")
ROUNDING = 0.005  # seconds


def manifests(path: Path) -> list[Path]:
    """The manifests with labels at `path`: a file, or a folder's cuts, or else its supervisions."""
    if path.is_file():
        return [path] if path.name.endswith(SUFFIXES) else []
    files = [each for each in sorted(path.iterdir()) if each.name.endswith(SUFFIXES) and not is_litter(each)]
    return [each for each in files if "cuts" in each.name] or [each for each in files if "supervisions" in each.name]


def list_lhotse(paths: list[Path], *, allow_commands: bool) -> Listing:
    """List each supervision of cut manifests, or of supervision manifests with their recordings beside them.

    `take`, `split` and `group` come from a supervision's `custom`; without one, a file's name may give the split.
    """
    listing, left_out = Listing(), 0
    for path in paths:
        named = [part for part in re.findall(r"[a-z]+", path.name.lower()) if part in SPLITS] if len(paths) > 1 else []
        try:
            cuts = _cuts(path, listing.faults)
            plain = list(filter(_is_plain, cuts))
            left_out += len(cuts) - len(plain)
            listing.entries += list_cut_items(plain, path, "".join(named[:1]), allow_commands)
        except (KeyError, TypeError, AttributeError, IndexError, ValueError) as error:
            raise InputError(f"{path} is not a lhotse manifest of cuts or supervisions: {error!r}.") from None
    if left_out:
        listing.notes.append(f"Left out {left_out} cuts that are mixed, perturbed or without audio.")
    return listing


def list_cut_items(cuts: list[Item], path: Path, split: str, allow_commands: bool) -> list[Entry]:
    """For cuts as JSON, from the manifest at `path`. `split` is for those that give none."""
    return [_entry(name, cut, label, path, split, allow_commands) for name, cut, label in _labelled(cuts)]


def _cuts(path: Path, faults: list[Fault]) -> list[Item]:
    """Supervisions become cuts of their whole recordings. One whose recording is missing is added to `faults`."""
    items = read_items(path)
    if items and "sources" in items[0] and "recordings" in path.name:
        return _cuts(path.with_name(path.name.replace("recordings", "supervisions")), faults)
    if not items or "recording_id" not in items[0]:
        return list(map(_unpadded, items))
    beside = path.with_name(path.name.replace("supervisions", "recordings"))
    recordings, cuts = {each["id"]: each for each in read_items(beside)}, []
    for each in items:
        if recording := recordings.get(each["recording_id"]):
            cuts.append({"start": 0, "duration": inf, "recording": recording, "supervisions": [each]})
        else:
            faults.append(
                Fault(FaultKind.MISSING, str(beside), f"it lacks '{each['recording_id']}', for '{each['id']}'")
            )
    return cuts


def _unpadded(cut: Item) -> Item:
    """lhotse pads a cut by mixing it with silence."""
    sounds = [track["cut"] for track in cut.get("tracks", []) if "recording" in track["cut"]]
    return sounds[0] if len(sounds) == 1 else cut


def _is_plain(cut: Item) -> bool:
    changes = {each["name"] for each in cut.get("recording", {}).get("transforms") or []} - {"Resample"}
    scaled = any((each.get("custom") or {}).get("rate", 1) != 1 for each in cut.get("supervisions", []))
    return "recording" in cut and not changes and not scaled


def _labelled(cuts: list[Item]) -> Iterator[tuple[str, Item, Item]]:
    """Each supervision once, with its name and a cut that has it.

    A cut also lists the supervisions that only overlap it. A supervision that is alone inside a cut has that cut's id,
    which is the one that users see.
    """
    whole, overlapping = set(), dict[object, tuple[str, Item, Item]]()
    for cut in cuts:
        inside = []
        for label in cut["supervisions"] or [{"id": cut["id"], "start": 0, "duration": cut["duration"]}]:
            key = (
                cut["recording"]["id"],
                round(cut["start"] + label["start"], 2),
                label.get("text"),
                str(label.get("channel")),
            )
            if label["start"] > -ROUNDING and label["start"] + label["duration"] < cut["duration"] + ROUNDING:
                inside.append(label)
                whole.add(key)
            else:
                overlapping.setdefault(key, (label["id"], cut, label))
        yield from ((cut.get("id", label["id"]) if len(inside) == 1 else label["id"], cut, label) for label in inside)
    yield from (each for key, each in overlapping.items() if key not in whole)


def read_items(path: Path) -> list[Item]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            return [json.loads(line) for line in file if line.strip()] if ".jsonl" in path.name else json.load(file)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


def _entry(name: str, cut: Item, label: Item, path: Path, split: str, allow_commands: bool) -> Entry:
    spoken, present = (np.ravel(each.get("channel", [])).tolist() for each in (label, cut))
    channels = [each for each in spoken if each in present] or present or spoken or [0]
    files = []
    for source in cut["recording"]["sources"]:
        if not (own := tuple(place for place, each in enumerate(source["channels"]) if each in channels)):
            continue
        if source["type"] == "command":
            entry = command_entry(source["source"], f"{path}: the source of '{name}'", path, allow_commands, name)
        elif source["type"] == "file":
            entry = Entry(located(source["source"], path.parent), name)
        else:
            raise InputError(f"{path}: the audio of '{name}' is of type '{source['type']}'. Save it as a file first.")
        files.append(replace(entry, channels=own))
    if not files:
        raise InputError(f"{path}: the recording of '{name}' has no channel {channels[0]}.")
    start, custom = cut["start"] + label["start"], label.get("custom") or {}
    return replace(
        files[0],
        speaker=str(label.get("speaker") or ""),
        word=str(label.get("text") or ""),
        take=str(custom.get("take", "")),
        split=str(custom.get("split", split)),
        group=str(custom.get("group", "")),
        start=max(start, 0),
        end=start + label["duration"],
        other_files=tuple((each.path, each.channels) for each in files[1:] if not (each.command or files[0].command)),
        recording=cut["recording"]["id"] if len(cut["recording"]["sources"]) > 1 else "",
    )
