"""lhotse manifests from elsewhere. They are read as plain JSON, since lhotse would run their commands."""

import gzip
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from acoustics.corpora.listing import TEST, TRAIN, Entry, Listing, command_entry, is_litter, located
from phonetrack.errors import InputError

Item = dict[str, Any]
SUFFIXES = (".jsonl", ".jsonl.gz", ".json", ".json.gz")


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
    listing = Listing()
    left_out = 0
    for path in paths:
        named = re.findall(rf"(?<![a-z])(?:{TRAIN}|{TEST})(?![a-z])", path.name) if len(paths) > 1 else []
        try:
            for cut in _cuts(path):
                changes = {each["name"] for each in cut.get("recording", {}).get("transforms") or []} - {"Resample"}
                scaled = any((each.get("custom") or {}).get("rate", 1) != 1 for each in cut.get("supervisions", []))
                if "recording" not in cut or changes or scaled:
                    left_out += 1
                else:
                    labels = cut["supervisions"] or [{"id": cut["id"], "start": 0, "duration": cut["duration"]}]
                    listing.entries += [_entry(cut, each, path, "".join(named[:1]), allow_commands) for each in labels]
        except (KeyError, TypeError, AttributeError, IndexError, ValueError) as error:
            raise InputError(f"{path} is not a lhotse manifest of cuts or supervisions: {error!r}.") from None
    if left_out:
        listing.notes.append(f"Left out {left_out} cuts that are mixed, perturbed or without audio.")
    return listing


def _cuts(path: Path) -> list[Item]:
    items = _items(path)
    if items and "sources" in items[0] and "recordings" in path.name:
        return _cuts(path.with_name(path.name.replace("recordings", "supervisions")))
    if not items or "recording_id" not in items[0]:
        return items
    beside = path.with_name(path.name.replace("supervisions", "recordings"))
    recordings = {each["id"]: each for each in _items(beside)}
    return [{"start": 0, "recording": recordings[each["recording_id"]], "supervisions": [each]} for each in items]


def _items(path: Path) -> list[Item]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            return [json.loads(line) for line in file if line.strip()] if ".jsonl" in path.name else json.load(file)
    except (OSError, EOFError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


def _entry(cut: Item, label: Item, path: Path, split: str, allow_commands: bool) -> Entry:
    # lhotse keeps a supervision's id when it cuts, and a cut's id is the one that users see.
    name = cut["id"] if len(cut["supervisions"]) == 1 and "id" in cut else label["id"]
    channel = label.get("channel", cut.get("channel", 0))
    channels = channel if isinstance(channel, list) else [channel]
    sources = cut["recording"]["sources"]
    source = next((each for each in sources if channels[0] in each["channels"]), sources[0])
    if source["type"] == "command":
        entry = command_entry(source["source"], f"{path}: the source of '{name}'", path, allow_commands, name)
    elif source["type"] == "file":
        entry = Entry(located(source["source"], path.parent), name)
    else:
        raise InputError(f"{path}: the audio of '{name}' is of type '{source['type']}'. Save it as a file first.")
    start, custom = cut["start"] + label["start"], label.get("custom") or {}
    return replace(
        entry,
        speaker=str(label.get("speaker") or ""),
        word=str(label.get("text") or ""),
        take=str(custom.get("take", "")),
        split=str(custom.get("split", split)),
        group=str(custom.get("group", "")),
        start=max(start, 0),
        end=start + label["duration"],
        channel=source["channels"].index(channels[0]) if len(channels) == 1 else None,
    )
