"""Adding words to the lexicon of a trained model."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from acoustics.lexicon import Lexicon, lexicon_for
from phonetrack.errors import InputError


def extended_lexicon(
    known: Lexicon, words: Iterable[str], source: str | Path | None = None, extra: str | Path | None = None
) -> Lexicon:
    """`known` with what `lexicon_for` adds to it. CMUdict is asked only if the model has its phones."""
    missing = set(map(known.spelling, words)) - known.entries.keys() - {""}
    if not (missing or source or extra):
        return known
    added = lexicon_for(missing, source, extra)
    if not (source or extra) and _foreign(known, added):
        return known
    return joined_lexicon(known, added)


def _foreign(known: Lexicon, added: Lexicon) -> bool:
    used = Lexicon.of(added.entries).phones[1:]
    return 2 * sum(phone not in known.phones for phone in used) > len(used)


def joined_lexicon(known: Lexicon, added: Lexicon) -> Lexicon:
    if _foreign(known, added):
        raise InputError(f"The lexicon uses other phones than the model, whose phones are: {' '.join(known.phones)}")
    entries = dict(known.entries)
    for word, variants in added.entries.items():
        entries[known.spelling(word)] = entries.get(known.spelling(word), ()) + variants
    return replace(Lexicon.of(entries, known.phones), fillers=added.fillers)
