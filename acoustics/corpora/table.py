"""A table with one recording a row."""

import csv
import io
import os
from pathlib import Path

from acoustics.corpora.listing import Entry, Listing, is_litter
from phonetrack.errors import InputError
from phonetrack.text import read_text

COLUMNS = ("path", "speaker", "word", "take", "split", "group")


def list_table(path: Path) -> Listing:
    """Read a table whose header has `path`, and for training `speaker` and `word`.

    `take`, `split` and `group` are optional, and other columns are ignored. Cells are parted by commas,
    semicolons or tabs. Paths are relative to the table.
    """
    folder = path.resolve().parent
    listing = Listing()
    for number, row in _rows(path):
        name = row.pop("path", "").replace("\\", "/")
        if not name:
            raise InputError(f"{path}, line {number}: the path is empty. Fill it in or remove the line.")
        audio = Path(os.path.normpath(folder / name))
        if not is_litter(audio):
            identifier = os.path.splitext(os.path.normpath(name))[0]  # noqa: PTH122
            listing.entries.append(Entry(audio, identifier, **row))  # type: ignore[arg-type]
    return listing


def _rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """The line number and known cells of each row below the header."""
    text = read_text(path)
    delimiter, above, header = _find_header(text, path)
    if repeated := [name for name in COLUMNS if header.count(name) > 1]:
        raise InputError(f"{path} has two columns named '{repeated[0]}'. Keep one.")
    reader = csv.reader(io.StringIO(text).readlines()[above:], delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells[len(header) :]):
                raise InputError(
                    f"{path}, line {above + reader.line_num} has more cells than the header. "
                    f"Put quotes around a cell that holds {delimiter!r}."
                )
            if any(cells) and [cell.lower() for cell in cells] != header:
                known = {name: cell for name, cell in zip(header, cells, strict=False) if name in COLUMNS}
                rows.append((above + reader.line_num, known))
    except csv.Error as error:
        raise InputError(f"{path}, line {above + reader.line_num}: {error}.") from None
    return rows


def _find_header(text: str, path: Path) -> tuple[str, int, list[str]]:
    """The first line with a `path` cell is the header, and shows which delimiter is in use."""
    for number, line in enumerate(text.split("\n", 50)[:50], 1):
        for delimiter in sorted(",;\t", key=line.count, reverse=True):
            header = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if "path" in header:
                return delimiter, number, header
    raise InputError(f"{path} has no column named 'path'. Its header should read: path,speaker,word")
