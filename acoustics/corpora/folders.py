"""Recordings sorted into folders."""

from pathlib import Path

from acoustics.corpora.listing import Entry, Listing


def list_folders(root: Path, files: list[Path]) -> Listing:
    """List `<speaker>/<word>/<any name>`. Each file is a take. Files that lie elsewhere have no labels."""
    listing = Listing()
    for path in files:
        inside = path.relative_to(root)
        speaker, word = inside.parts[:2] if len(inside.parts) == 3 else ("", "")
        listing.entries.append(Entry(path, inside.with_suffix("").as_posix(), speaker, word))
    return listing
