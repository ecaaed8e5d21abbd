"""Alignments from a Kaldi system, in place of our flat start."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from acoustics.audio.frames import FRAME_SECONDS
from acoustics.frontend.copies import stretched
from acoustics.frontend.store import Utterance
from acoustics.hmm.alignments import Alignments
from acoustics.kaldi.states import monophone, read_folding
from acoustics.kaldi_files import kaldi_ids, read_alignment_archive, read_symbols
from acoustics.lexicon import STATES_PER_PHONE, Lexicon
from phonetrack.errors import InputError, some_of
from phonetrack.text import read_text

CTM_SLACK = 3  # frames; a CTM may end with the last frame's start or with the audio


def import_alignments(path: Path, table: Path | None, utterances: Sequence[Utterance], lexicon: Lexicon) -> Alignments:
    """Read a phone `.ctm`, whose `table` is phones.txt if it has numbers, or an archive of pdfs and their `table`."""
    is_ctm = path.suffix.lower() == ".ctm"
    found = _from_ctm(path, read_symbols(table), lexicon) if is_ctm else _from_archive(path, table, lexicon)
    labels = [each for each in utterances if each.label.rate == 1]
    exported = kaldi_ids({each.label.id: each.label.speaker for each in labels})
    alignments, mismatched, missing = {}, [], []
    for each in labels:
        name = each.label.id
        if (states := next((found[key] for key in (name, *exported[name]) if key in found), None)) is None:
            missing.append(name)
        elif abs(len(states) - each.frames) > CTM_SLACK * is_ctm:
            mismatched.append(f"{name} ({len(states)} frames for our {each.frames})")
        else:
            alignments[name] = np.pad(states, (0, CTM_SLACK), "edge")[: each.frames].astype(np.int16)
    if mismatched:
        raise InputError(
            f"{path} does not line up with the features: {some_of(mismatched)}. Align with 25 ms frames every 10 ms, "
            "--snip-edges=true and no frame subsampling."
        )
    if not alignments:
        raise InputError(f"{path} has none of the corpus's training recordings, such as {some_of(missing, 3)}.")
    if missing:
        logging.getLogger("phonetrack").warning(
            "%d recordings have no alignment in %s: %s.", len(missing), path.name, some_of(missing, 50)
        )
    return alignments


def _from_archive(path: Path, table: Path | None, lexicon: Lexicon) -> Alignments:
    if not table:
        raise InputError(f"{path} needs align.table, from `show-transitions phones.txt final.mdl`.")
    states = read_folding(table, lexicon).argmax(axis=1)
    alignments = {}
    for name, pdfs in read_alignment_archive(path):
        if len(pdfs) and not 0 <= pdfs.min() <= pdfs.max() < len(states):
            raise InputError(f"{path}: '{name}' has ids that {table} lacks. Convert transition ids with `ali-to-pdf`.")
        alignments[name] = states[pdfs.astype(int)]
    return alignments


def _from_ctm(path: Path, symbols: dict[str, str], lexicon: Lexicon) -> Alignments:
    """A phone's states share its frames equally, and gaps are silence."""
    spans = defaultdict(list)
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (fields := line.split()) or line.startswith(";;"):
            continue
        try:
            name, _, start, duration, phone = fields[:5]
            first, last = (round(time / FRAME_SECONDS) for time in (float(start), float(start) + float(duration)))
            if not 0 <= first <= last < 2**20:
                raise ValueError
        except ValueError, OverflowError:
            raise InputError(f"{path}, line {number} should read: utterance channel start duration phone") from None
        spans[name].append((first, last, monophone(symbols.get(phone, phone), lexicon, path)))
    alignments = {}
    for name, phones in spans.items():
        states = alignments[name] = np.zeros(max(last for _, last, _ in phones), np.int16)
        for first, last, index in phones:
            states[first:last] = STATES_PER_PHONE * index + stretched(np.arange(STATES_PER_PHONE), last - first)
    return alignments
