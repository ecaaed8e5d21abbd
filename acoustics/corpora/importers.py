"""Telling what kind of corpus a path is, and choosing from it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from acoustics.audio import SNDFILE_SUFFIXES, holds_audio
from acoustics.corpora.folders import audio_files, list_folders
from acoustics.corpora.kaldi import data_directories, list_kaldi
from acoustics.corpora.lhotse import list_lhotse, manifests
from acoustics.corpora.listing import Entry, Listing, standard_split
from acoustics.corpora.table import list_table
from acoustics.corpora.torgo import is_torgo, list_torgo
from acoustics.corpora.uaspeech import is_uaspeech, list_uaspeech, with_uaspeech_take
from phonetrack.errors import InputError, unknown_name
from phonetrack.names import find_name, name_key, printable
from phonetrack.settings import Settings


class Selection(Settings):
    """Which part of a corpus to read. Nothing named means all."""

    speakers: tuple[str, ...] = ()
    microphones: tuple[str, ...] = ()  # of UASpeech or TORGO
    variant: str = ""  # of UASpeech's audio; without one, noisereduce if it is there
    kaldi_features: bool = False  # a data directory's feats.scp, although it has audio too


def list_corpus(path: str | Path, selection: Selection | None = None, *, allow_commands: bool = False) -> Listing:
    """The recordings of a corpus of any kind, or of one audio file.

    Shell commands in a Kaldi `wav.scp` or a lhotse manifest are refused unless `allow_commands`.
    """
    selection = selection or Selection()
    return selected(_listing(Path(path), selection, allow_commands), selection)


def selected(listing: Listing, selection: Selection) -> Listing:
    entries = _with_distinct_ids([each if each.take else with_uaspeech_take(each) for each in listing.entries])
    for field, wanted in (("speaker", selection.speakers), ("microphone", selection.microphones)):
        present, chosen = {getattr(each, field) for each in entries}, set(map(name_key, wanted))
        for name in sorted(name for name in wanted if not find_name(name, present)):
            raise unknown_name(field, name, present - {""})
        entries = [each for each in entries if not chosen or name_key(getattr(each, field)) in chosen]
    return replace(listing, entries=entries)


def in_split(entries: Sequence[Entry], split: str) -> list[Entry]:
    """The entries of one of the splits that a corpus gives."""
    splits = [standard_split(each.split) for each in entries]
    if not any(splits):
        raise InputError("The corpus gives no split. Add a split column to a table, or leave out --split.")
    if standard_split(split) not in splits:
        raise unknown_name("split", split, set(splits) - {""})
    return [each for each, own in zip(entries, splits, strict=True) if own == standard_split(split)]


def _with_distinct_ids(entries: list[Entry]) -> list[Entry]:
    """An id is a file's name without its suffix. Of `1.wav` and `1.m4a`, the second keeps its suffix."""
    files = defaultdict(set)
    for each in entries:
        files[each.id].add(each.path)

    def distinct(entry: Entry) -> str:
        paths = files[entry.id]
        if len(paths) == 1 or len({path.with_suffix("") for path in paths}) > 1:
            return printable(entry.id)
        first = min(
            paths, key=lambda path: (path.suffix.lower() != ".wav", path.suffix.lower() not in SNDFILE_SUFFIXES, path)
        )
        return printable(entry.id if entry.path == first else entry.id + entry.path.suffix)

    return [each if (name := distinct(each)) == each.id else replace(each, id=name) for each in entries]


def _listing(path: Path, selection: Selection, allow_commands: bool) -> Listing:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if found := manifests(path.resolve()):
        return list_lhotse(found, allow_commands=allow_commands)
    if path.is_file():
        return Listing([Entry(path.absolute(), path.stem)]) if holds_audio(path) else list_table(path)
    folder = path.resolve()
    if directories := data_directories(folder):
        return list_kaldi(directories, features=selection.kaldi_features, allow_commands=allow_commands)
    files, skipped = audio_files(folder)
    if not files:
        raise InputError(f"{path} holds no audio files, and is no Kaldi data directory or lhotse manifest.")
    if is_uaspeech(files):
        listing = list_uaspeech(folder, files, selection.variant)
    else:
        listing = list_torgo(files) if is_torgo(files) else list_folders(folder, files)
    return Listing(listing.entries, listing.faults + skipped.faults, listing.notes + skipped.notes)


def require_outside(out: Path, corpus: Path) -> None:
    if corpus.is_dir() and out.resolve().is_relative_to(corpus.resolve()):
        raise InputError(f"{out} lies inside the corpus, which is never written to. Name a folder outside it.")
