"""Telling what kind of corpus a path is, and choosing from it."""

import os
from dataclasses import replace
from pathlib import Path

from acoustics.audio import is_audio
from acoustics.corpora.folders import list_folders
from acoustics.corpora.kaldi import data_directories, list_kaldi
from acoustics.corpora.lhotse import list_lhotse, manifests
from acoustics.corpora.listing import Entry, Listing, is_litter
from acoustics.corpora.table import list_table
from acoustics.corpora.torgo import is_torgo, list_torgo
from acoustics.corpora.uaspeech import is_uaspeech, list_uaspeech, with_uaspeech_take
from phonetrack.errors import InputError, unknown_name
from phonetrack.settings import Settings


class Selection(Settings):
    """Which part of a corpus to read. Nothing named means all."""

    speakers: tuple[str, ...] = ()
    microphones: tuple[str, ...] = ()  # of UASpeech or TORGO
    variant: str = ""  # of UASpeech's audio; without one, noisereduce if it is there
    kaldi_features: bool = False  # a data directory's feats.scp, although it has audio too


def list_corpus(path: Path, selection: Selection | None = None, *, allow_commands: bool = False) -> Listing:
    """The recordings of a corpus of any kind, or of one audio file.

    Shell commands in a Kaldi `wav.scp` or a lhotse manifest are refused unless `allow_commands`.
    """
    selection = selection or Selection()
    listing = _listing(path, selection, allow_commands)
    entries = [each if each.take else with_uaspeech_take(each) for each in listing.entries]
    for field, wanted in (("speaker", selection.speakers), ("microphone", selection.microphones)):
        present, chosen = {getattr(each, field).lower() for each in entries}, {name.lower() for name in wanted}
        for name in sorted(name for name in wanted if name.lower() not in present):
            raise unknown_name(field, name, {getattr(each, field) for each in entries} - {""})
        entries = [each for each in entries if not chosen or getattr(each, field).lower() in chosen]
    return replace(listing, entries=entries)


def _listing(path: Path, selection: Selection, allow_commands: bool) -> Listing:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if found := manifests(path.resolve()):
        return list_lhotse(found, allow_commands=allow_commands)
    if path.is_file():
        return Listing([Entry(path.absolute(), path.stem)]) if is_audio(path) else list_table(path)
    folder = path.resolve()
    if directories := data_directories(folder):
        return list_kaldi(directories, features=selection.kaldi_features, allow_commands=allow_commands)
    files = audio_files(folder)
    if not files:
        raise InputError(f"{path} holds no audio files, and is no Kaldi data directory or lhotse manifest.")
    if is_uaspeech(files):
        return list_uaspeech(folder, files, selection.variant)
    return list_torgo(files) if is_torgo(files) else list_folders(folder, files)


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
