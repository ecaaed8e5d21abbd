"""File names made from users' text, which must work on any file system."""

import re
import unicodedata
from hashlib import sha256
from pathlib import Path

LONGEST_BYTES = 200  # file systems allow 255, and the name may get a suffix
_UNSAFE = re.compile(r'^\.|[. ]$|[\\:*?"<>|%\x00-\x1f]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).', re.IGNORECASE)


def shortened_name(name: str) -> str:
    """A name that is too long for a file keeps its beginning, and ends in a hash of the whole."""
    if len(encoded := name.encode()) <= LONGEST_BYTES:
        return name
    return f"{encoded[: LONGEST_BYTES - 17].decode(errors='ignore')}-{sha256(encoded).hexdigest()[:16]}"


class FileNames:
    """Gives each id a relative path of its own, also where the file system ignores letter case."""

    def __init__(self) -> None:
        self._used: set[str] = set()

    def path_for(self, identifier: str, suffix: str) -> Path:
        """A slash in `identifier` makes a folder."""
        parts = [_UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", part) for part in identifier.split("/") if part]
        name = "/".join(map(shortened_name, parts))
        key = unicodedata.normalize("NFC", name).casefold()
        if key in self._used or not name:
            name = f"{name}-{sha256(identifier.encode()).hexdigest()[:8]}"
        self._used.add(key)
        return Path(name + suffix)
