"""Text files that people write, and the words in them."""

import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from phonetrack.errors import InputError


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if "\0" in text:
        raise InputError(f"{path} holds NUL bytes, so it is not UTF-8 text. Save it again as UTF-8.")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def plain_word(word: str) -> str:
    """The one spelling under which a word is known: lower case, composed accents, single spaces."""
    return " ".join(unicodedata.normalize("NFC", word).lower().split())
