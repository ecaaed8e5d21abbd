"""Words and their pronunciations."""

import itertools
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from acoustics.lexicon_files import SILENCE, Pronunciation, read_pronunciations
from acoustics.pronunciations import cmu_dictionary, cmu_phones, read_additions, spelt
from phonetrack.errors import InputError
from phonetrack.names import name_key, plain_word, spellings

LETTERS = "letters"  # in place of a lexicon's file: each letter is a phone
STATES_PER_PHONE = 3
MOST_WORDS, MOST_PHONES, MOST_PRONOUNCED = 5000, 1000, 200_000
MOST_VARIANTS = 16
USUAL_FILLER = re.compile(
    r"!sil|[<\[{](/?s|eps|sil|silence|sp|spn|unk|oov|(spoken_|vocalized-)?noise|laugh(ter)?|breath|cough)[>\]}]"
)


@dataclass(frozen=True)
class Lexicon:
    """Each word's pronunciations over `phones`, of which the first is silence.

    Silence inside a pronunciation is an optional pause, as between the parts of "volume up".
    """

    entries: Mapping[str, tuple[Pronunciation, ...]]
    phones: tuple[str, ...]
    fillers: frozenset[str] = field(default=frozenset(), compare=False)  # the keys of its file's words for noise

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
    def _by_key(self) -> dict[str, str]:
        return {name_key(word): word for word in self.entries}

    def spelling(self, label: str) -> str:
        """The lexicon's own spelling of a word however it was typed, or else its plain one. Empty for mere noise."""
        if label in self.entries:
            return label
        word = spoken_part(label, self.fillers)
        return word if word in self.entries else self._by_key.get(name_key(word), word)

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


def spoken_part(label: str, fillers: Collection[str] = ()) -> str:
    """A transcript without its words for silence and noise: Kaldi's usual ones, and those whose keys are `fillers`."""
    tokens = plain_word(label).split()
    return " ".join(token for token in tokens if not (USUAL_FILLER.fullmatch(token) or name_key(token) in fillers))


def lexicon_for(words: Iterable[str], source: str | Path | None = None, extra: str | Path | None = None) -> Lexicon:
    """What a model of `words` can recognise: those, and every word of the files `source` and `extra`.

    `source` is a lexicon's file, `LETTERS`, or nothing for CMUdict. The pronunciations in `extra` replace its own.
    Of a `source` with more than `MOST_WORDS`, as of CMUdict, only `words` are taken.
    A command of several words is put together from its parts. Words with no pronunciation are left out.
    """
    main = read_pronunciations(Path(source)) if source and source != LETTERS else {}
    added = (read_pronunciations if source else read_additions)(Path(extra)) if extra else {}
    listed = {name_key(word): variants for word, variants in (*main.items(), *added.items())}
    fillers = frozenset(key for key, variants in listed.items() if not variants)
    wanted = spellings(filter(None, (spoken_part(word, fillers) for word in set(words))))

    def look_up(word: str) -> list[Pronunciation]:
        if variants := listed.get(name_key(word)):
            return variants
        if source == LETTERS:
            return [letters] if (letters := spelt(word)) else []
        return [] if source else cmu_dictionary().get(word) or cmu_dictionary().get(name_key(word), [])

    entries = {word: variants for word in wanted.values() if (variants := look_up(word) or _joined(word, look_up))}
    others = added if entries and len(main) > MOST_WORDS else main | added
    entries |= {word: listed[key] for key, word in spellings(others).items() if key not in wanted and listed[key]}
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
    return replace(Lexicon.of(entries, () if source else cmu_phones()), fillers=fillers)


def whole_dictionary(path: Path | None = None) -> Lexicon:
    """Every word of a file or of CMUdict, however many."""
    dictionary = read_pronunciations(path) if path else cmu_dictionary()
    return Lexicon.of({word: variants for word, variants in dictionary.items() if variants})


def _joined(command: str, look_up: Callable[[str], list[Pronunciation]]) -> list[Pronunciation]:
    """A command's pronunciations from those of its parts, or from its spelling with hyphens."""
    parts = name_key(command).split()
    choices = itertools.islice(itertools.product(*map(look_up, parts)), MOST_VARIANTS)
    joined = [tuple(phone for part in choice for phone in (SILENCE, *part))[1:] for choice in choices]
    return (joined or look_up("-".join(parts))) if parts else []
