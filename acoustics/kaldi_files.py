"""Kaldi's text tables and archives. Kaldi's own readers run any name that ends in a pipe; these never do."""

import gzip
import re
import shutil
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np

from phonetrack.errors import InputError, some_of
from phonetrack.text import read_text


class Line(NamedTuple):
    value: str
    place: str  # the file and line, for messages


def read_table(path: Path) -> dict[str, Line]:
    """The lines `key value` of a file such as utt2spk."""
    rows = [(line.split(None, 1), n) for n, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    if repeated := [key for key, count in Counter(fields[0] for fields, _ in rows).items() if count > 1]:
        raise InputError(f"{path} has more than one line for {some_of(repeated, 50)}. Keep one of each.")
    return {key: Line("".join(value).strip(), f"{path}, line {number}") for (key, *value), number in rows}


def write_table(path: Path, rows: Iterable[tuple[Any, Any]]) -> None:
    """Python orders text by code point, which is the order of its UTF-8 bytes that Kaldi wants."""
    path.write_text("".join(sorted(f"{key} {value}\n" for key, value in rows)), encoding="utf-8")


def read_symbols(path: Path | None) -> dict[str, str]:
    """The name of each number in a words.txt or phones.txt."""
    return {line.value: name for name, line in read_table(path).items()} if path else {}


def kaldi_ids(speakers: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """For each recording id, given with its speaker, the ids that an export may call it by, the best first.

    They sort by utterance and by speaker at once. The short one leaves out folders, if it stays unique so.
    """
    long = {name: f"{kaldi_speaker(speaker)}-{_quoted(name)}" for name, speaker in speakers.items()}
    short = {name: _kaldi_id(name.rpartition("/")[2], speaker) for name, speaker in speakers.items()}
    unique = len(set(short.values())) == len(short)
    return {name: (short[name], long[name]) if unique else (long[name],) for name in speakers}


def kaldi_speaker(name: str) -> str:
    """Every character of it sorts after the hyphen that follows it in an id."""
    return _quoted(name).replace("-", "=2D")


def kaldi_word(word: str) -> str:
    """One token, and none that Kaldi keeps for itself, such as `#0`, `<eps>` and `<s>`."""
    word = word.replace(" ", "_")
    return _quoted(word) if re.match(r"#\d|<(eps|/?s|unk)>$", word) or not word.isprintable() else word


def _kaldi_id(name: str, speaker: str) -> str:
    prefix = kaldi_speaker(speaker) + "-"
    return prefix + _quoted(name).removeprefix(prefix)


def _quoted(text: str) -> str:
    return quote(text, safe="").replace("%", "=")


def read_matrix(path: Path, offset: int) -> np.ndarray:
    """The matrix, compressed or not, at a byte offset of an archive."""
    import kaldi_native_io  # which the runtime lacks

    with _reading(path):
        return kaldi_native_io.FloatMatrix.read(f"{plain_name(path)}:{offset}").numpy().copy()


def read_alignment_archive(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    import kaldi_native_io

    with _unpacked(path) as plain, _reading(path):
        yield from _items(kaldi_native_io.SequentialInt32VectorReader, plain, np.array)


def read_frame_archive(path: Path, columns: int) -> Iterator[tuple[str, np.ndarray]]:
    """Matrices (frames, columns) from an archive of matrices, or of Kaldi's sparse posteriors."""
    import kaldi_native_io

    def dense(frames: list[list[tuple[int, float]]]) -> np.ndarray:
        width = max([columns, *(column + 1 for frame in frames for column, _ in frame)])
        matrix = np.zeros((len(frames), width), np.float32)
        for row, frame in zip(matrix, frames, strict=True):
            for column, share in frame:
                row[column] += share
        return matrix

    with _unpacked(path) as plain, _reading(path), plain.open("rb") as file:
        if re.match(rb"\S+\s+(\0B[FDC]M|\[ *\r?\n)", file.read(1000)):
            yield from _items(kaldi_native_io.SequentialFloatMatrixReader, plain, np.array)
        else:
            yield from _items(kaldi_native_io.SequentialPosteriorReader, plain, dense)


def _items(reader: Any, path: Path, convert: Any) -> Iterator[tuple[str, np.ndarray]]:
    # The reader's destructor prints a traceback after an archive that did not open.
    table = type("Reader", (reader,), {"__del__": lambda self: None})(f"ark:{plain_name(path)}")
    yield from ((key, convert(value)) for key, value in table)
    if not table._impl.close():  # the only sign that an archive broke off midway
        raise RuntimeError


def plain_name(path: Path) -> str:
    if "|" in (name := str(path.absolute())):
        raise InputError(f"Kaldi would run the name {path} as a command. Rename it without the '|'.")
    return name


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    if path.suffix != ".gz":
        yield path
        return
    with TemporaryDirectory(prefix="phonetrack-", ignore_cleanup_errors=True) as folder, _reading(path):
        with gzip.open(path) as packed, Path(folder, "ark").open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        yield Path(folder, "ark")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        yield
    except RuntimeError, ValueError, EOFError, MemoryError, gzip.BadGzipFile:
        raise InputError(f"{path} is damaged, or is not the kind of Kaldi archive that is needed here.") from None


@contextmanager
def archive_writer(stem: Path, final_folder: Path) -> Iterator[Callable[[str, np.ndarray], None]]:
    """Yield a function that adds a matrix or a vector of integers to `stem`.ark. `stem`.scp points into `final_folder`.

    Kaldi's own writer takes a comma in a path for the end of its options.
    """
    ark, places = stem.with_suffix(".ark"), []
    with ark.open("wb") as file:

        def write(key: str, values: np.ndarray) -> None:
            file.write(f"{key} ".encode())
            places.append((key, f"{final_folder / ark.name}:{file.tell()}"))
            if values.ndim == 2:
                file.write(struct.pack("<5sbibi", b"\0BFM ", 4, len(values), 4, values.shape[1] if len(values) else 0))
                file.write(np.ascontiguousarray(values, "<f4").tobytes())
            else:  # each integer follows its size in bytes
                file.write(struct.pack("<2sbi", b"\0B", 4, len(values)))
                file.write(np.rec.fromarrays([np.full(len(values), 4), values], formats="i1,<i4").tobytes())

        yield write
    write_table(stem.with_suffix(".scp"), places)
