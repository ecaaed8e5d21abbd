"""Telling what kind of corpus a path is."""

import os
from pathlib import Path

from acoustics.audio import is_audio
from acoustics.corpora.listing import Entry, Listing, is_litter
from acoustics.corpora.table import list_table
from acoustics.corpora.uaspeech import is_uaspeech, list_uaspeech
from phonetrack.errors import InputError


def list_corpus(path: Path) -> Listing:
    """The recordings of a UASpeech tree, a table or one audio file."""
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if path.is_file():
        return Listing([Entry(path.absolute(), path.stem)]) if is_audio(path) else list_table(path)
    folder = path.resolve()
    files = audio_files(folder)
    if is_uaspeech(files):
        return list_uaspeech(folder, files)
    raise InputError(f"{path} is not a UASpeech tree. Give a table with the columns path,speaker,word.")


def require_outside(out: Path, corpus: Path) -> None:
    if corpus.is_dir() and out.resolve().is_relative_to(corpus.resolve()):
        raise InputError(f"{out} lies inside the corpus, which is never written to. Name a folder outside it.")


def audio_files(folder: Path) -> list[Path]:
    """Every audio file below a folder, in order. Linked folders are followed, each once."""
    found, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))
        here = Path(parent)
        folders[:] = [
            name
            for name in sorted(folders)
            if not is_litter(Path(name)) and os.path.realpath(here / name) not in visited
        ]
        found += [path for name in sorted(names) if is_audio(path := here / name) and not is_litter(path)]
    return found
