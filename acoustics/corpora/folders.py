"""Recordings sorted into folders."""

import os
from pathlib import Path

from acoustics.audio import holds_audio, is_audio
from acoustics.corpora.listing import Entry, Fault, FaultKind, Listing, is_litter
from phonetrack.errors import some_of
from phonetrack.names import printable


def list_folders(root: Path, files: list[Path]) -> Listing:
    """List `<speaker>/<word>/<any name>`. Files that lie elsewhere have no labels."""
    listing = Listing()
    for path in files:
        inside = path.relative_to(root)
        speaker, word = inside.parts[:2] if len(inside.parts) == 3 else ("", "")
        listing.entries.append(Entry(path, inside.with_suffix("").as_posix(), speaker, word))
    return listing


def audio_files(folder: Path) -> tuple[list[Path], Listing]:
    """Every audio file below a folder, in order, and what was skipped. Linked folders are followed, each once."""
    found, hidden, skipped, visited = [], [], Listing(), set()

    def unreadable(error: OSError) -> None:
        skipped.faults.append(Fault(FaultKind.MISSING, error.filename, f"cannot list this folder: {error.strerror}"))

    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        visited.add(os.path.realpath(parent))
        here = Path(parent)
        folders[:] = [
            name
            for name in sorted(folders)
            if not (name.startswith(".") or is_litter(Path(name)) or os.path.realpath(here / name) in visited)
        ]
        for path in (here / name for name in sorted(names)):
            if not path.name.startswith("."):
                found += [path] if holds_audio(path) else []
            elif is_audio(path) and not is_litter(path):
                hidden.append(printable(str(path.relative_to(folder))))
    if hidden:
        skipped.notes.append(f"Left out {len(hidden)} hidden audio files: {some_of(hidden)}.")
    return found, skipped
