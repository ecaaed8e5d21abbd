"""The one rule by which two spellings of a word, a speaker or a group are the same name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# What keyboards and word processors put in one another's place.
_LOOKALIKES = str.maketrans(
    dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | {"\u06cc": "\u064a", "\u06a9": "\u0643"}  # Persian and Arabic yeh and kaf
    | {"\u0219": "\u015f", "\u021b": "\u0163"}  # Romanian s and t, with a comma or a cedilla
)


def plain_word(word: str) -> str:
    """A word as it is shown and stored: lower case, composed accents, single spaces."""
    return " ".join(unicodedata.normalize("NFC", word).lower().split())


@lru_cache(maxsize=2**16)
def name_key(name: str) -> str:
    """What all spellings of a name have in common.

    They may differ in letter case, in the encoding or width of letters, in invisible characters, in the shape of
    apostrophes, in a closing full stop, and in whether a space, an underscore or a hyphen joins their parts.
    """
    if not name.isascii():
        name = "".join(each for each in name.translate(_LOOKALIKES) if unicodedata.category(each) != "Cf")
        name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).replace("i\u0307", "i")
    name = re.sub(r"(?<=\w\w)[.!?]+$", "", name.strip().lower().translate(_LOOKALIKES))
    return " ".join(re.sub(r"(?<=[^_-])[_-]+(?=[^_-])", " ", name).split())


def spellings(names: Iterable[str]) -> dict[str, str]:
    """For the key of each name, the one spelling of it that we use. The order of `names` does not matter."""
    composed = {unicodedata.normalize("NFC", name) for name in set(names)}
    return {name_key(name): name for name in sorted(composed, key=lambda name: (len(name), name), reverse=True)}


def find_name(name: str, known: Iterable[str]) -> str | None:
    """The one of `known` that `name` is a spelling of."""
    same = [each for each in known if name_key(each) == name_key(name)]
    return name if name in same else next(iter(same), None)


def printable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8, which no text file can. They become escapes such as \\xe9."""
    return text if text.isascii() else text.encode(errors="surrogateescape").decode(errors="backslashreplace")
