"""UASpeech (Kim et al. 2008), in its old and its current release."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from acoustics.corpora.listing import CONTROL, TEST, TRAIN, Entry, Fault, FaultKind, Listing, is_litter
from phonetrack.errors import InputError, some_of, unknown_name
from phonetrack.names import plain_word
from phonetrack.text import read_sheets, read_text

# Speaker, block, word code and microphone, told apart by position: M01 is a speaker and M5 a microphone.
NAME = re.compile(r"(C?[FM]\d+)_B([123])_([A-Z]+\d*)_(M\d)")
VARIANTS = ("noisereduce", "normalized", "original")
TEST_BLOCK = 2
SYNCHRONISATION_CHANNEL = "M1"
INTELLIGIBILITY = {
    "very low": ("M04", "F03", "M12", "M01"),
    "low": ("M07", "F02", "M16"),
    "mid": ("M05", "F04", "M11"),
    "high": ("M09", "M14", "M08", "M10", "F05"),
}
_GROUPS = {speaker: group for group, speakers in INTELLIGIBILITY.items() for speaker in speakers}

Words = dict[tuple[int, str], str]  # by block and code


def is_uaspeech(files: list[Path]) -> bool:
    return 2 * sum(bool(NAME.fullmatch(path.stem.upper())) for path in files) > len(files)


def list_uaspeech(folder: Path, files: list[Path], wanted_variant: str = "") -> Listing:
    """List the recordings `<speaker>_<block>_<code>_<mic>.wav` among `files`, which lie under `folder`.

    A block is a take, recorded by microphones M2 to M8 at once. B1 and B3 train and B2 tests.
    Words come from the corpus's own labels: the speaker's MLF, else another's, else the spreadsheet.
    """
    listing = Listing()
    variants = {parent: _variant(parent) for parent in {path.parent for path in files}}
    present = [name for name in VARIANTS if name in variants.values()]
    if wanted_variant and wanted_variant not in present:
        raise unknown_name("variant of this UASpeech", wanted_variant, present)
    if variant := wanted_variant or "".join(present[:1]):
        listing.notes.append(f"Using UASpeech's '{variant}' audio.")
    common, by_speaker, labelled = _labels(folder)
    codes: dict[tuple[str, int], list[str]] = defaultdict(list)
    for (block, code), word in sorted(common.items()):
        codes[word, block].append(code)
    files = [path for path in files if variants[path.parent] == variant]
    for path in files + _absent(files, labelled, listing.notes):
        if not (name := NAME.fullmatch(path.stem.upper())):
            listing.faults.append(Fault(FaultKind.LABEL, str(path), "not named like F02_B1_C1_M2.wav"))
            continue
        speaker, block, code, microphone = name[1], int(name[2]), name[3], name[4]
        if microphone == SYNCHRONISATION_CHANNEL:
            continue
        if (block, code) not in common:
            listing.faults.append(Fault(FaultKind.LABEL, str(path), f"no label gives the word of {code}"))
            continue
        word = by_speaker.get(speaker, {}).get((block, code), common[block, code])
        take = block + 3 * [*codes[word, block], code].index(code)  # a word under two codes is two takes
        split = TEST if block == TEST_BLOCK else TRAIN
        group = CONTROL if speaker.startswith("C") else _GROUPS.get(speaker, "")
        listing.entries.append(Entry(path, path.stem, speaker, word, str(take), split, group, microphone=microphone))
    return listing


def _absent(files: list[Path], labelled: set[str], notes: list[str]) -> list[Path]:
    """Where the `labelled` recordings that the disk lacks would be. A whole speaker or microphone is only noted."""
    present = {path.stem.upper(): path.parent for path in files}
    folders = {(name.partition("_")[0], name.rpartition("_")[2]): folder for name, folder in present.items()}
    absent, lacking = [], defaultdict(set)
    for name in sorted(labelled - present.keys()):
        speaker, microphone = name.partition("_")[0], name.rpartition("_")[2]
        if (speaker, microphone) in folders:
            absent.append(folders[speaker, microphone] / f"{name}.wav")
        elif microphone != SYNCHRONISATION_CHANNEL:
            lacking[speaker].add(microphone)
    if lacking:
        listed = some_of((f"{speaker} ({' '.join(sorted(own))})" for speaker, own in lacking.items()), 30)
        notes.append(f"The labels list these speakers and microphones, which have no audio: {listed}.")
    return absent


def with_uaspeech_take(entry: Entry) -> Entry:
    """UASpeech's files are often listed in a table or for Kaldi with no takes. Their microphones are still one."""
    name = NAME.search(entry.id.upper().replace("-", "_")) or NAME.fullmatch(entry.path.stem.upper())
    return replace(entry, take=f"B{name[2]} {name[3]}", microphone=name[4]) if name else entry


def _variant(folder: Path) -> str:
    """Of a speaker's folder, which lies in the variant's, perhaps under `control`."""
    above = folder.parent.parent if folder.parent.name == CONTROL else folder.parent
    return above.name if above.name in VARIANTS else ""


def _labels(folder: Path) -> tuple[Words, dict[str, Words], set[str]]:
    """The words for anyone, each speaker's own, and the names of the recordings that the MLFs list.

    The labels lie in the root: `folder`, one in it or one above.
    """
    unpacked = [path for path in sorted(folder.iterdir()) if (path / "audio").is_dir()]
    for root in [folder, *unpacked, *folder.parents[:4]]:
        mlfs = [path for path in sorted(root.glob("mlf/**/*_word.mlf")) if not is_litter(path)]
        sheets = [path for place in (root, root / "doc") if (path := place / "speaker_wordlist.xls").is_file()]
        if mlfs or sheets:
            texts = {path.name.partition("_")[0].upper(): read_text(path) for path in mlfs}
            by_speaker = {speaker: dict(_mlf_words(text)) for speaker, text in texts.items()}
            labelled = {name[0] for text in texts.values() for name in NAME.finditer(text)}
            common = dict(_read_sheet(sheets[0], required=not mlfs)) if sheets else {}
            return (
                common | {key: word for own in by_speaker.values() for key, word in own.items()},
                by_speaker,
                labelled,
            )
    raise InputError(
        f"{folder} looks like UASpeech, but has no labels. Put its mlf/ folder or speaker_wordlist.xls beside audio/."
    )


def _mlf_words(text: str) -> Iterator[tuple[tuple[int, str], str]]:
    label = r'_B([123])_([A-Z]+\d*)_M\d\.lab"\s*\n\s*([^\s."].*)'
    for block, code, word in re.findall(label, text):
        yield (int(block), code), plain_word(word)


def _read_sheet(path: Path, *, required: bool) -> Iterator[tuple[tuple[int, str], str]]:
    """A key such as D3 holds in every block, and one such as B1_UW1 in its own."""
    try:
        rows = [[cell.upper() for cell in row] for row in read_sheets(path)["Word_filename"]]
        header = next(row for row in rows if {"WORD", "FILE NAME"} <= set(row))
    except InputError, KeyError, StopIteration:
        if required:
            raise InputError(f"{path} needs a sheet Word_filename with the columns WORD and FILE NAME.") from None
        return
    for row in rows:
        word, key = (
            row[header.index("WORD")],
            re.fullmatch(r"(?:B([123])_)?([A-Z]+\d*)", row[header.index("FILE NAME")]),
        )
        if word and key:
            yield from (((int(block), key[2]), plain_word(word)) for block in key[1] or "123")
