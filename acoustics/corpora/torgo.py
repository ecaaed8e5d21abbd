"""TORGO (Rudzicz et al. 2012)."""

import re
from collections import defaultdict
from pathlib import Path

from acoustics.corpora.listing import CONTROL, Entry, Fault, FaultKind, Listing, is_litter
from phonetrack.errors import InputError
from phonetrack.text import read_text

MICROPHONES = ("wav_arrayMic", "wav_headMic")
NOT_A_WORD = re.compile(r"[\[\]\x00-\x1f\x7f]|xxx|input/images", re.IGNORECASE)
# Beside a word: a hint at its meaning, and the cursor keys that a typist's terminal left at either end.
ASIDES = re.compile(r"\[\s*as in [^\]]*\]|^(\x1b\[[\d;]*[A-Za-z~])+|(\x1b\[[\d;]*[A-Za-z~])+$", re.IGNORECASE)


def is_torgo(files: list[Path]) -> bool:
    return any(path.parent.name in MICROPHONES for path in files)


def list_torgo(files: list[Path]) -> Listing:
    """List `<speaker>/Session<N>/<microphone>/NNNN.wav` whose `Session<N>/prompts/NNNN.txt` is a single word.

    The two microphones share a take. Sentences, instructions and picture prompts are counted and left out.
    """
    listing = Listing()
    takes = defaultdict(list)
    for path in files:
        if path.parent.name in MICROPHONES:
            takes[path.parents[1] / "prompts" / f"{path.stem}.txt"].append(path)
        else:
            listing.faults.append(Fault(FaultKind.LABEL, str(path), f"not in a folder {' or '.join(MICROPHONES)}"))
    others = 0
    for prompt, paths in takes.items():
        try:
            text = read_text(prompt)
        except InputError as error:
            listing.faults += [Fault(FaultKind.LABEL, str(path), str(error).rstrip(".")) for path in paths]
            continue
        word = ASIDES.sub("", text.strip()).strip(' \t\n.,!?";:')
        if NOT_A_WORD.search(word) or len(word.split()) != 1:
            others += 1
            continue
        speaker, take = prompt.parents[2].name, f"{prompt.parents[1].name}-{prompt.stem}"
        group = CONTROL if speaker[1:2].upper() == "C" else "dysarthric"
        for path in paths:
            microphone = path.parent.name.removeprefix("wav_")
            name = f"{speaker}-{take}-{microphone}"
            listing.entries.append(Entry(path, name, speaker, word, take, group=group, microphone=microphone))
    prompts = {path for speaker in {prompt.parents[2] for prompt in takes} for path in speaker.glob("*/prompts/*.txt")}
    unspoken = sum(not is_litter(path) for path in prompts - takes.keys())
    listing.notes.append(f"Left out of TORGO: {others} prompts that are not one word, and {unspoken} with no audio.")
    return listing
