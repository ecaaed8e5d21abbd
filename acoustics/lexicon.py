"""Words and their pronunciations."""

import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from acoustics.pronunciations import (
    SILENCE,
    Pronunciation,
    cmu_dictionary,
    cmu_phones,
    read_additions,
    read_pronunciations,
    spelt,
)
from phonetrack.errors import InputError

LETTERS = "letters"  # in place of a lexicon's file: each letter is a phone
STATES_PER_PHONE = 3
MOST_WORDS, MOST_PHONES, MOST_PRONOUNCED = 5000, 1000, 200_000
MOST_VARIANTS = 16


@dataclass(frozen=True)
class Lexicon:
    """Each word's pronunciations over `phones`, of which the first is silence.

    Silence inside a pronunciation is an optional pause, as between the parts of "volume up".
    """

    entries: Mapping[str, tuple[Pronunciation, ...]]
    phones: tuple[str, ...]

    @classmethod
    def of(cls, entries: Mapping[str, Iterable[Iterable[str]]], phones: Iterable[str] = ()) -> Lexicon:
        """Words and phones are sorted, so that the order of a file's lines changes no result."""
        tidy = {word: tuple(sorted({tuple(each) for each in entries[word]})) for word in sorted(entries)}
        used = {phone for variants in tidy.values() for variant in variants for phone in variant}
        return cls(tidy, (SILENCE, *sorted((used | set(phones)) - {SILENCE})))

    @cached_property
    def words(self) -> list[str]:
        return list(self.entries)

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.entries)}

    @cached_property
    def phone_numbers(self) -> dict[str, list[int]]:
        """Each word's first pronunciation, without its pauses, as places in `phones`."""
        return {w: [self.phones.index(p) for p in each[0] if p != SILENCE] for w, each in self.entries.items()}

    @property
    def states(self) -> int:
        return STATES_PER_PHONE * len(self.phones)

    def fewest_frames(self, word: str) -> int:
        """A path through a word spends at least one frame in each state."""
        return STATES_PER_PHONE * min(len(each) - each.count(SILENCE) for each in self.entries[word])

    def without_homophones(self, words: Iterable[str]) -> list[str]:
        """The words in order, less each one that can sound like an earlier one."""
        heard: set[Pronunciation] = set()
        kept = []
        for word in words:
            if heard.isdisjoint(self.entries[word]):
                heard.update(self.entries[word])
                kept.append(word)
        return kept


def lexicon_for(words: Iterable[str], source: str | Path | None = None, extra: str | Path | None = None) -> Lexicon:
    """What a model of `words` can recognise: those, and every word of the files `source` and `extra`.

    `source` is a lexicon's file, `LETTERS`, or nothing for CMUdict. The pronunciations in `extra` replace its own.
    A command of several words is put together from its parts. Words with no pronunciation are left out.
    """
    words = set(words)
    listed = read_pronunciations(Path(source)) if source and source != LETTERS else {}
    if extra:
        listed |= (read_pronunciations if source else read_additions)(Path(extra))
    if source == LETTERS:
        dictionary = {word: [letters] for word in words if (letters := spelt(word))} | listed
    else:
        dictionary = listed if source else cmu_dictionary() | listed
    found = {word: variants for word in words if (variants := _pronounce(word, dictionary))}
    respelt = {word.replace(" ", "_") for word in found} - found.keys()
    entries = {word: variants for word, variants in listed.items() if word not in respelt} | found
    pronounced = [phone for variants in entries.values() for variant in variants for phone in variant]
    for what, count, most in (
        ("words", len(entries), MOST_WORDS),
        ("different phones", len(set(pronounced)), MOST_PHONES),
        ("phones in all of its pronunciations", len(pronounced), MOST_PRONOUNCED),
    ):
        if count > most:
            raise InputError(
                f"{source or 'The corpus'} has {count} {what}, and the limit is {most}. "
                "Keep only the words that should be recognised."
            )
    return Lexicon.of(entries, () if source else cmu_phones())


def whole_dictionary(path: Path | None = None) -> Lexicon:
    """Every word of a file or of CMUdict, however many."""
    return Lexicon.of(read_pronunciations(path) if path else cmu_dictionary())


def _pronounce(word: str, dictionary: Mapping[str, list[Pronunciation]]) -> list[Pronunciation]:
    if whole := dictionary.get(word.replace(" ", "_")) or dictionary.get(word):
        return whole
    parts = [dictionary.get(part, []) for part in re.split(r"[ _-]+", word)]
    choices = itertools.islice(itertools.product(*parts), MOST_VARIANTS)
    return [tuple(phone for part in choice for phone in (SILENCE, *part))[1:] for choice in choices]
