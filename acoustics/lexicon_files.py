"""Pronouncing dictionaries as people download or type them: Kaldi's, MFA's, HTK's, CMUdict, and spreadsheets.

A line is read only if it can be read in one way. Any other is refused by its number.
"""

import csv
import logging
import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from phonetrack.errors import InputError
from phonetrack.names import name_key, plain_word, spellings
from phonetrack.text import is_spreadsheet, read_sheets, read_text

SILENCE = "sil"
NOISES = frozenset({SILENCE, "spn", "nsn"})  # Kaldi's names for what is no speech

Pronunciation = tuple[str, ...]
Dictionary = dict[str, list[Pronunciation]]  # a word for silence or noise has no pronunciations

_WORD_HEADING = re.compile(r"words?|commands?|spelling|orthography", re.IGNORECASE)
_PHONES_HEADING = re.compile(r"(phones?|phonemes?|pronunciations?|transcriptions?|ipa|arpabet)\b.*", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|(?<=[\s,;]))(?:#|//|--\s)|^;|(?<=\s);(?=\s*[^\s;])|^%")
_FRACTION = re.compile(r"-?\d*[.,]\d+(e[-+]?\d+)?|-?\d+e[-+]\d+|\d+\.", re.IGNORECASE)
_MARKS = frozenset({".", "-", "\u02c8", "\u02cc", "\u203f"})  # of syllables, stress and linking, standing alone
_VOWELS = frozenset("aeiouæøœɐɑɒɔəɘɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏ@")
_ARPABET = re.compile(r"a[hx]r?|[eiu][hx]|e[lmnr]|eng", re.IGNORECASE)  # its phones that look like syllables


class _Line(NamedTuple):
    number: int
    word: str
    phones: list[str]
    delimited: bool  # a tab, a comma or a cell shows where the word ends
    rest: list[str]  # later columns and the comment


def read_pronunciations(path: Path) -> Dictionary:
    """Read lines of `word phone phone ...`. A word may have several lines. Probabilities and notes are dropped."""
    lines = _without_title(_without_probabilities(_lines(_cells(path))), path)
    later = {phone for line in lines for phone in line.phones[1:]}
    known = later | {line.phones[0] for line in lines if len(line.phones) > 1}
    problems = [f"{path}, line {line.number}: {why}" for line in lines if (why := _problem(line, later, known))]
    spelling = spellings(line.word for line in lines)
    entries: Dictionary = defaultdict(list)
    for line in lines:
        variants = entries[spelling[name_key(line.word)]]
        if not all(map(_is_noise, line.phones)):
            variants.append(tuple(SILENCE if phone.lower() == SILENCE else phone for phone in line.phones))
    if problems or not any(entries.values()):
        raise InputError("\n".join([*problems[:20], f"Each line of {path} should read: word phone phone ..."]))
    return dict(entries)


def _is_noise(phone: str) -> bool:
    return phone.lower() in NOISES or (len(phone) > 2 and phone[0] + phone[-1] in ("++", "<>"))


def _cells(path: Path) -> dict[int, tuple[list[str], str]]:
    """The cells and the comment of each line that has any cells. A line with no delimiter is one cell."""
    if is_spreadsheet(path):
        rows = [(row, "") for sheet in read_sheets(path).values() for row in sheet]
    else:
        texts = [_split_comment(line) for line in read_text(path).split("\n")]
        spoken = [text for text, _ in texts if text.strip()]
        usual = next((each for each in "\t;," if 2 * sum(each in text for text in spoken) > len(spoken)), "")
        rows = [(_split_cells(text, usual), comment) for text, comment in texts]
    return {
        number: ([unicodedata.normalize("NFC", cell.strip()) for cell in cells], comment)
        for number, (cells, comment) in enumerate(rows, 1)
        if "".join(cells).strip()
    }


def _split_comment(line: str) -> tuple[str, str]:
    line = line.strip(" \ufeff")
    found = _COMMENT.search(line)
    if not found or (found[0] == ";" and re.match(r"\S+ +;", line)):  # a semicolon after the word is a delimiter
        return line, ""
    return line[: found.start()], line[found.end() :]


def _split_cells(text: str, usual: str) -> list[str]:
    """In a file of plain lines, a comma or semicolon is a delimiter only straight after the word."""
    if "\t" in text.strip() or usual == "\t":
        return [re.sub(r'^"(.+)"$', r"\1", cell.strip()) for cell in text.split("\t")]
    delimiter = usual if usual and usual in text else "".join(re.findall(r"^[^\s,;]+([,;])(?!\d)", text))
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)) if delimiter else [text]


def _lines(rows: dict[int, tuple[list[str], str]]) -> list[_Line]:
    """The phones share one column if a header or any line shows that. Otherwise each has a cell of its own."""
    headers = {number: columns for number, (cells, _) in rows.items() if (columns := _header(cells))}
    word_column, phones_column = next(iter(headers.values()), (0, 1))
    tidy = {}
    for number, (cells, comment) in rows.items():
        if number not in headers:
            if (word_column, phones_column) != (0, 1) and len(cells) > max(word_column, phones_column):
                cells = [cells[word_column], cells[phones_column]]
            if headers and len(cells) > 1 and not cells[0]:
                cells = ["", " ".join(cells).strip()]
            else:
                cells = _without_number_columns([cell for cell in cells if cell])
            tidy[number] = cells, comment
    in_columns = any(" " in cells[1] for cells, _ in tidy.values() if len(cells) > 1)
    lines = []
    for number, (cells, comment) in tidy.items():
        if len(cells) < 2:
            word, *phones = "".join(cells).split() or [""]
            rest = []
        elif in_columns:
            word, phones, rest = cells[0], cells[1].split(), cells[2:]
        else:
            word, phones, rest = cells[0], cells[1:], []
        word = re.sub(r"(?<=.)\(\d+\)$", "", plain_word(word))  # CMUdict's way to mark a variant
        lines.append(_Line(number, word, _bare(phones), len(cells) > 1, [*rest, comment]))
    known = {phone for line in lines if line.number > min(headers, default=0) for phone in line.phones}
    return [line for line in lines if line.number > min(headers, default=0) or known.intersection(line.phones)]


def _header(cells: list[str]) -> tuple[int, int] | None:
    """If these cells are a header, the columns of the word and of the phones."""
    names = cells if len(cells) > 1 else cells[0].split(None, 1)
    word = [column for column, name in enumerate(names) if _WORD_HEADING.fullmatch(name)]
    phones = [column for column, name in enumerate(names) if word and _PHONES_HEADING.fullmatch(name)]
    return (word[0], phones[0]) if phones else None


def _without_number_columns(cells: list[str]) -> list[str]:
    """A whole number is a column of its own only if the phones share one; otherwise it may be a SAMPA phone."""
    if len(cells) < 2:
        return cells
    word, *numbers = cells[0].split()
    if numbers and all(map(_FRACTION.fullmatch, numbers)):
        cells = [word, *cells[1:]]
    while len(cells) > 2 and (_FRACTION.fullmatch(cells[1]) or (cells[1].isdigit() and " " in "".join(cells[2:]))):
        del cells[1]
    return cells


def _bare(phones: list[str]) -> list[str]:
    """Without HTK's output symbol and closing `sp`, the slashes or brackets around a transcription, or marks."""
    if len(phones) > 1 and phones[0][0] + phones[0][-1] == "[]":
        phones = phones[1:]
    if phones and phones[0][0] + phones[-1][-1] in ("//", "[]"):
        phones = " ".join(phones)[1:-1].split()
    if len(phones) > 1 and phones[-1] == "sp":
        phones = phones[:-1]
    return [phone for phone in phones if phone not in _MARKS]


def _without_probabilities(lines: list[_Line]) -> list[_Line]:
    """Kaldi and MFA put one or four numbers after the word. `1` is a phone in SAMPA too, so the other lines decide."""

    def numeric(token: str) -> bool:
        return token.isdigit() or bool(_FRACTION.fullmatch(token))

    def probability(line: _Line) -> bool:
        return len(line.phones) > 1 and (line.phones[0] == "1" or bool(_FRACTION.fullmatch(line.phones[0])))

    if len(lines) > 1 and all(line.word.endswith(" 1") for line in lines):
        lines = [line._replace(word=line.word.removesuffix(" 1")) for line in lines]
    marked, bare = sum(map(probability, lines)), []
    one_is_phone = any("1" in line.phones[1:] for line in lines)
    for line in lines:
        phones = line.phones
        if len(phones) > 4 and all(map(numeric, phones[:4])) and probability(line):
            phones = phones[4:]
        elif probability(line) and (phones[0] != "1" or marked == len(lines)):
            phones = phones[1:]
        elif probability(line) and 2 * marked >= len(lines) and not one_is_phone:
            phones = ["1.0", *phones[1:]]  # which `_problem` refuses
        if len(phones) > 1 and _FRACTION.fullmatch(phones[-1]):
            phones = phones[:-1]
        bare.append(line._replace(phones=phones))
    return bare


def _without_title(lines: list[_Line], path: Path) -> list[_Line]:
    """The first line is a title if its would-be phones are words, longer than any phone below and found nowhere."""
    if len(lines) < 4:
        return lines
    used = {phone for line in lines[1:] for phone in line.phones}
    strange = [len(phone) for phone in lines[0].phones if phone not in used]
    if 2 * len(strange) > len(lines[0].phones) > 1 and max(strange) > max([3, *map(len, used)]):
        logging.getLogger("phonetrack").warning("%s, line %d is taken for a title and skipped.", path, lines[0].number)
        return lines[1:]
    return lines


def _problem(line: _Line, later: set[str], known: set[str]) -> str:
    """Why a line cannot be trusted. `known` are the file's phones, and `later` those that follow another phone."""
    if not (line.word and line.phones):
        return f"'{line.word}' has no phones." if line.word else "the word is missing."
    first = line.phones[0]
    if all(map(_is_noise, line.phones)):
        return ""
    for phone in line.phones:
        if phone[0] in "-.0123456789" and (_FRACTION.fullmatch(phone) or re.fullmatch(r"\d\d+", phone)):
            if not all(map(str.isdigit, line.phones)):
                return (
                    f"a number of '{line.word}' may be a phone or a probability. Give all lines a probability, or none."
                )
        elif len(phone) > 4 and " " not in phone and len(_letters(phone)) > 4 and "_" not in phone:
            return f"'{phone}' is too long for a phone. Put spaces between phones, and # before a comment."
        elif phone in ("|", "=", ":", "->") or not set(phone).isdisjoint(" ,;/()[]"):
            return f"'{phone}' is no phone. Give each pronunciation a line of its own, and put # before a comment."
    if first not in later and _like_a_syllable(first) and (len(line.phones) == 1 or not line.delimited):
        return (
            f"'{first}' looks like more than one phone. Put spaces between phones, and join the parts of a command as "
            "in volume_up. If it is one phone, put a tab before it."
        )
    for text in line.rest:
        if len(tokens := text.split()) > 1 and known.issuperset(tokens):
            return f"'{text.strip()}' may be a note or more phones of '{line.word}'. Give one pronunciation a line."
    return ""


def _letters(phone: str) -> list[str]:
    """Without diacritics, modifiers and tones."""
    decomposed = unicodedata.normalize("NFD", phone.lower())
    return [each for each in decomposed if each == "@" or unicodedata.category(each) in ("Ll", "Lo")]


def _like_a_syllable(phone: str) -> bool:
    if len(phone) < 2 or re.search(r"[\d_]", phone) or _ARPABET.fullmatch(phone):
        return False
    letters = set(_letters(phone)) - set("jwy")  # which may end a diphthong
    return bool(letters & _VOWELS and letters - _VOWELS) or (len(_letters(phone)) > 3)
