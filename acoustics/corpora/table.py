"""A table with one recording a row."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from acoustics.audio import is_audio
from acoustics.corpora.listing import Entry, Listing, is_litter
from phonetrack.errors import InputError
from phonetrack.names import name_key
from phonetrack.text import is_spreadsheet, read_sheets, read_text

COLUMNS = ("path", "speaker", "word", "take", "split", "group")
HEADER_WITHIN = 50  # lines

Rows = list[tuple[str, list[str]]]  # each row's place, for messages, and its cells


def list_table(path: Path) -> Listing:
    """Read a table or spreadsheet whose header has `path`, and for training `speaker` and `word`.

    `take`, `split` and `group` are optional, and other columns are ignored. In text, cells are parted by commas,
    semicolons or tabs. Every sheet with such a header is read. Paths are relative to the table.
    """
    folder, listing = path.resolve().parent, Listing()
    for place, row in read_records(path, COLUMNS):
        name = row.pop("path", "").replace("\\", "/")
        if not name:
            raise InputError(f"{place}: the path is empty. Fill it in or remove the line.")
        audio = Path(os.path.normpath(folder / name))
        if not is_litter(audio):
            identifier = os.path.splitext(os.path.normpath(name))[0]  # noqa: PTH122
            listing.entries.append(Entry(audio, identifier, **row))  # type: ignore[arg-type]
    return listing


def read_records(path: Path, columns: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The place of each row, and its cells in `columns`. The header is the line that names the first of those."""
    key = columns[0]
    tables = [
        rows for rows in (_sheets(path) if is_spreadsheet(path) else [_text_rows(path, key)]) if _header(rows, key)
    ]
    if not tables:
        raise InputError(f"{path} has no column named '{key}'. Its header should read: {','.join(columns[:3])}")
    return (record for rows in tables for record in _records(rows, path, columns))


def _sheets(path: Path) -> Iterator[Rows]:
    for name, rows in read_sheets(path).items():
        yield [(f"{path}, sheet '{name}', row {number}", cells) for number, cells in enumerate(rows, 1)]


def _text_rows(path: Path, key: str) -> Rows:
    """The first line with the cell `key` shows which delimiter is in use."""
    lines = io.StringIO(read_text(path)).readlines()
    delimiters = (
        delimiter
        for line in lines[:HEADER_WITHIN]
        for delimiter in sorted(",;\t|", key=line.count, reverse=True)
        if key in (name_key(cell.strip().strip('"')) for cell in line.split(delimiter))
    )
    if not (delimiter := next(delimiters, "")):
        return []
    reader, rows, first = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [], 1
    try:
        for cells in reader:
            swallowed = (
                cell.strip(' "\n') for line in lines[first : reader.line_num] for cell in line.split(delimiter)
            )
            if any(is_audio(Path(cell)) and not any(cell == own.strip() for own in cells) for cell in swallowed):
                raise csv.Error("a quote opens here and takes in the rows below. Close it or remove it")
            rows.append((f"{path}, line {first}", [cell.strip() for cell in cells]))
            first = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {first}: {error}.") from None
    return rows


def _header(rows: Rows, key: str) -> list[str]:
    names = ([name_key(cell) for cell in cells] for _, cells in rows[:HEADER_WITHIN])
    return next((header for header in names if key in header), [])


def _records(rows: Rows, path: Path, columns: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The known cells of each row. Above the header, a row counts only if it names an audio file."""
    header, below_header = _header(rows, key := columns[0]), False
    if repeated := [name for name in columns if header.count(name) > 1]:
        raise InputError(f"{path} has two columns named '{repeated[0]}'. Keep one.")
    for place, cells in rows:
        known = {name: cell for name, cell in zip(header, cells, strict=False) if name in columns}
        if known.get(key, "").lower() == key or (not below_header and list(map(name_key, cells)) == header):
            below_header = True
        elif any(cells) and (below_header or is_audio(Path(known.get(key, "")))):
            if any(cells[len(header) :]):
                raise InputError(f"{place} has more cells than the header. Put quotes around a cell with a delimiter.")
            if any("\n" in cell for cell in known.values()):
                raise InputError(f"{place}: a cell goes on in the next line. Close its quote, or join its lines.")
            yield place, known
