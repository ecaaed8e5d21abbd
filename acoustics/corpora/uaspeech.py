"""UASpeech (Kim et al. 2008), in its old and its current release."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from acoustics.corpora.listing import TEST, TRAIN, Entry, Fault, FaultKind, Listing, is_litter
from phonetrack.errors import InputError
from phonetrack.text import plain_word, read_text

# Speaker, block, word code and microphone, told apart by position: M01 is a speaker and M5 a microphone.
NAME = re.compile(r"(C?[FM]\d+)_B([123])_([A-Z]+\d*)_(M\d)\.WAV")
VARIANTS = ("noisereduce", "normalized", "original")
TEST_BLOCK = 2
SYNCHRONISATION_CHANNEL = "M1"


def is_uaspeech(files: list[Path]) -> bool:
    return 2 * sum(bool(NAME.fullmatch(path.name.upper())) for path in files) > len(files)


def list_uaspeech(folder: Path, files: list[Path]) -> Listing:
    """List the recordings `<speaker>_<block>_<code>_<mic>.wav` among `files`, which lie under `folder`.

    A block is a take, recorded by microphones M2 to M8 at once. B1 and B3 train and B2 tests.
    Words come from the corpus's own labels.
    """
    listing = Listing()
    variant = next((name for name in VARIANTS if any(_variant(path) == name for path in files)), None)
    if variant:
        listing.notes.append(f"Using UASpeech's '{variant}' audio.")
    words = _labels(folder)
    codes: dict[tuple[str, int], list[str]] = defaultdict(list)
    for (block, code), word in sorted(words.items()):
        codes[word, block].append(code)
    for path in files:
        if _variant(path) != variant:
            continue
        name = NAME.fullmatch(path.name.upper())
        if not name:
            listing.faults.append(Fault(FaultKind.LABEL, str(path), "not named like F02_B1_C1_M2.wav"))
            continue
        speaker, block, code, microphone = name[1], int(name[2]), name[3], name[4]
        if microphone == SYNCHRONISATION_CHANNEL:
            continue
        if (block, code) not in words:
            listing.faults.append(Fault(FaultKind.LABEL, str(path), f"no label gives the word of {code}"))
            continue
        word = words[block, code]
        take = block + 3 * codes[word, block].index(code)  # a word under two codes is two takes
        split = TEST if block == TEST_BLOCK else TRAIN
        listing.entries.append(Entry(path, path.stem, speaker, word, str(take), split))
    return listing


def _variant(path: Path) -> str | None:
    return next((part for part in path.parts[-4:-1] if part in VARIANTS), None)


def _labels(folder: Path) -> dict[tuple[int, str], str]:
    """The word of each block and code. The labels lie in the root, at or above `folder`."""
    for root in [folder, *folder.parents[:4]]:
        if mlfs := [path for path in sorted(root.glob("mlf/**/*_word.mlf")) if not is_litter(path)]:
            return dict(label for path in mlfs for label in _read_mlf(path))
    raise InputError(f"{folder} looks like UASpeech, but has no labels. Put its mlf/ folder beside audio/.")


def _read_mlf(path: Path) -> Iterator[tuple[tuple[int, str], str]]:
    label = r'_B([123])_([A-Z]+\d*)_M\d\.lab"\s*\n\s*([^\s.].*)'
    for block, code, word in re.findall(label, read_text(path)):
        yield (int(block), code), plain_word(word)
