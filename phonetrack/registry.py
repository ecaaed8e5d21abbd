"""Classes by name: ours, and users' own as `module:Class`. Each is imported only when it is asked for."""

import re
import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from phonetrack.errors import InputError, unknown_name


def is_users_name(name: str) -> bool:
    return bool(re.fullmatch(r"[\w.]+:\w+", name.strip()))


def name_of(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def search_also(folder: Path) -> None:
    """Let users' modules be found in `folder`, after all installed ones."""
    if (place := str(folder.resolve())) not in sys.path:
        sys.path.append(place)


def import_users_module(name: str) -> None:
    """Import a module that the user named. It may be installed, or lie in the current folder."""
    search_also(Path())
    try:
        import_module(name)
    except (ImportError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"Cannot import the module '{name}': {error}.") from None


class Registry:
    def __init__(self, kind: str, base: str, builtin: Mapping[str, str]) -> None:
        """`base` and the values of `builtin` are places such as `package.module:Class`."""
        self.kind, self._base = kind, base
        self._entries: dict[str, str | type] = dict(builtin)

    @property
    def names(self) -> list[str]:
        return list(self._entries)

    def add(self, name: str, cls: type) -> None:
        self._entries[name] = cls

    def find(self, name: str) -> str | None:
        """The registered spelling of a name in any letter case."""
        return next((known for known in self._entries if known.lower() == name.strip().lower()), None)

    def spelling(self, name: str) -> str:
        """Checks a name without importing anything."""
        if not (known := name.strip() if is_users_name(name) else self.find(name)):
            raise InputError(f"{unknown_name(self.kind, name, self._entries)} Name one of your own as module:Class.")
        return known

    def named(self, name: str) -> Any:
        """The class for a name that the user gave."""
        if is_users_name(name):
            import_users_module(name.partition(":")[0].strip())
        return self.stored(name)

    def stored(self, name: str) -> Any:
        """The class for a name that was read from a stored folder, which must not make us import a module."""
        if not is_users_name(name):
            entry = self._entries[self.spelling(name)]
            return resolve_name(entry) if isinstance(entry, str) else entry
        module, _, attribute = name.strip().partition(":")
        if module not in sys.modules:
            raise InputError(
                f"This needs the {self.kind} {name}, and a stored folder runs no code by itself. "
                f"If you trust that module, give --import {module}, or import it first in Python."
            )
        cls = vars(sys.modules[module]).get(attribute)
        if not (isinstance(cls, type) and issubclass(cls, resolve_name(self._base))):
            raise InputError(f"{name} is no {self.kind}: it must be a subclass of {self._base.replace(':', '.')}.")
        return cls
